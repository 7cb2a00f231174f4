// The runs that there are, and the one queue through which their events pass. An event is handled to its end
// before the next, so no effect finds a run halfway between two states.
#pragma once

#include <deque>
#include <map>

#include "client/engine/task_run.h"

namespace stoker::client {

class Runs {
 public:
  /// `on_change` is called whenever the queue has run empty.
  Runs(const RunContext& context, std::function<void()> on_change)
      : context_(context), on_change_(std::move(on_change)) {}
  Runs(const Runs&) = delete;
  Runs& operator=(const Runs&) = delete;
  /// Kills the processes that are left.
  ~Runs();

  void start(const sched::Start& start);
  /// Takes over the process in the task's record, with `first` as the run's first event. Returns whether it
  /// is still running.
  [[nodiscard]] Result<bool> adopt(const sched::Start& start, run::Event first);
  /// Does nothing if the task has no run.
  void post(TaskId id, run::Event event);
  /// `may_restore` is as in the event.
  void stop(TaskId id, bool may_restore = false);
  /// For a task whose record has gone.
  void remove(TaskId id) { enqueue(id, run::event::Remove{}, true); }
  /// Also for a task that has no run. Does nothing if it has ended.
  void abort(TaskId id, Outcome outcome);
  void blame_card(TaskId id, std::string why) { runs_.at(id).blame_card(std::move(why)); }

  [[nodiscard]] const TaskRun* find(TaskId id) const;
  [[nodiscard]] const std::map<TaskId, TaskRun>& all() const { return runs_; }
  /// A list that stays as it is while events are posted.
  [[nodiscard]] std::vector<TaskId> ids() const;
  [[nodiscard]] std::vector<TaskId> ids_on(coproc::DeviceId card) const;
  [[nodiscard]] int count_processes() const;

 private:
  TaskRun& add(const sched::Start& start);
  void enqueue(TaskId id, run::Event event, bool at_once);
  void drain();
  [[nodiscard]] bool listens(TaskId id) const;

  const RunContext& context_;
  std::function<void()> on_change_;
  std::map<TaskId, TaskRun> runs_;
  std::deque<std::pair<TaskId, run::Event>> queue_;
  bool busy_ = false;
};

}  // namespace stoker::client
