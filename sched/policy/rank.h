// Whose turn it is: urgent tasks, then the project that is furthest behind its share, then backup projects.
#pragma once

#include "sched/state/world.h"

namespace stoker::sched::policy {

/// Its deadline, or kNever once that has passed: the task still runs, but nothing gives way to it.
[[nodiscard]] Time due_date(const World& world, const Entry& entry);

enum class Tier { kUrgent, kOrdinary, kBackup };
[[nodiscard]] Tier tier_of(const World& world, const Entry& entry, Side side);
/// It has gone a time slice without a start.
[[nodiscard]] bool overdue(const World& world, const Queue& queue);

/// It has gone so long without one that it goes before all others, and keeps main memory even from cards.
[[nodiscard]] bool neglected(const World& world, const Queue& queue);

/// Lower goes first.
struct Rank {
  Tier tier = Tier::kOrdinary;
  double key = 0;  ///< The deadline if urgent, and else the project's standing.
  bool fresh = true;
  std::size_t choices = 0;  ///< Keeps large cards for the tasks that have no other.
  Time deadline;
  std::uint64_t order = 0;
  auto operator<=>(const Rank&) const = default;
};
[[nodiscard]] Rank rank_of(const World& world, const Entry& entry, Side side);

/// The queues that have a task ready and somewhere to run it on this side.
[[nodiscard]] std::vector<const Queue*> waiting_queues(const World& world, Side side);

/// Offers the queues a turn, best first. A queue stays in for as long as `take_turn` returns true.
void in_turn(const World& world, Side side, const std::function<bool(const Queue&)>& take_turn);

}  // namespace stoker::sched::policy
