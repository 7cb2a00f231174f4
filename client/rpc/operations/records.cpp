#include "client/rpc/operations/records.h"

#include <algorithm>

namespace stoker::client::operations {
namespace {

using protocol::encode;

/// "0.2 CPUs + 1 NVIDIA GPU (NVIDIA H100 at 0000:17:00.0)". Empty for a plain one-CPU task.
std::string resources_in_words(const TaskInfo& task, const TaskStatus& status, const Engine& engine) {
  std::vector<std::string> cards;
  for (const coproc::Device& device : engine.devices()) {
    if (std::ranges::count(status.cards, device.id) != 0) cards.push_back(label(device));
  }
  if (task.version == nullptr) return join(cards, ", ");
  const protocol::AppVersion& version = *task.version;
  if (!version.gpu) return version.cpus == 1 ? "" : fmt::format("{:.3g} CPUs", version.cpus);
  return fmt::format("{:.3g} CPUs + {:.3g} {} GPU{}", version.cpus, version.gpu->count, version.gpu->type,
                     cards.empty() ? "" : fmt::format(" ({})", join(cards, ", ")));
}

void write_active_task(xml::Writer& out, const TaskInfo& task, const TaskStatus& status) {
  using Phase = TaskStatus::Phase;
  constexpr int kNoProcess = 0, kExecuting = 1, kQuitSent = 8, kAsleep = 9;
  constexpr int kPreempted = 1, kScheduled = 2;
  int state = kNoProcess;
  if (status.phase == Phase::kRunning) state = kExecuting;
  if (status.phase == Phase::kStopping) state = kQuitSent;
  for (const Phase asleep :
       {Phase::kSuspended, Phase::kStandby, Phase::kParking, Phase::kParked, Phase::kRestoring}) {
    if (status.phase == asleep) state = kAsleep;
  }
  out.open("active_task")
      .add("active_task_state", state)
      .add("app_version_num", task.version_number)
      .add("slot", *status.slot)
      .add("pid", status.pid)
      .add("scheduler_state", state == kExecuting ? kScheduled : kPreempted)
      .add("checkpoint_cpu_time", status.checkpoint.cpu_time.count())
      .add("fraction_done", status.progress.fraction_done)
      .add("current_cpu_time", status.progress.cpu_time.count())
      .add("elapsed_time", status.progress.run_time.count())
      // BoincTasks shows no task at all unless each has these.
      .add("swap_size", status.swapped.count)
      .add("working_set_size", status.resident.count)
      .add("working_set_size_smoothed", status.smoothed.count)
      .close();
}

void write_result(xml::Writer& out, Engine& engine, const ProjectRef& project, const TaskInfo& task,
                  const TaskStatus& status) {
  const protocol::Ending none;
  const protocol::Ending& ending = task.ending != nullptr ? *task.ending : none;
  const auto left = task.id ? engine.scheduler().time_left(*task.id) : std::nullopt;
  out.open("result")
      .add("name", task.name)
      .add("wu_name", task.workunit)
      .add("platform", task.platform)
      .add("version_num", task.version_number)
      .add("plan_class", task.plan_class)
      .add("project_url", project.url)
      .add("final_cpu_time", ending.cpu_time.count())
      .add("final_elapsed_time", ending.run_time.count())
      .add("exit_status", ending.exit_status)
      .add("state", static_cast<int>(task.state))
      .add("report_deadline", to_unix(task.deadline))
      .add("received_time", to_unix(task.received))
      .add("estimated_cpu_time_remaining", left.value_or(Seconds{}).count())
      .flag("ready_to_report", task.ready_to_report)
      .flag("suspended_via_gui", task.suspended)
      .flag("project_suspended_via_gui", project.suspended)
      .flag("report_immediately", task.report_immediately);
  if (task.ending != nullptr) out.add("completed_time", to_unix(task.completed));
  if (status.slot) write_active_task(out, task, status);
  encode(out, "resources", resources_in_words(task, status, engine));
  out.close();
}

void write_transfer(xml::Writer& out, const ProjectRef& project, const TransferStatus& status,
                    Seconds queue_wait, Time now) {
  const Transfer& transfer = *status.transfer;
  const bool up = transfer.direction == Direction::kUp;
  const Bytes moved = status.exchange != nullptr ? status.exchange->position() : Bytes{};
  out.open("file_transfer")
      .add("project_url", project.url)
      .add("project_name", project.name)
      .add("name", transfer.file.name)
      .add("nbytes", transfer.file.size.count)
      .add("max_nbytes", transfer.file.max_size)
      .add("status", up);
  out.open("persistent_file_xfer")
      .add("num_retries", status.failures)
      .add("first_request_time", to_unix(transfer.since))
      .add("next_request_time", to_unix(now + status.wait))
      .add("time_so_far", 0.0)
      .add("last_bytes_xferred", moved.count)
      .add("is_upload", up)
      .close();
  if (status.exchange != nullptr) {
    out.open("file_xfer")
        .add("bytes_xferred", moved.count)
        .add("xfer_speed", status.exchange->speed())
        .close();
  }
  if (queue_wait > Seconds{}) out.add("project_backoff", queue_wait.count());
  out.close();
}

/// Empty fields too, which BoincTasks would otherwise show as "undefined" or "NaN".
void write_profile(xml::Writer& out, const protocol::Profile& profile) {
  protocol::Profile::fields(profile, [&]<class Value>(std::string_view name, const Value& value) {
    if constexpr (std::is_same_v<Value, std::string>) {
      if (name != "project_name") out.add(name, value);
    } else {
      encode(out, name, value);
    }
  });
}

void write_share_origin(xml::Writer& out, const Parts& parts, const ProjectRef& project) {
  const remote::Project* attached = parts.projects.find(project.url);
  if (attached == nullptr) return;
  out.flag("stoker_own_share", attached->context().state.own_share.has_value());
  for (const sched::ShareRule& rule : parts.governor.settings().rules.shares) {
    if (matches(rule.project, attached->context().for_scheduler()))
      out.add("stoker_share_rule", to_string(rule.where));
  }
}

void write_server(xml::Writer& out, const ProjectRef& project, const ServerInfo& server, Time now) {
  out.add("rpc_seqno", server.sequence_number)
      .add("hostid", server.host_id)
      .add("nrpc_failures", server.failures)
      .add("master_fetch_failures", server.master_failures)
      .add("min_rpc_time", server.wait > Seconds{} ? to_unix(now + server.wait) : 0.0)
      .add("next_rpc_time", to_unix(server.next_contact))
      .add("last_rpc_time", to_unix(server.last_contact))
      .add("sched_rpc_pending", server.pending_request)
      .add("njobs_success", server.tasks_succeeded)
      .add("njobs_error", server.tasks_failed)
      .add("project_dir", project.folder.native())
      .flag("anonymous_platform", server.anonymous)
      .flag("master_url_fetch_pending", server.needs_master_page)
      .flag("non_cpu_intensive", server.non_cpu_intensive)
      .flag("dont_request_more_work", server.no_new_work)
      .flag("detach_when_done", server.detach_when_done)
      .flag("attached_via_acct_mgr", server.managed)
      .flag("ended", server.ended)
      .flag("scheduler_rpc_in_progress", server.in_contact);
  encode(out, "no_rsc_apps", server.no_apps_for);
  encode(out, "no_rsc_pref", server.refused_resources);
  encode(out, "no_rsc_ams", server.refused_by_manager);
  out.add("stoker_tasks", server.tasks);
  encode(out, "stoker_trouble", server.trouble);
  out.open("gui_urls");
  for (const protocol::WebLink& link : server.links) {
    out.open("gui_url")
        .add("name", link.name)
        .add("description", link.description)
        .add("url", link.url)
        .close();
  }
  out.close();
}

void write_workunit(xml::Writer& out, const TaskInfo& task) {
  out.open("workunit").add("name", task.workunit);
  out.add("app_name", task.app);  // At one that lacks it, BoincTasks stops reading.
  if (!task.command_line.empty()) out.add("command_line", task.command_line);
  for (const protocol::FileRef& input : task.inputs) encode(out, "file_ref", input);
  if (const auto& estimates = task.estimates) {
    out.add("rsc_fpops_est", estimates->fpops)
        .add("rsc_fpops_bound", estimates->fpops_bound)
        .add("rsc_memory_bound", estimates->memory_bound.count)
        .add("rsc_disk_bound", estimates->disk_bound.count);
  }
  out.add("version_num", task.version_number).close();
}

void write_project(xml::Writer& out, const Parts& parts, const ProjectRef& project) {
  out.open("project")
      .add("master_url", project.url)
      .add("project_name", project.name)
      .add("resource_share", project.resource_share)
      .add("disk_usage", disk_used_by(parts, project).count)
      .add("duration_correction_factor", 1.0)
      .add("rec", parts.engine.scheduler().recent_credit(project.url))
      .flag("suspended_via_gui", project.suspended);
  const auto server = project.source->server();
  write_profile(out, server ? server->profile : protocol::Profile{});
  if (server) write_server(out, project, *server, parts.loop.now());
  write_share_origin(out, parts, project);
  out.close();
}

void write_apps(xml::Writer& out, AppList list) {
  for (protocol::App& app : list.apps) {
    if (app.friendly_name.empty()) app.friendly_name = app.name;
  }
  encode(out, "app", list.apps);
  encode(out, "app_version", list.versions);
}

}  // namespace

Bytes disk_used_by(const Parts& parts, const ProjectRef& project) {
  return parts.projects.host().disk_used_by(project.folder.filename());
}

void list_project(LongReply& reply, const Parts& parts, const ProjectRef& project) {
  reply.add(project, [&parts, project](xml::Writer& out) { write_project(out, parts, project); });
}

void list_results(LongReply& reply, const Parts& parts, const ProjectRef& project, bool active_only) {
  reply.add_each_task(project, [&parts, project, active_only](xml::Writer& out, const TaskInfo& task,
                                                              const TaskStatus& status) {
    if (status.slot || !active_only) write_result(out, parts.engine, project, task, status);
  });
}

void write_results(xml::Writer& out, const Parts& parts, const ProjectRef& project, bool active_only) {
  parts.work.each_task(project, [&](const TaskInfo& task, const TaskStatus& status) {
    if (status.slot || !active_only) write_result(out, parts.engine, project, task, status);
  });
}

void list_state(LongReply& reply, const Parts& parts, const ProjectRef& project) {
  reply.add(project, [project](xml::Writer& out) { write_apps(out, project.source->apps()); });
  reply.add_tasks(project, [&parts, project](xml::Writer& out, std::span<const TaskInfo> tasks) {
    for (const TaskInfo& task : tasks) write_workunit(out, task);
    for (const TaskInfo& task : tasks)
      write_result(out, parts.engine, project, task, parts.work.status_of(task));
  });
}

void list_transfers(LongReply& reply, const Parts& parts, const ProjectRef& project) {
  reply.add_each_transfer(
      project, parts.projects,
      [&parts, project](xml::Writer& out, const TransferQueue& queue, const TransferStatus& status) {
        write_transfer(out, project, status, queue.wait(), parts.loop.now());
      });
}

}  // namespace stoker::client::operations
