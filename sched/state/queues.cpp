#include "sched/state/queues.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>

namespace stoker::sched::policy {
namespace {

QueueKey key_of(const Entry& entry) {
  const Task& task = entry.task;
  return {task.project,
          task.app,
          task.version,
          task.cards,
          memory_class(task.memory),
          task.fpops_estimate.has_value(),
          entry.alone,
          task.sent_for,
          memory_class(entry.outgrowth.need),
          entry.late};
}

Ticket ticket_of(const Entry& entry) { return {entry.deadline(), entry.order, &entry}; }

/// What a queue's figures should be, counted from its members.
struct Recount {
  std::size_t members = 0;
  std::size_t ready = 0;
  std::size_t downloading = 0;
  std::size_t postponed = 0;
  double ready_work = 0;
  double downloading_work = 0;
};

void check_figures(const Queue& queue, const Recount& count, Faults& faults) {
  const auto near = [](double kept, double counted) { return std::abs(kept - counted) <= 1e-3 * counted; };
  const auto fault = [&](std::string_view what) {
    faults.push_back(fmt::format("a queue of app {} is wrong about {}", raw(queue.key.app), what));
  };
  if (queue.members != count.members || count.members == 0) fault("its members");
  if (queue.ready.size() != count.ready) fault("its ready tasks");
  if (queue.downloading != count.downloading) fault("its downloads");
  if (queue.postponed != count.postponed) fault("its postponed tasks");
  if (!near(queue.ready_work, count.ready_work) || !near(queue.downloading_work, count.downloading_work))
    fault("its work");
}

}  // namespace

std::int64_t memory_class(Bytes memory) {
  const auto size = static_cast<std::uint64_t>(std::max<std::int64_t>(memory.count, 0));
  const int dropped = std::max(static_cast<int>(std::bit_width(size)) - 3, 0);
  return static_cast<std::int64_t>(size >> dropped << dropped);
}

double Entry::work_left() const {
  return size() * (1 - std::clamp(task.checkpoint.fraction_done, 0.0, 0.99));
}

bool Entry::suspended() const { return project().facts.suspended || task.hold == Hold::kSuspendedByUser; }

std::optional<Reason> Entry::suspension() const {
  if (!suspended()) return std::nullopt;
  const Project& owner = project().facts;
  return owner.suspended ? Reason{Cause::kProjectSuspended, owner.name} : Reason{Cause::kTaskSuspended};
}

const Offer* Routes::on(const Card* card) const {
  if (card == nullptr) return on_cpus;
  const auto found = std::ranges::find(on_cards, card, &Offer::card);
  return found != on_cards.end() ? *found : nullptr;
}

bool Routes::is_guest(const Offer& offer) const { return std::ranges::count(as_guest, &offer) > 0; }

const Offer* Routes::at_home_on(const Card* card) const {
  const Offer* offer = on(card);
  return offer != nullptr && !is_guest(*offer) ? offer : nullptr;
}

bool TaskQueues::put(Task task, const KnownProject& project) {
  if (task.fpops_estimate && !(*task.fpops_estimate > 0)) task.fpops_estimate.reset();
  if (task.fpops_bound && !(*task.fpops_bound > 0)) task.fpops_bound.reset();
  const auto [found, is_new] = entries_.try_emplace(task.id);
  Entry& entry = found->second;
  if (is_new) {
    entry.order = next_order_++;
  } else {
    dequeue(entry);
    leave(entry);
  }
  entry.task = std::move(task);
  join(entry, project);
  enqueue(entry);
  return is_new;
}

void TaskQueues::hold(TaskId id, Hold hold) {
  const auto found = entries_.find(id);
  if (found == entries_.end()) return;
  dequeue(found->second);
  found->second.task.hold = hold;
  enqueue(found->second);
}

void TaskQueues::remove(TaskId id) {
  const auto found = entries_.find(id);
  if (found == entries_.end()) return;
  dequeue(found->second);
  leave(found->second);
  entries_.erase(found);
}

void TaskQueues::take(TaskId id) {
  Entry& entry = entries_.at(id);
  dequeue(entry);
  entry.waiting = false;
  entry.not_before.reset();
  queue_of(entry).waiting_since.reset();
}

void TaskQueues::note_checkpoint(TaskId id, const Progress& progress, VersionId version,
                                 std::vector<DeviceId> cards) {
  Task& task = entries_.at(id).task;
  task.checkpoint = progress;
  task.version = version;
  task.cards = std::move(cards);
}

void TaskQueues::put_back(TaskId id, std::optional<Instant> not_before, std::string retry_reason) {
  Entry& entry = entries_.at(id);
  entry.waiting = true;
  entry.not_before = not_before;
  entry.retry_reason = std::move(retry_reason);
  // A checkpoint has tied it to its version and cards, and so to another queue.
  const KnownProject& project = entry.project();
  leave(entry);
  join(entry, project);
  enqueue(entry);
}

void TaskQueues::keep_alone(TaskId id) {
  Entry& entry = entries_.at(id);
  entry.alone = true;
  entry.hurried = false;
}

void TaskQueues::hurry(TaskId id, bool hurried) {
  Entry& entry = entries_.at(id);
  entry.alone = entry.hurried = hurried;
}

Seconds TaskQueues::raise_time_limit(TaskId id, Seconds limit) {
  std::optional<Seconds>& own = entries_.at(id).time_limit;
  return own.emplace(std::max(own.value_or(limit), limit));
}

void TaskQueues::catch_up(Instant now, Time date) {
  while (!postponed_.empty() && postponed_.begin()->first <= now) {
    Entry& entry = entries_.at(postponed_.begin()->second);
    dequeue(entry);
    entry.not_before.reset();
    enqueue(entry);
  }
  set_late_tasks_apart(date);
  for (auto& [key, queue] : queues_) {
    if (!queue.waiting_since && !queue.ready.empty()) queue.waiting_since = now;
    if (!queue.download_began && queue.downloading > 0) queue.download_began = now;
  }
}

std::optional<Instant> TaskQueues::next_return() const {
  return postponed_.empty() ? std::nullopt : std::optional{postponed_.begin()->first};
}

void TaskQueues::forget_routes() {
  for (auto& [key, queue] : queues_) queue.routed = false;
  ++revision_;
}

const Entry* TaskQueues::find(TaskId id) const {
  const auto found = entries_.find(id);
  return found != entries_.end() ? &found->second : nullptr;
}

/// They come back if the deadline is moved, or the date is.
void TaskQueues::set_late_tasks_apart(Time date) {
  std::vector<TaskId> moving;
  const auto collect = [&](auto ticket, auto end, bool late) {
    for (; ticket != end && (ticket->deadline < date) != late; ++ticket)
      moving.push_back(ticket->entry->task.id);
  };
  for (const auto& [key, queue] : queues_) {
    key.late ? collect(queue.ready.rbegin(), queue.ready.rend(), true)
             : collect(queue.ready.begin(), queue.ready.end(), false);
  }
  for (const TaskId id : moving) {
    Entry& entry = entries_.at(id);
    const KnownProject& project = entry.project();
    dequeue(entry);
    leave(entry);
    entry.late = !entry.late;
    join(entry, project);
    enqueue(entry);
  }
}

void TaskQueues::join(Entry& entry, const KnownProject& project) {
  const QueueKey key = key_of(entry);
  Queue& queue = queues_[key];
  if (queue.members++ == 0) {
    queue.key = key;
    queue.project = &project;
  }
  entry.queue = &queue;
}

void TaskQueues::leave(Entry& entry) {
  if (--queue_of(entry).members == 0) queues_.erase(QueueKey{entry.queue->key});
  entry.queue = nullptr;
}

void TaskQueues::enqueue(const Entry& entry) {
  if (!entry.waiting) return;
  Queue& queue = queue_of(entry);
  if (entry.task.deadline) ++revision_;
  if (entry.not_before) {
    postponed_.emplace(*entry.not_before, entry.task.id);
    ++queue.postponed;
    queue.postponed_work += entry.work_left();
  } else if (entry.task.hold == Hold::kDownloading) {
    ++queue.downloading;
    queue.downloading_work += entry.work_left();
    queue.download_began.reset();
  } else if (entry.task.hold == Hold::kNone) {
    queue.ready.insert(queue.ready.end(), ticket_of(entry));
    queue.ready_work += entry.work_left();
  }
}

void TaskQueues::dequeue(const Entry& entry) {
  if (!entry.waiting) return;
  Queue& queue = queue_of(entry);
  if (entry.not_before) {
    postponed_.erase({*entry.not_before, entry.task.id});
    queue.postponed_work = --queue.postponed > 0 ? queue.postponed_work - entry.work_left() : 0;
  } else if (entry.task.hold == Hold::kDownloading) {
    queue.downloading_work = --queue.downloading > 0 ? queue.downloading_work - entry.work_left() : 0;
  } else if (entry.task.hold == Hold::kNone) {
    queue.ready.erase(ticket_of(entry));
    queue.ready_work = queue.ready.empty() ? 0 : queue.ready_work - entry.work_left();
    if (queue.ready.empty()) queue.waiting_since.reset();
  }
}

void TaskQueues::check(Faults& faults) const {
  std::map<const Queue*, Recount> counts;
  for (const auto& [key, queue] : queues_) counts[&queue] = {};
  std::size_t postponed = 0;
  for (const auto& [id, entry] : entries_) {
    const auto counted = counts.find(entry.queue);
    if (counted == counts.end() || (entry.waiting && entry.queue->key != key_of(entry))) {
      faults.push_back(fmt::format("task {} is in the wrong queue", entry.task.name));
      continue;
    }
    Recount& count = counted->second;
    ++count.members;
    if (!entry.waiting) continue;
    bool listed = true;
    if (entry.not_before) {
      ++postponed;
      ++count.postponed;
      listed = postponed_.contains({*entry.not_before, id});
    } else if (entry.task.hold == Hold::kDownloading) {
      ++count.downloading;
      count.downloading_work += entry.work_left();
    } else if (entry.task.hold == Hold::kNone) {
      ++count.ready;
      count.ready_work += entry.work_left();
      listed = entry.queue->ready.contains(ticket_of(entry));
    }
    if (!listed) faults.push_back(fmt::format("task {} waits, but is on no list", entry.task.name));
  }
  if (postponed != postponed_.size()) faults.emplace_back("the list of postponed tasks is wrong");
  for (const auto& [queue, count] : counts) check_figures(*queue, count, faults);
}

}  // namespace stoker::sched::policy
