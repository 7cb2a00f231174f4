#include "client/project/intake.h"

#include <algorithm>

#include "client/protocol/boinc.h"

namespace stoker::client::remote {
namespace {

std::optional<sched::Resource> resource_used(const protocol::AppVersion& version) {
  if (!version.gpu) return sched::Resource::kCpu;
  const auto found = std::ranges::find(sched::kResources, version.gpu->type,
                                       [](sched::Resource one) { return sched::name_of(one); });
  return found == sched::kResources.end() ? std::nullopt : std::optional{*found};
}

const coproc::Device* card_described(std::span<const protocol::GpuOffer> cards,
                                     const protocol::AppVersion& version) {
  for (const protocol::GpuOffer& offer : cards) {
    if (sched::resource_of(offer.card) == resource_used(version)) return &offer.card;
  }
  return nullptr;
}

using Workunits = std::map<std::string_view, const protocol::Workunit*>;

/// Those of the reply. It need not repeat one that a task on hand has.
Workunits workunits_for(const protocol::Reply& reply, const TaskList& tasks) {
  Workunits workunits;
  for (const protocol::Workunit& workunit : reply.workunits) workunits.emplace(workunit.name, &workunit);
  const auto described = [&](const protocol::TaskOrder& order) { return workunits.contains(order.workunit); };
  if (std::ranges::all_of(reply.tasks, described)) return workunits;
  for (const auto& [name, task] : tasks.all()) {
    // One that was refused has kept none of its files' names.
    const bool refused = task.ending && task.ending->exit_status == boinc::kCouldNotStart;
    if (!refused) workunits.emplace(task.workunit.name, &task.workunit);
  }
  return workunits;
}

}  // namespace

sched::PerResource<int> Intake::take(const protocol::Reply& reply,
                                     std::span<const protocol::GpuOffer> cards) {
  take_catalog(reply);
  Workunits workunits = workunits_for(reply, tasks_);

  sched::PerResource<int> received;
  std::vector<std::string> fresh;
  for (const protocol::TaskOrder& order : reply.tasks) {
    if (order.name.empty()) continue;
    if (const ProjectTask* held = tasks_.find(order.name)) {
      if (!held->ending) staging_.set_deadline(*held, order.deadline);
      continue;
    }
    const ProjectTask& task = take_task(order, workunits[order.workunit], cards);
    if (task.ending) continue;
    const auto resource = resource_used(task.version->info);
    const bool has_card =
        resource == sched::Resource::kCpu || card_described(cards, task.version->info) != nullptr;
    if (!has_card && !project_.anonymous) {
      tasks_.refuse(task, protocol::TaskState::kAborted, boinc::kGpuMissing,
                    "this host has no GPU of the type that it needs");
      continue;
    }
    if (resource) ++received[*resource];
    fresh.push_back(order.name);
  }
  tasks_.announce(std::move(fresh));
  take_aborts(reply);
  for (const std::string& name : reply.unstuck_files) files_.unstick(name);
  return received;
}

void Intake::take_catalog(const protocol::Reply& reply) {
  for (const protocol::FileInfo& file : reply.files) {
    if (protocol::is_safe_name(file.name)) files_.describe(file);
  }
  if (project_.anonymous) return;
  for (const protocol::App& app : reply.apps) catalog_.put(app);
  for (const protocol::AppVersion& version : reply.versions) {
    if (const auto put = catalog_.put(version); !put) {
      project_.log.notice("Version {} of {} is refused: {}", version.number, version.app_name,
                          put.error().message);
    }
  }
}

const ProjectTask& Intake::take_task(const protocol::TaskOrder& order, const protocol::Workunit* workunit,
                                     std::span<const protocol::GpuOffer> cards) {
  ProjectTask task{.order = order, .received = project_.loop.now()};
  if (workunit != nullptr) {
    task.workunit = *workunit;
    task.version = catalog_.find(workunit->app_name, order);
  }
  const auto sound =
      workunit != nullptr ? check_task(task) : fail("the project did not describe its workunit");
  if (!sound) {
    // It is reported, so that the server does not wait for it, nor send it again. None of its names is kept.
    task.order.outputs.clear();
    task.workunit.inputs.clear();
    task.workunit.name = order.workunit;
    const ProjectTask& refused = tasks_.add(std::move(task));
    tasks_.refuse(refused, protocol::TaskState::kComputeError, boinc::kCouldNotStart, sound.error().message);
    return refused;
  }
  const protocol::AppVersion& version = task.version->info;
  task.order.platform = version.platform;
  task.order.version_number = version.number;
  task.order.plan_class = version.plan_class;
  task.sent_for = catalog_.note_sending(*task.version, card_described(cards, version));
  for (const protocol::FileRef& output : order.outputs) files_.expect_output(output.file);
  return tasks_.add(std::move(task));
}

Result<> Intake::check_task(const ProjectTask& task) const {
  if (task.version == nullptr) {
    return fail("there is no version {} of {} with the plan class \"{}\"", task.order.version_number,
                task.workunit.app_name, task.order.plan_class);
  }
  STOKER_TRY(check_refs(task.workunit.inputs, files_));
  STOKER_TRY(check_refs(task.order.outputs, files_));
  const bool only_moves_files = task.version->info.files.empty();
  for (const protocol::FileRef& output : task.order.outputs) {
    const ProjectFile& file = *files_.find(output.file);
    // The upload handler decodes nothing, and takes this for the end of the name.
    if (output.file.find('<') != std::string::npos)
      return fail("\"{}\" is not allowed as the name of an output", output.file);
    if (file.users_own || (file.holders > 0 && !only_moves_files)) {
      return fail("its output {} would overwrite another file", output.file);
    }
  }
  return {};
}

void Intake::take_aborts(const protocol::Reply& reply) {
  for (const std::string& name : reply.aborts) {
    // Finished work may still earn credit, and the server has nothing to gain from its loss.
    if (const ProjectTask* task = tasks_.find(name); task != nullptr && !task->ending)
      staging_.abort(*task, boinc::kAbortedByProject, "aborted by the project");
  }
  for (const std::string& name : reply.aborts_if_not_started) {
    const ProjectTask* task = tasks_.find(name);
    if (task == nullptr || task->ending) continue;
    const auto status = task->id ? project_.engine.status(*task->id) : std::nullopt;
    if (!status || !status->slot)
      staging_.abort(*task, boinc::kAbortedByProject, "no longer needed by the project");
  }
}

}  // namespace stoker::client::remote
