// Every task, and the queues in which those without a process wait.
//
// Tasks that are alike (same app, version, cards and size) share a queue, in which they stand by deadline
// and then by arrival. Stages look only at the heads of queues, so their cost follows the number of apps and
// cards. One sorted list of all tasks was turned down: a free card would have to walk past every task that it
// cannot run.
#pragma once

#include <set>
#include <unordered_map>
#include <utility>

#include "sched/state/catalog.h"

namespace stoker::sched::policy {

struct Queue;

/// Where there was no room to restore a task. It would run out of memory if it started there again.
struct FullCards {
  std::vector<DeviceId> cards;
  Bytes need;
  Bytes free;
  Instant until;
};

/// Of a task that has given way for want of main memory.
struct Outgrowth {
  Bytes need;
  /// Set if it alone needed more than tasks may ever use: the run time that it had saved by then...
  std::optional<Seconds> too_large_at;
  Instant next_try;  ///< ...and when it is tried again all the same.
};

/// Keeps three bits, so that tasks of nearly one size count as alike.
[[nodiscard]] std::int64_t memory_class(Bytes memory);

struct Entry {
  Task task;
  std::uint64_t order = 0;
  const Queue* queue = nullptr;  ///< It stays a member while it has a process.
  bool waiting = true;           ///< It has no process.
  std::optional<Instant> not_before;
  std::string retry_reason;
  bool no_standby = false;
  bool alone = false;                 ///< Tuning is not to make it share a card.
  bool hurried = false;               ///< That is so only for its deadline.
  std::optional<Seconds> time_limit;  ///< The loosest that it has had.
  FullCards full_cards;
  Outgrowth outgrowth;
  bool late = false;  ///< It waits among those that are past their deadlines.

  [[nodiscard]] Time deadline() const { return task.deadline.value_or(kNever); }
  /// In operations, or in tasks where there is no estimate.
  [[nodiscard]] double size() const { return task.fpops_estimate.value_or(1); }
  [[nodiscard]] double work_left() const;
  [[nodiscard]] const KnownProject& project() const;
  [[nodiscard]] bool suspended() const;
  /// How the user has suspended it, if so.
  [[nodiscard]] std::optional<Reason> suspension() const;
};

struct QueueKey {
  ProjectId project{};
  AppId app{};
  std::optional<VersionId> version;
  std::vector<DeviceId> own_cards;
  std::int64_t memory_class = 0;
  bool sized = false;  ///< Its tasks have an estimate of their operations.
  bool alone = false;
  std::optional<std::size_t> sent_for;
  // These two keep a task that may have to wait long from holding up those behind it.
  std::int64_t outgrown_class = 0;
  bool late = false;
  auto operator<=>(const QueueKey&) const = default;
};

struct Ticket {
  Time deadline;
  std::uint64_t order = 0;
  const Entry* entry = nullptr;
  bool operator<(const Ticket& other) const {
    return deadline != other.deadline ? deadline < other.deadline : order < other.order;
  }
};

/// Where a queue's tasks can run.
struct Routes {
  std::vector<const Offer*> on_cards;  ///< The fastest version for each card that has one.
  const Offer* on_cpus = nullptr;
  std::vector<const Offer*> as_guest;  ///< Those of `on_cards` that the tasks were not sent for. Never all.

  /// The offer for `card`, or for the CPUs if that is null.
  [[nodiscard]] const Offer* on(const Card* card) const;
  [[nodiscard]] bool is_guest(const Offer& offer) const;
  /// As on(), but null where the tasks are only guests.
  [[nodiscard]] const Offer* at_home_on(const Card* card) const;
};

struct Queue : Routes {
  QueueKey key;
  const KnownProject* project = nullptr;
  bool routed = false;      ///< Until it is, nothing may read its routes.
  std::size_t members = 0;  ///< Whatever their state.
  std::set<Ticket> ready;
  double ready_work = 0;
  std::size_t downloading = 0;
  double downloading_work = 0;
  std::size_t postponed = 0;
  double postponed_work = 0;
  std::optional<Instant> download_began;
  std::optional<Instant> waiting_since;  ///< Since it last had a task started.

  [[nodiscard]] const Entry& head() const { return *ready.begin()->entry; }
};

class TaskQueues {
 public:
  /// Replaces the task if it is known, and returns whether it is new.
  bool put(Task task, const KnownProject& project);
  void hold(TaskId id, Hold hold);
  void remove(TaskId id);

  /// The task gets a process.
  void take(TaskId id);
  void note_checkpoint(TaskId id, const Progress& progress, VersionId version, std::vector<DeviceId> cards);
  /// The task has lost its process.
  void put_back(TaskId id, std::optional<Instant> not_before, std::string retry_reason);
  void bar_from_standby(TaskId id) { entries_.at(id).no_standby = true; }
  /// For a task that has a process.
  void keep_alone(TaskId id);
  void hurry(TaskId id, bool hurried);
  void keep_off(TaskId id, FullCards full) { entries_.at(id).full_cards = std::move(full); }
  /// For a task that has a process.
  void note_outgrowth(TaskId id, Outgrowth outgrowth) { entries_.at(id).outgrowth = outgrowth; }
  Seconds raise_time_limit(TaskId id, Seconds limit);

  /// Queues the postponed tasks whose time has come, sets late ones apart, and notes since when each queue
  /// waits.
  void catch_up(Instant now, Time date);
  [[nodiscard]] std::optional<Instant> next_return() const;

  /// For a change of the offers, or of the cards and versions that are in use.
  void forget_routes();
  /// Gives routes to the queues that have none.
  template <class RoutesOf>
  void route(const RoutesOf& routes_of) {
    for (auto& [key, queue] : queues_) {
      if (queue.routed) continue;
      static_cast<Routes&>(queue) = routes_of(std::as_const(queue));
      queue.routed = true;
    }
  }

  /// Grows with each change that could put a deadline at risk.
  [[nodiscard]] std::uint64_t revision() const { return revision_; }
  [[nodiscard]] const std::map<QueueKey, Queue>& all() const { return queues_; }
  [[nodiscard]] const std::unordered_map<TaskId, Entry>& entries() const { return entries_; }
  [[nodiscard]] const Entry* find(TaskId id) const;

  void check(Faults& faults) const;

 private:
  void set_late_tasks_apart(Time date);
  void join(Entry& entry, const KnownProject& project);
  void leave(Entry& entry);
  void enqueue(const Entry& entry);
  void dequeue(const Entry& entry);
  /// Entries show their queue to readers as constant, but it is ours.
  static Queue& queue_of(const Entry& entry) { return const_cast<Queue&>(*entry.queue); }

  std::unordered_map<TaskId, Entry> entries_;
  std::map<QueueKey, Queue> queues_;
  std::set<std::pair<Instant, TaskId>> postponed_;
  std::uint64_t next_order_ = 0;
  std::uint64_t revision_ = 0;
};

inline const KnownProject& Entry::project() const { return *queue->project; }

}  // namespace stoker::sched::policy
