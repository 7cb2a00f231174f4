#include "client/project/staging.h"

#include "client/protocol/app_text.h"

namespace stoker::client::remote {
namespace {

sched::Hold hold_of(const ProjectTask& task) {
  if (task.suspended) return sched::Hold::kSuspendedByUser;
  return task.downloading ? sched::Hold::kDownloading : sched::Hold::kNone;
}

std::optional<double> if_stated(double value) { return value > 0 ? std::optional{value} : std::nullopt; }

}  // namespace

void Staging::advance(std::span<const std::string> names) {
  std::vector<const ProjectTask*> offered;
  for (const std::string& name : names) {
    const ProjectTask* task = tasks_.find(name);
    if (task == nullptr || task->ending || task->version == nullptr || task->unsaved_changes > 0) continue;
    if (task->id && !task->downloading) continue;
    const ProjectFiles::Progress files = download(*task);
    if (files == ProjectFiles::Progress::kFailed) continue;
    tasks_.set_downloading(*task, files == ProjectFiles::Progress::kPending);
    if (task->version->info.files.empty()) {
      // A version without a program is how a project has a single file moved.
      if (!task->downloading) collector_.collect(*task, {}, {});
    } else if (!task->id) {
      offered.push_back(task);
    } else if (!task->downloading) {
      project_.engine.hold_task(*task->id, hold_of(*task));
    }
  }
  const Result<> taken = offer_together(offered);
  if (taken) return;
  std::vector<std::string> refused;
  refused.reserve(offered.size());
  for (const ProjectTask* task : offered) refused.push_back(task->order.name);
  project_.engine.shortages().wait(taken.error(), lifeline_.guard([this, refused] { advance(refused); }));
}

ProjectFiles::Progress Staging::download(const ProjectTask& task) {
  using enum ProjectFiles::Progress;
  bool pending = false;
  for (const bool program : {true, false}) {
    for (const protocol::FileRef& ref : program ? task.version->info.files : task.workunit.inputs) {
      const ProjectFiles::Progress progress = files_.download(ref.file, program, task.workunit.disk_bound);
      pending = pending || progress == kPending;
      if (progress != kFailed || (ref.optional && !program)) continue;
      const ProjectFile& file = *files_.find(ref.file);
      tasks_.refuse(task, protocol::TaskState::kDownloading, protocol::kDownloadFailed,
                    protocol::file_error(ref.file, file.error, file.why));
      return kFailed;
    }
  }
  if (pending) await_files(task.order.name, 0);
  return pending ? kPending : kDone;
}

/// Looking at all of them again after each would cost their square.
void Staging::await_files(const std::string& name, std::size_t from) {
  const ProjectTask* task = tasks_.find(name);
  if (task == nullptr || task->ending || task->version == nullptr) return;
  const std::vector<protocol::FileRef>& programs = task->version->info.files;
  const std::vector<protocol::FileRef>& inputs = task->workunit.inputs;
  for (std::size_t at = from; at < programs.size() + inputs.size(); ++at) {
    const bool program = at < programs.size();
    const protocol::FileRef& ref = program ? programs[at] : inputs[at - programs.size()];
    if (files_.downloads().contains(ref.file))
      return files_.when_settled(ref.file, [this, name, at] { await_files(name, at); });
    const ProjectFile& file = *files_.find(ref.file);
    if (file.error != 0 && file.status == ProjectFile::Status::kAbsent && (program || !ref.optional)) break;
  }
  advance({&name, 1});
}

bool Staging::confirm_files(const ProjectTask& task, bool resumes) {
  bool whole = true;
  for (const bool program : {true, false}) {
    for (const protocol::FileRef& ref : program ? task.version->info.files : task.workunit.inputs) {
      // An app that has run may have changed its files, and a download would undo that.
      const ProjectFile& file = files_.look_again(ref.file, !resumes);
      const bool given_up = ref.optional && !program && file.error != 0;
      if (file.status == ProjectFile::Status::kAbsent && !given_up) whole = false;
    }
  }
  if (whole) return true;
  tasks_.set_downloading(task, true);
  project_.engine.hold_task(*task.id, hold_of(task));
  advance({&task.order.name, 1});
  return false;
}

Result<> Staging::offer_together(std::span<const ProjectTask* const> offered) {
  if (offered.empty()) return {};
  STOKER_TRY(catalog_.publish());  // The versions must outlive a failure.
  if (offered.size() == 1) return offer(*offered.front());
  // One commit for thousands of tasks, where each would take its own.
  Result<> committed = project_.store.db().transaction([&]() -> Result<> {
    for (const ProjectTask* task : offered) STOKER_TRY(offer(*task));
    return {};
  });
  if (committed) return {};
  for (const ProjectTask* task : offered) {
    // A row that was rolled back takes no write to remove. If this fails, the row is an older one, and stays.
    if (task->id && project_.engine.remove_task(*task->id)) tasks_.set_engine_id(*task, std::nullopt);
  }
  return committed;
}

Result<> Staging::offer(const ProjectTask& task) {
  const sched::AppVersion& version = *task.version->published;
  return project_.engine
      .put_task({.project = project_.id,
                 .app = version.app,
                 .name = task.order.name,
                 .version = version.id,
                 .fpops_estimate = if_stated(task.workunit.fpops_estimate),
                 .fpops_bound = if_stated(task.workunit.fpops_bound),
                 .memory = task.workunit.memory_bound,
                 .deadline = task.order.deadline > Time{} ? std::optional{task.order.deadline} : std::nullopt,
                 .hold = hold_of(task),
                 .sent_for = task.sent_for})
      .map([&](TaskId id) { tasks_.set_engine_id(task, id); });
}

void Staging::set_deadline(const ProjectTask& task, Time deadline) {
  tasks_.set_deadline(task, deadline);
  // Its rows exist, so this writes nothing.
  if (task.id) (void)catalog_.publish().and_then([&] { return offer(task); });
}

void Staging::set_suspended(const ProjectTask& task, bool suspended) {
  if (task.ending) return;
  tasks_.set_suspended(task, suspended);
  if (task.id) project_.engine.hold_task(*task.id, hold_of(task));
}

void Staging::abort(const ProjectTask& task, int exit_status, const std::string& why) {
  if (task.ending) {
    for (const protocol::FileRef& output : task.order.outputs) files_.abort_transfer(output.file);
  } else if (task.id) {
    project_.engine.abort_task(*task.id, exit_status, why);
  } else {
    tasks_.refuse(task, protocol::TaskState::kAborted, exit_status, why);
  }
}

}  // namespace stoker::client::remote
