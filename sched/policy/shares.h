// Whose turn it is. Each project is charged the peak speed of what it holds, and the charge fades with age.
#pragma once

#include "sched/policy/world.h"

namespace stoker::sched::policy {

/// Moves the clock, and charges the projects for the time between.
void move_clock(World& world, Time now);
/// Starts a new project level with the one furthest behind, so that it does not take the host for days.
void open_account(World& world, ProjectId id);

[[nodiscard]] double card_charge_rate(double peak_flops);
[[nodiscard]] double charge_rate(const Offer& offer);
[[nodiscard]] double used_by(const World& world, const ProjectState& project, Side side);
/// Use over share, counting what runs now as a time slice's worth, plus `more`. The lowest goes first.
[[nodiscard]] double standing(const World& world, const ProjectState& project, Side side, double more = 0);

enum class Tier { kUrgent, kOrdinary, kBackup };
[[nodiscard]] Tier tier_of(const World& world, const Entry& entry, Side side);
/// It has gone a time slice without a start.
[[nodiscard]] bool overdue(const World& world, const Lane& lane);

/// It has gone so long without one that it goes before all others, and keeps main memory even from cards.
[[nodiscard]] bool neglected(const World& world, const Lane& lane);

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

/// The lanes that have a task ready and somewhere to run it on this side.
[[nodiscard]] std::vector<Lane*> waiting_lanes(World& world, Side side);

/// Offers the lanes a turn, best first. A lane stays in for as long as `take_turn` returns true.
void in_turn(World& world, Side side, const std::function<bool(Lane&)>& take_turn);

}  // namespace stoker::sched::policy
