#include "client/engine/sources.h"

#include <algorithm>

#include "base/xml/characters.h"
#include "client/runner/assignment.h"

namespace stoker::client {

void Sources::put(WorkSource& source, const sched::Project& project) {
  projects_[project.id] = {&source, project.name.empty() ? project.url : project.name};
}

void Sources::put(const sched::AppVersion& version) {
  versions_[version.id] = {version.project, version.app, version.plan_class.api};
}

void Sources::remove(ProjectId id) {
  std::erase_if(versions_, [id](const auto& version) { return version.second.project == id; });
  projects_.erase(id);
}

void Sources::remove(VersionId id) { versions_.erase(id); }

std::optional<AppId> Sources::app_of(VersionId version) const {
  const auto found = versions_.find(version);
  return found == versions_.end() ? std::nullopt : std::optional{found->second.app};
}

bool Sources::in_use(AppId app) const {
  return records_.any_of_app(app) ||
         std::ranges::any_of(versions_, [app](const auto& version) { return version.second.app == app; });
}

WorkSource* Sources::source_of(TaskId task) const {
  const OfferedTask* offered = records_.find(task);
  return offered == nullptr ? nullptr : projects_.at(offered->project).source;
}

Result<Launch> Sources::describe(const sched::Start& start, std::span<const coproc::Device> devices) const {
  const auto version = versions_.find(start.version);
  WorkSource* source = source_of(start.task);
  if (version == versions_.end() || source == nullptr) return fail("its app version is gone");
  auto assignment = assign_cards(start, version->second.api, devices);
  STOKER_TRY(assignment);
  auto launch = source->describe(*assignment).map([&](Job job) {
    return Launch{start, std::move(*assignment), std::move(job)};
  });
  if (!launch || start.mps_percent == 0 || suits_mps(*launch, devices)) return launch;
  sched::Start beside = start;
  beside.mps_percent = 0;
  return describe(beside, devices);
}

TaskLabel Sources::label_of(TaskId task) const {
  const WorkSource* source = source_of(task);
  if (source == nullptr) return {};
  SourceInfo project = source->info();
  // A local task is named after a file, and its source knows it by the name that reports can hold.
  const std::string name = xml::with_valid_characters(records_.find(task)->name);
  const TaskInfo info = source->find_task(name).value_or(TaskInfo{});
  return {std::move(project.name), std::move(project.url), std::string{info.app}, std::string{info.batch},
          name};
}

Log Sources::log_about(TaskId task) const {
  const OfferedTask* offered = records_.find(task);
  return offered == nullptr ? log_ : log_.about(projects_.at(offered->project).name, offered->name);
}

}  // namespace stoker::client
