// Stoker's own reports. Each element is named after the JSON key that `stoker` makes of it.
#include <algorithm>

#include "client/rpc/operations/operations.h"
#include "client/runner/confinement.h"
#include "sched/meaning.h"

namespace stoker::client::operations {
namespace {

using protocol::encode;

std::string_view state_word(const ProjectRef& project, const TaskInfo& task, const TaskStatus& status) {
  using enum protocol::TaskState;
  if (task.ending != nullptr) {
    if (task.state == kAborted) return "aborted";
    if (task.state == kUploading) return "uploading";
    return task.state == kUploaded ? "done" : "failed";
  }
  const bool paused = task.suspended || project.suspended;
  switch (status.phase) {
    case TaskStatus::Phase::kRunning: return paused ? "draining" : "running";
    case TaskStatus::Phase::kStandby: return "standby";
    case TaskStatus::Phase::kSuspended: return "halted";
    case TaskStatus::Phase::kParking: return "parking";
    case TaskStatus::Phase::kParked: return "parked";
    case TaskStatus::Phase::kRestoring: return "restoring";
    case TaskStatus::Phase::kStopping:
    case TaskStatus::Phase::kEnded: return "stopping";
    case TaskStatus::Phase::kWaiting: break;
  }
  if (paused) return "paused";
  return task.state == kDownloading ? "downloading" : "waiting";
}

bool has_process(const TaskStatus& status) {
  return status.phase != TaskStatus::Phase::kWaiting && status.phase != TaskStatus::Phase::kEnded;
}

void write_task(xml::Writer& out, Engine& engine, const ProjectRef& project, const TaskInfo& task,
                const TaskStatus& status) {
  const bool succeeded = task.ending != nullptr && task.ending->exit_status == 0;
  out.open("tasks")
      .add("name", task.name)
      .add("project", project.name)
      .add("app", task.app)
      .add("state", state_word(project, task, status))
      .add("fraction_done", succeeded ? 1.0 : status.progress.fraction_done)
      .add("run_seconds",
           (task.ending != nullptr ? task.ending->run_time : status.progress.run_time).count());
  if (task.id) encode(out, "seconds_left", engine.scheduler().time_left(*task.id));
  if (task.deadline > Time{}) encode(out, "deadline", task.deadline);
  if (task.ending != nullptr) out.add("exit_status", task.ending->exit_status);
  if (status.pid != 0) out.add("pid", status.pid);
  encode(out, "slot", status.slot);
  for (const coproc::DeviceId card : status.cards) out.add("cards", to_string(card));
  out.close();
}

using TaskCounts = std::map<std::string_view, int>;  ///< By state.

void write_summary(xml::Writer& out, const ProjectRef& project, const TaskCounts& counts) {
  out.open("projects").add("name", project.name).add("url", project.url).flag("paused", project.suspended);
  out.open("task_counts");
  for (const auto& [state, count] : counts) out.add(state, count);
  out.close();
  if (const auto server = project.source->server()) {
    encode(out, "user", server->profile.user_name);
    out.add("resource_share", project.resource_share)
        .add("user_credit", server->profile.user_total_credit)
        .add("host_credit", server->profile.host_total_credit)
        .flag("managed", server->managed)
        .flag("no_new_work", server->no_new_work)
        .flag("detach_when_done", server->detach_when_done);
    if (server->last_contact > Time{}) encode(out, "last_contact", server->last_contact);
    if (server->wait > Seconds{}) encode(out, "wait_seconds", server->wait);
    encode(out, "message", server->trouble);
  }
  out.close();
}

/// With `running_too`, the tasks that have a process go before it.
void list_summary(LongReply& reply, Engine& engine, const ProjectRef& project, bool running_too) {
  const auto counts = std::make_shared<TaskCounts>();
  reply.add_each_task(project, [&engine, project, counts, running_too](xml::Writer& out, const TaskInfo& task,
                                                                       const TaskStatus& status) {
    ++(*counts)[state_word(project, task, status)];
    if (running_too && has_process(status)) write_task(out, engine, project, task, status);
  });
  reply.add(project, [project, counts](xml::Writer& out) { write_summary(out, project, *counts); });
}

void write_activity(xml::Writer& out, const Governor& governor, const char* name, Activity activity) {
  const ModeState mode = governor.mode(activity);
  const auto suspension = governor.suspension(activity);
  out.open(name)
      .add("mode", mode.now == Mode::kAlways ? "always" : (mode.now == Mode::kAuto ? "auto" : "never"))
      .flag("paused", suspension.has_value())
      .flag("draining", mode.draining);
  if (suspension) out.add("reason", suspension->text);
  encode(out, "until", mode.until);
  out.close();
}

void write_card(xml::Writer& out, const Parts& parts, const coproc::Device& card,
                const sched::Explanation& told) {
  const coproc::Reading reading = parts.gauges.reading(card.id);
  const auto pause = parts.governor.card_pause(card.id);
  out.open("cards").add("id", to_string(card.id)).add("name", card.name);
  if (card.pci) out.add("pci", to_string(*card.pci));
  out.add("cause", name_of(told.summary.cause)).add("reason", to_string(told.summary));
  encode(out, "meaning", std::string{meaning_of(told.summary.cause)});
  if (pause) out.add("pause", pause->text);
  encode(out, "temperature_celsius", reading.temperature_celsius);
  encode(out, "power_watts", reading.power_watts);
  encode(out, "utilisation", reading.utilisation);
  encode(out, "memory_bytes", card.memory);
  encode(out, "free_memory_bytes", reading.free_memory);
  for (const auto& [about, reason] : told.details) {
    out.open("details").add("about", about).add("cause", name_of(reason.cause));
    out.add("text", to_string(reason)).close();
  }
  out.close();
}

void write_host_status(xml::Writer& out, Parts& parts) {
  out.add("version", STOKER_VERSION).add("data_dir", parts.data_dir.native());
  if (const Result<> confined = confinement_available(); !confined)
    out.add("unconfined", confined.error().message);
  write_activity(out, parts.governor, "computing", Activity::kTasks);
  write_activity(out, parts.governor, "gpus", Activity::kGpus);
  write_activity(out, parts.governor, "network", Activity::kNetwork);
  if (const auto idle = parts.governor.idle_time()) {
    out.open("user_idle");
    encode(out, "source", idle->source);
    encode(out, "seconds", idle->idle);
    out.close();
  }
  // The scheduler leaves out an OpenCL CPU device where there are real cards.
  auto explained = parts.engine.scheduler().explain("", parts.loop.moment());
  for (const coproc::Device& card : parts.engine.devices()) {
    const auto told = std::ranges::find(explained, label(card), &sched::Explanation::about);
    if (told == explained.end()) continue;
    write_card(out, parts, card, *told);
    explained.erase(told);
  }
}

void report_status(Parts& parts, const rpc::Call& request, const rpc::Respond& respond) {
  LongReply reply{parts.work, "stoker_report"};
  reply.add([&parts](xml::Writer& out) { write_host_status(out, parts); });
  for (const ProjectRef& project : parts.work.projects()) list_summary(reply, parts.engine, project, true);
  std::move(reply).send_to(request);
  parts.gauges.look([respond] { respond(""); });
}

Result<std::string> report_tasks(Parts& parts, const rpc::Call& request) {
  const xml::Element& arguments = request.operation;
  std::vector<ProjectRef> projects = parts.work.projects();
  if (const std::string wanted = arguments.text_of("project"); !wanted.empty()) {
    STOKER_TRY(parts.work.find(wanted).map([&](const ProjectRef& project) { projects = {project}; }));
  }
  const bool active_only = arguments.flag_of("active_only");
  LongReply reply{parts.work, "stoker_report"};
  for (const ProjectRef& project : projects) {
    reply.add_each_task(project, [&parts, project, active_only](xml::Writer& out, const TaskInfo& task,
                                                                const TaskStatus& status) {
      if (has_process(status) || !active_only) write_task(out, parts.engine, project, task, status);
    });
  }
  std::move(reply).send_to(request);
  return {};
}

void write_queued(xml::Writer& out, const ProjectRef& project, const TransferQueue& queue,
                  const TransferStatus& status, bool network_paused) {
  const Seconds wait = status.failures > 0 ? std::max(status.wait, queue.wait()) : status.wait;
  const char* waiting = network_paused ? "paused" : (wait > Seconds{} ? "retrying" : "waiting");
  out.open("transfers")
      .add("name", status.transfer->file.name)
      .add("project", project.name)
      .add("direction", status.transfer->direction == Direction::kUp ? "up" : "down")
      .add("state", status.exchange != nullptr ? "moving" : waiting)
      .add("failures", status.failures);
  if (status.transfer->file.size > Bytes{}) encode(out, "size_bytes", status.transfer->file.size);
  if (status.exchange != nullptr) {
    out.add("moved_bytes", status.exchange->position().count)
        .add("bytes_per_second", status.exchange->speed());
  } else if (wait > Seconds{}) {
    encode(out, "wait_seconds", wait);
  }
  out.close();
}

}  // namespace

void add_overview_operations(rpc::Server& server, Parts& parts) {
  server.add_slow("stoker_status", {rpc::Access::kLocal, std::bind_front(report_status, std::ref(parts))});
  server.add("stoker_tasks", rpc::Access::kLocal, std::bind_front(report_tasks, std::ref(parts)));
  add_long_report(server, parts.work, "stoker_projects", "stoker_report",
                  [&](LongReply& reply, const xml::Element&) {
                    for (const ProjectRef& project : parts.work.projects())
                      list_summary(reply, parts.engine, project, false);
                  });
  add_long_report(
      server, parts.work, "stoker_transfers", "stoker_report", [&](LongReply& reply, const xml::Element&) {
        const bool paused = !parts.projects.settings().network_allowed;
        for (const ProjectRef& project : parts.work.projects()) {
          reply.add_each_transfer(
              project, parts.projects,
              [project, paused](xml::Writer& out, const TransferQueue& queue, const TransferStatus& status) {
                write_queued(out, project, queue, status, paused);
              });
        }
      });
}

}  // namespace stoker::client::operations
