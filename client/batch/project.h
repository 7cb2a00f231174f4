// The embedded project behind `stoker run`, `stoker sweep` and `stoker submit`: files or points in, folders
// of results out.
#pragma once

#include "client/batch/collector.h"
#include "client/batch/folder_sweep.h"
#include "client/batch/plan.h"
#include "client/batch/task_list.h"

namespace stoker::client {

class LocalProject : public WorkSource {
 public:
  LocalProject(Loop& loop, Store& store, Engine& engine, Path data_dir, const Log& log);

  /// Queues the work units that are not done. If any cannot be taken, none is.
  [[nodiscard]] Result<Admitted> submit(const Batch& batch);
  /// Queues again all that was submitted before the daemon last stopped.
  [[nodiscard]] Result<> resume();

  [[nodiscard]] std::size_t unfinished() const { return queue_.size(); }
  /// Whether no task is left but those that a halted batch holds back.
  [[nodiscard]] bool at_rest() const { return queue_.is_all_held(); }
  [[nodiscard]] bool is_suspended() const { return suspended_; }
  /// The name of an unfinished task's input.
  [[nodiscard]] std::string name_of(TaskId task) const;
  /// Brings each `tasks.csv` up to date. Loop::working() tells when that is over.
  void flush_lists() { lists_.flush(); }

  void each_unfinished(const std::function<void(const OpenTask&)>& visit) const { queue_.each(visit); }
  [[nodiscard]] std::optional<OpenTask> open_task(const LocalTask& row) const {
    return queue_.open_task(row);
  }
  // For the unfinished tasks with this LocalTask::prefix(). Each returns how many it has changed.
  [[nodiscard]] Result<std::size_t> suspend_below(const std::string& prefix, bool suspended);
  [[nodiscard]] Result<std::size_t> cancel_below(const std::string& prefix);

  Seconds checkpoint_period{60};
  /// New tasks may reach the store after submit() has returned. For a client that nobody resumes.
  bool saves_late = false;
  /// Called once a task's results are in their folder. The scheduler still knows the task's batch.
  std::function<void(const LocalResult&)> on_result;
  /// Called once a task that failed has been queued again.
  std::function<void()> on_retry = [] {};
  /// Asked before and after results are delivered. If it says no, the task is left to the next client.
  std::function<bool()> may_deliver = [] { return true; };

  bool confirm_files(TaskId task, bool resumes) override;
  [[nodiscard]] Result<Job> describe(const Assignment& assignment) override;
  void task_failed(TaskId task) override { collector_.count_failure(task); }
  void collect(TaskId task, const Outcome& outcome, const Path& slot) override;
  void app_posted(TaskId task, const Path& slot) override;

  [[nodiscard]] SourceInfo info() const override;
  [[nodiscard]] std::optional<ServerInfo> server() const override { return std::nullopt; }
  [[nodiscard]] AppList apps() const override;
  [[nodiscard]] Result<> set_suspended(bool suspended) override;
  /// The oldest first.
  [[nodiscard]] std::vector<TaskInfo> next_tasks(TaskPlace& place, std::size_t most) const override;
  [[nodiscard]] std::vector<TaskInfo> tasks_called(const std::string& short_name) const override;
  [[nodiscard]] std::optional<TaskInfo> find_task(const std::string& name) const override;
  [[nodiscard]] Result<> suspend_task(const std::string& name, bool suspended) override;
  void abort_task(const std::string& name, int exit_status, const std::string& why) override;

 private:
  /// The batches that run the same command as a new one.
  struct Kin {
    std::vector<GroupMember> replaced;
    std::vector<GroupMember> others;
    std::map<VersionId, Path> programs;  ///< Those of `replaced`.
  };

  [[nodiscard]] TaskInfo info_of(TaskId task) const;
  [[nodiscard]] Result<> offer_project();
  [[nodiscard]] Result<UnderWay> under_way();
  [[nodiscard]] Kin kin_of(const BatchRequest& request, const BatchPlan& plan) const;
  /// The offer's `programs` may hold earlier versions, on which some of its tasks have begun.
  [[nodiscard]] Result<LocalQueue::Offer> offer_app(BatchOffer offer, const LocalApp& app,
                                                    const std::string& program_stamp);
  [[nodiscard]] Result<> enqueue(const Batch& batch, BatchPlan plan);
  [[nodiscard]] Result<> resume_batch(BatchId batch, BatchRequest request);
  void task_ended(const BatchOffer& offer, const LocalResult& result);
  void relist(const BatchRequest& request);
  /// Frees the batches that have no task left, and the versions that only they used.
  void free_closed_batches();

  Store& store_;
  Engine& engine_;
  Path data_dir_;
  Log log_;
  LocalTables tables_;
  ProjectId id_{};
  bool suspended_ = false;
  LocalQueue queue_;
  LocalCollector collector_;
  FolderSweep sweep_;
  TaskLists lists_;
  Lifeline lifeline_;
};

}  // namespace stoker::client
