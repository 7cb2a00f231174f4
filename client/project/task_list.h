// One project's tasks, from their arrival to the server's acknowledgement.
//
// Only this class changes a task, so its rows and its indexes cannot fall behind. A task takes no step until
// the last one is on the disk, and any step may be repeated, so after a crash every task is simply advanced
// again. No step looks at any other task, which keeps the cost of a task the same in a queue of any length.
#pragma once

#include <map>
#include <set>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "client/project/catalog.h"
#include "client/project/task_table.h"

namespace stoker::client::remote {

/// How long a finished task may wait for others to share its report.
constexpr Seconds kLongestReportWait = std::chrono::hours{1};

class TaskList {
 public:
  TaskList(const ProjectContext& project, ProjectFiles& files, Catalog& catalog);

  // After the catalog. Each returns the names of the tasks that it has read, in the order of arrival.
  [[nodiscard]] Result<std::vector<std::string>> load_more(int most);
  [[nodiscard]] Result<std::vector<std::string>> load_named(const std::string& name);
  [[nodiscard]] bool loaded() const { return bookmark_.at_end; }

  /// The task holds its files and its version until forget().
  const ProjectTask& add(ProjectTask task);
  /// Calls on_saved with these tasks, once every change so far is on the disk.
  void announce(std::vector<std::string> names);
  void forget(const ProjectTask& task);

  void set_deadline(const ProjectTask& task, Time deadline);
  void set_suspended(const ProjectTask& task, bool suspended);
  void set_downloading(const ProjectTask& task, bool downloading);
  void set_engine_id(const ProjectTask& task, std::optional<TaskId> id);

  // Each of these announces the task.
  void end(const ProjectTask& task, protocol::Ending ending);
  /// Ends a task that has never run.
  void refuse(const ProjectTask& task, protocol::TaskState state, int exit_status, std::string_view why);
  /// Its uploads are over, and `ending` is what the server is to be told.
  void set_reportable(const ProjectTask& task, protocol::Ending ending);

  [[nodiscard]] const ProjectTask* find(const std::string& name) const;
  [[nodiscard]] const ProjectTask* find(TaskId id) const;
  [[nodiscard]] const std::map<std::string, ProjectTask>& all() const { return tasks_; }
  [[nodiscard]] const std::set<const ProjectTask*>& reportable() const { return reportable_; }
  [[nodiscard]] bool any_card_task_reportable() const { return !reportable_of_cards_.empty(); }
  [[nodiscard]] std::size_t unfinished() const {
    return tasks_.size() - uploading_.size() - reportable_.size();
  }
  [[nodiscard]] bool any_suspended() const { return suspended_ > 0; }
  /// The deadline of the most urgent task that is still uploading.
  [[nodiscard]] std::optional<Time> upload_due() const;

  [[nodiscard]] std::size_t uploading() const { return uploading_.size(); }
  /// For how long there has always been such a task.
  [[nodiscard]] Seconds uploading_for() const;

  std::function<void(std::span<const std::string> names)> on_saved = [](auto&&) {};
  std::function<void(const protocol::Ending&)> on_ended = [](auto&&) {};

 private:
  [[nodiscard]] Result<std::vector<std::string>> enter_stored(Result<std::vector<ProjectTask>> stored);
  ProjectTask& enter(ProjectTask&& task);
  /// Changes a task, and its entries in the indexes with it.
  template <class Edit>
  void edit(const ProjectTask& task, const Edit& change);
  void index(const ProjectTask& task);
  void unindex(const ProjectTask& task);

  const ProjectContext& project_;
  ProjectFiles& files_;
  Catalog& catalog_;
  TaskTable table_;
  Bookmark bookmark_;
  std::map<std::string, ProjectTask> tasks_;

  // Written only by index() and unindex().
  std::unordered_map<TaskId, const ProjectTask*> by_id_;
  std::multiset<Time> uploading_;  ///< Their deadlines.
  Instant uploading_since_;
  std::set<const ProjectTask*> reportable_;
  std::set<const ProjectTask*> reportable_of_cards_;
  std::size_t suspended_ = 0;

  Lifeline lifeline_;
};

}  // namespace stoker::client::remote
