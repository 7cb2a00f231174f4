#include "client/rpc/operations/work.h"

#include <algorithm>

#include "client/protocol/boinc.h"

namespace stoker::client::operations {

TaskRef refer_to(const ProjectRef& project, const TaskInfo& task) {
  return {project, std::string{task.name}, task.id, task.ending != nullptr};
}

std::vector<WorkSource*> Work::sources() const {
  std::vector<WorkSource*> all;
  for (const auto& project : attached_.all()) all.push_back(project.get());
  all.push_back(&built_in_);
  return all;
}

std::vector<ProjectRef> Work::all_projects() const {
  std::vector<ProjectRef> all;
  std::map<std::string, int> namesakes;
  for (WorkSource* source : sources()) {
    all.push_back({source->info(), source, source->presence()});
    ++namesakes[all.back().name];
  }
  for (ProjectRef& project : all) {
    if (namesakes.at(project.name) > 1 && project.name != project.url)
      project.name += fmt::format(" ({})", project.url);
  }
  return all;
}

ProjectRef Work::project_of(WorkSource& source) const {
  const std::vector<ProjectRef> all = all_projects();
  return *std::ranges::find(all, &source, &ProjectRef::source);
}

std::vector<ProjectRef> Work::projects() const {
  std::vector<ProjectRef> listed = all_projects();
  std::erase_if(listed, [](const ProjectRef& project) { return !project.listed; });
  return listed;
}

Result<ProjectRef> Work::find(std::string_view url_or_name) const {
  for (WorkSource* source : sources()) {
    if (source->info().url == url_or_name) return project_of(*source);
  }
  if (remote::Project* project = attached_.find(url_or_name)) return project_of(*project);
  std::vector<std::string> urls;
  for (const ProjectRef& project : all_projects()) {
    // boinccmd makes a whole URL of whatever it is given.
    if (project.name == url_or_name || fmt::format("http://{}/", project.url) == url_or_name) return project;
    if (project.listed) urls.push_back(project.url);
  }
  return fail("No such project: {}; {}", url_or_name,
              urls.empty() ? "none is attached" : "choose from " + join(urls, ", "));
}

Result<TaskRef> Work::find(const ProjectRef& project, const std::string& name) const {
  if (const auto task = project.source->find_task(name)) return refer_to(project, *task);
  return fail("no such result: {}", name);
}

TaskStatus Work::status_of(const TaskInfo& task) const {
  return (task.id ? engine_.status(*task.id) : std::nullopt).value_or(TaskStatus{});
}

void Work::each_task(const ProjectRef& project, const Visitor& visit) const {
  project.source->each_task([&](const TaskInfo& task) { visit(task, status_of(task)); });
}

void Work::set_draining(TaskId task, bool draining) {
  engine_.scheduler().drain_task(task, draining);
  if (draining) engine_.request_checkpoint(task);
}

Result<> Work::apply(Verb verb, const TaskRef& task) {
  if (verb == Verb::kAbort) {
    task.project.source->abort_task(task.name, boinc::kAbortedByUser, "aborted by the user");
    return {};
  }
  // Resuming a task leaves alone the drain of its project.
  if (task.id && verb != Verb::kResume) set_draining(*task.id, verb == Verb::kDrain);
  return task.project.source->suspend_task(task.name, verb != Verb::kResume);
}

Result<> Work::apply(Verb verb, const ProjectRef& project) {
  std::vector<TaskRef> tasks;
  each_task(project, [&](const TaskInfo& task, const TaskStatus& status) {
    if (task.ending == nullptr && (verb == Verb::kAbort || status.slot))
      tasks.push_back(refer_to(project, task));
  });
  for (const TaskRef& task : tasks) {
    if (verb == Verb::kAbort) {
      STOKER_TRY(apply(verb, task));
    } else if (task.id && verb != Verb::kResume) {
      set_draining(*task.id, verb == Verb::kDrain);
    }
  }
  return verb == Verb::kAbort ? Result<>{} : project.source->set_suspended(verb != Verb::kResume);
}

}  // namespace stoker::client::operations
