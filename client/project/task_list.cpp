#include "client/project/task_list.h"

#include <algorithm>

#include "client/project/ended.h"
#include "client/protocol/app_text.h"

namespace stoker::client::remote {

TaskList::TaskList(const ProjectContext& project, ProjectFiles& files, Catalog& catalog)
    : project_(project), files_(files), catalog_(catalog), table_(project.records, project.folder_name) {}

template <class Edit>
void TaskList::edit(const ProjectTask& task, const Edit& change) {
  ProjectTask& own = tasks_.at(task.order.name);
  unindex(own);
  change(own);
  index(own);
}

void TaskList::index(const ProjectTask& task) {
  if (task.id) by_id_[*task.id] = &task;
  if (task.ending && !task.reportable) {
    if (uploading_.empty()) uploading_since_ = project_.loop.uptime();
    uploading_.insert(task.order.deadline);
  }
  if (task.reportable) reportable_.insert(&task);
  if (task.reportable && task.version != nullptr && task.version->info.gpu)
    reportable_of_cards_.insert(&task);
  if (task.suspended) ++suspended_;
}

void TaskList::unindex(const ProjectTask& task) {
  if (task.id) by_id_.erase(*task.id);
  if (task.ending && !task.reportable) uploading_.erase(uploading_.find(task.order.deadline));
  if (task.reportable) reportable_.erase(&task);
  reportable_of_cards_.erase(&task);
  if (task.suspended) --suspended_;
}

Result<std::vector<std::string>> TaskList::load_more(int most) {
  return enter_stored(table_.load_on(bookmark_, most));
}

Result<std::vector<std::string>> TaskList::load_named(const std::string& name) {
  return enter_stored(table_.load_named(name));
}

Result<std::vector<std::string>> TaskList::enter_stored(Result<std::vector<ProjectTask>> stored) {
  STOKER_TRY(stored);
  std::vector<std::string> names;
  const Moment now = project_.loop.moment();
  for (ProjectTask& task : *stored) {
    if (tasks_.contains(task.order.name)) continue;
    STOKER_TRY(files_.load_named(task.workunit.inputs));
    STOKER_TRY(files_.load_named(task.order.outputs));
    if (!task.ending) task.id.reset();
    task.ended_at = now.uptime - std::clamp<Seconds>(now.date - task.completed, {}, kLongestReportWait);
    task.version = catalog_.find(task.workunit.app_name, task.order);
    names.push_back(enter(std::move(task)).order.name);
  }
  return names;
}

ProjectTask& TaskList::enter(ProjectTask&& task) {
  files_.hold(task.workunit.inputs);
  files_.hold(task.order.outputs);
  if (task.version != nullptr) ++task.version->tasks;
  std::string name = task.order.name;
  // A server's names mostly come in order.
  ProjectTask& entered = tasks_.emplace_hint(tasks_.end(), std::move(name), std::move(task))->second;
  index(entered);
  return entered;
}

const ProjectTask& TaskList::add(ProjectTask task) {
  table_.insert(task);
  return enter(std::move(task));
}

void TaskList::announce(std::vector<std::string> names) {
  for (const std::string& name : names) ++tasks_.at(name).unsaved_changes;
  project_.records.when_saved(lifeline_.guard([this, names = std::move(names)] {
    for (const std::string& name : names) {
      const auto entry = tasks_.find(name);
      if (entry != tasks_.end() && entry->second.unsaved_changes > 0) --entry->second.unsaved_changes;
    }
    on_saved(names);
  }));
}

void TaskList::forget(const ProjectTask& task) {
  unindex(task);
  files_.release(task.workunit.inputs);
  files_.release(task.order.outputs);
  if (task.version != nullptr) --task.version->tasks;
  table_.erase(task.order.name);
  tasks_.erase(tasks_.find(task.order.name));
}

void TaskList::set_deadline(const ProjectTask& task, Time deadline) {
  edit(task, [&](ProjectTask& own) { own.order.deadline = deadline; });
  table_.update(task);
}

void TaskList::set_suspended(const ProjectTask& task, bool suspended) {
  edit(task, [&](ProjectTask& own) { own.suspended = suspended; });
  table_.update(task);
  project_.changed();
}

void TaskList::set_downloading(const ProjectTask& task, bool downloading) {
  edit(task, [&](ProjectTask& own) { own.downloading = downloading; });
}

void TaskList::set_engine_id(const ProjectTask& task, std::optional<TaskId> id) {
  // The row needs it only once the task has ended, and gets it then.
  edit(task, [&](ProjectTask& own) { own.id = id; });
}

void TaskList::end(const ProjectTask& task, protocol::Ending ending) {
  edit(task, [&](ProjectTask& own) {
    own.ending = std::move(ending);
    own.completed = project_.loop.now();
    own.ended_at = project_.loop.uptime();
    own.suspended = false;
  });
  table_.update(task);
  announce({task.order.name});
  tell_history(project_, task);
  on_ended(*task.ending);
}

void TaskList::refuse(const ProjectTask& task, protocol::TaskState state, int exit_status,
                      std::string_view why) {
  project_.log.info("Task {} will not run: {}", task.order.name,
                    state == protocol::TaskState::kDownloading ? "a file of it could not be had" : why);
  end(task, {.state = state, .exit_status = exit_status, .stderr_out = protocol::format_stderr(why, "")});
}

void TaskList::set_reportable(const ProjectTask& task, protocol::Ending ending) {
  const bool has_turned = ending.state != task.ending->state;
  edit(task, [&](ProjectTask& own) {
    own.ending = std::move(ending);
    own.reportable = true;
  });
  if (has_turned) tell_history(project_, task);
  table_.update(task);
  announce({task.order.name});
}

const ProjectTask* TaskList::find(const std::string& name) const {
  const auto task = tasks_.find(name);
  return task == tasks_.end() ? nullptr : &task->second;
}

const ProjectTask* TaskList::find(TaskId id) const {
  const auto task = by_id_.find(id);
  return task == by_id_.end() ? nullptr : task->second;
}

Seconds TaskList::uploading_for() const {
  return uploading_.empty() ? Seconds{} : project_.loop.uptime() - uploading_since_;
}

std::optional<Time> TaskList::upload_due() const {
  return uploading_.empty() ? std::nullopt : std::optional{*uploading_.begin()};
}

}  // namespace stoker::client::remote
