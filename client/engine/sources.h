// The projects and app versions that the engine has been given, and the source behind each.
#pragma once

#include <map>

#include "base/log.h"
#include "client/engine/ended_task.h"
#include "client/engine/source.h"
#include "client/engine/task_records.h"
#include "sched/plan.h"

namespace stoker::client {

class Sources {
 public:
  Sources(const TaskRecords& records, Log log) : records_(records), log_(std::move(log)) {}

  void put(WorkSource& source, const sched::Project& project);
  void put(const sched::AppVersion& version);
  /// With its versions.
  void remove(ProjectId id);
  void remove(VersionId id);

  [[nodiscard]] std::optional<AppId> app_of(VersionId version) const;
  /// Whether any version or task belongs to the app.
  [[nodiscard]] bool in_use(AppId app) const;

  /// Null if the task has been removed.
  [[nodiscard]] WorkSource* source_of(TaskId task) const;
  /// Asks the task's source what to run on these cards. The slot and the checkpoint are left to the caller.
  [[nodiscard]] Result<Launch> describe(const sched::Start& start,
                                        std::span<const coproc::Device> devices) const;
  /// Empty if the task has been removed.
  [[nodiscard]] TaskLabel label_of(TaskId task) const;
  [[nodiscard]] Log log_about(TaskId task) const;

 private:
  struct ProjectSource {
    WorkSource* source = nullptr;
    std::string name;
  };
  struct VersionUse {
    ProjectId project{};
    AppId app{};
    sched::Api api{};
  };

  const TaskRecords& records_;
  Log log_;
  std::map<ProjectId, ProjectSource> projects_;
  std::map<VersionId, VersionUse> versions_;
};

}  // namespace stoker::client
