// Every source of work as a single list, so that each report and control covers them all.
#pragma once

#include "client/project/projects.h"

namespace stoker::client::operations {

/// Good until the loop's next turn, and after that until `presence` expires.
struct ProjectRef : SourceInfo {
  WorkSource* source = nullptr;
  std::weak_ptr<const void> presence;
};

struct TaskRef {
  ProjectRef project;
  std::string name;
  std::optional<TaskId> id;  ///< While it is unfinished and the engine has it.
  bool ended = false;
};

[[nodiscard]] TaskRef refer_to(const ProjectRef& project, const TaskInfo& task);

enum class Verb { kResume, kPause, kDrain, kAbort };

class Work {
 public:
  using Visitor = std::function<void(const TaskInfo&, const TaskStatus&)>;

  /// `built_in` comes after the attached projects.
  Work(Engine& engine, remote::Projects& attached, WorkSource& built_in)
      : engine_(engine), attached_(attached), built_in_(built_in) {}

  /// Those that are listed.
  [[nodiscard]] std::vector<ProjectRef> projects() const;
  /// Its name is unlike any other's, since boinctui tells projects apart by it.
  [[nodiscard]] ProjectRef project_of(WorkSource& source) const;
  [[nodiscard]] Result<ProjectRef> find(std::string_view url_or_name) const;
  [[nodiscard]] Result<TaskRef> find(const ProjectRef& project, const std::string& name) const;
  [[nodiscard]] TaskStatus status_of(const TaskInfo& task) const;
  /// As WorkSource::each_task(). A report uses a LongReply.
  void each_task(const ProjectRef& project, const Visitor& visit) const;

  [[nodiscard]] Result<> apply(Verb verb, const TaskRef& task);
  /// kAbort aborts its unfinished tasks.
  [[nodiscard]] Result<> apply(Verb verb, const ProjectRef& project);

 private:
  [[nodiscard]] std::vector<WorkSource*> sources() const;
  [[nodiscard]] std::vector<ProjectRef> all_projects() const;
  void set_draining(TaskId task, bool draining);

  Engine& engine_;
  remote::Projects& attached_;
  WorkSource& built_in_;
};

}  // namespace stoker::client::operations
