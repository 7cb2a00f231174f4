// The local tasks that have yet to end, and their way into the engine.
//
// A long batch goes in by slices while its first tasks run, since scheduling 100,000 tasks takes longer than
// a card should wait.
#pragma once

#include <deque>

#include "client/batch/offers.h"

namespace stoker::client {

constexpr std::string_view kLocalUrl = "local";

struct QueuedTask {
  std::shared_ptr<BatchOffer> offer;
  LocalTask row;
  std::string name;          ///< "INPUT#n", as a caller can type it.
  bool begun = false;        ///< Its row has the stamps that its files had at its start.
  bool held = false;         ///< Its batch has halted.
  bool undelivered = false;  ///< It has ended, and its results wait for their folder to come back.

  [[nodiscard]] sched::Hold hold() const {
    return row.suspended || held ? sched::Hold::kSuspendedByUser : sched::Hold::kNone;
  }
};

/// One of those, or one that the engine has yet to hear of.
struct OpenTask {
  const LocalTask& row;
  std::optional<TaskId> id;
  bool held = false;
  bool undelivered = false;
};

class LocalQueue {
 public:
  using Offer = std::shared_ptr<BatchOffer>;

  LocalQueue(Loop& loop, Database& db, Engine& engine);

  /// The engine hears at once of a first slice, and of all that it knew before. A row without an id is saved
  /// with its slice.
  [[nodiscard]] Result<> add(const Offer& offer, std::vector<LocalTask> rows);
  /// Waits out a shortage.
  void add_again(const Offer& offer, LocalTask row);
  [[nodiscard]] Result<> save_all();
  /// Tells the engine of all the rest.
  [[nodiscard]] Result<> catch_up();
  /// Removes a task from the engine, whether or not it is queued here.
  [[nodiscard]] Result<> withdraw(const Offer& offer, const LocalTask& row);
  /// Leaves the engine to the caller.
  void forget(TaskId task);
  /// For a batch that has just halted. Its tasks that run go on.
  void hold_waiting_tasks(const BatchOffer& offer);

  [[nodiscard]] std::size_t size() const { return tasks_.size() + backlog_.size(); }
  [[nodiscard]] bool has_unsaved_rows() const { return has_unsaved_rows_ && !backlog_.empty(); }
  [[nodiscard]] bool is_all_held() const;
  void each(const std::function<void(const OpenTask&)>& visit) const;
  /// For a pending row. While there is a backlog, one that the engine does not know is taken to be in it.
  [[nodiscard]] std::optional<OpenTask> open_task(const LocalTask& row) const;

  // These see only the tasks that the engine knows.
  [[nodiscard]] const std::map<TaskId, QueuedTask>& all() const { return tasks_; }
  [[nodiscard]] bool contains(TaskId task) const { return tasks_.contains(task); }
  [[nodiscard]] QueuedTask& at(TaskId task) { return tasks_.at(task); }
  [[nodiscard]] std::optional<TaskId> find(const std::string& name) const;
  [[nodiscard]] std::optional<TaskId> find(const LocalTask& row) const;
  /// By the part of their names before the number.
  [[nodiscard]] std::vector<TaskId> find_all(const std::string& short_name) const;
  /// With the number of tasks that each has.
  [[nodiscard]] const std::map<const BatchOffer*, std::size_t>& offers() const { return offers_; }

 private:
  [[nodiscard]] OpenTask open_task(TaskId id) const;
  [[nodiscard]] Result<TaskId> put(const Offer& offer, LocalTask row);
  [[nodiscard]] Result<> put_from_backlog(std::size_t most);
  void work_off_backlog();

  Database& db_;
  Engine& engine_;
  std::map<TaskId, QueuedTask> tasks_;
  std::map<std::string, TaskId> by_name_;
  std::map<const BatchOffer*, std::size_t> offers_;
  std::deque<std::pair<Offer, LocalTask>> backlog_;
  bool has_unsaved_rows_ = false;
  Timer timer_;
  Lifeline lifeline_;
};

}  // namespace stoker::client
