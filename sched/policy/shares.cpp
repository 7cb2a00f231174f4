#include "sched/policy/shares.h"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace stoker::sched::policy {
namespace {

/// The part of a card's peak that apps typically reach. BOINC's figure, so that shares mean the same.
constexpr double kCardEfficiency = 0.2;
constexpr double kSlicesOfNeglect = 6;

bool sides_are_separate(const Rules& rules) { return rules.separate_shares || !rules.shares.empty(); }

double on_side(const World& world, const PerSide<double>& values, Side side) {
  return sides_are_separate(world.rules) ? values[side] : values[kCpuSide] + values[kGpuSide];
}

}  // namespace

void move_clock(World& world, Time now) {
  const Seconds passed = now - world.clock.value_or(now);
  world.clock = now;
  if (passed <= Seconds{}) return;
  const double lifetime = world.rules.share_half_life.count() / std::numbers::ln2;
  const double faded = -std::expm1(-passed.count() / lifetime);
  for (auto& [id, used] : world.experience.used) {
    for (double& amount : used) amount *= 1 - faded;
  }
  for (const auto& [id, process] : world.processes) {
    if (!process.computes) continue;
    world.experience.used[process.entry->task.project][process.side()] += process.rate * lifetime * faded;
  }
}

void open_account(World& world, ProjectId id) {
  if (world.experience.used.contains(id)) return;
  const ProjectState* behind = nullptr;
  const auto level = [&](const ProjectState& project) {
    const PerSide<double>& used = world.experience.used.at(project.facts.id);
    return (used[kCpuSide] + used[kGpuSide]) / project.facts.resource_share;
  };
  for (const auto& [other_id, other] : world.projects) {
    if (other_id == id || other.facts.resource_share <= 0 || level(other) == 0) continue;
    if (behind == nullptr || level(other) < level(*behind)) behind = &other;
  }
  PerSide<double> used{};
  if (behind != nullptr) {
    used = world.experience.used.at(behind->facts.id);
    for (double& amount : used)
      amount *= world.projects.at(id).facts.resource_share / behind->facts.resource_share;
  }
  world.experience.used[id] = used;
}

double card_charge_rate(double peak_flops) { return kCardEfficiency * peak_flops; }

double charge_rate(const Offer& offer) {
  return offer.card != nullptr ? card_charge_rate(offer.peak) * offer.share() : offer.peak;
}

double used_by(const World& world, const ProjectState& project, Side side) {
  return on_side(world, world.experience.used.at(project.facts.id), side);
}

double standing(const World& world, const ProjectState& project, Side side, double more) {
  const double ahead = on_side(world, project.running_rate, side) * world.rules.time_slice.count();
  return (used_by(world, project, side) + ahead + more) / (project.share[side] > 0 ? project.share[side] : 1);
}

Tier tier_of(const World& world, const Entry& entry, Side side) {
  const auto& until = world.outlook.urgent_until[side];
  if (until && entry.deadline() <= *until) return Tier::kUrgent;
  return entry.lane->project->share[side] > 0 ? Tier::kOrdinary : Tier::kBackup;
}

bool overdue(const World& world, const Lane& lane) {
  return lane.waiting_since && world.now() - *lane.waiting_since > world.rules.time_slice;
}

bool neglected(const World& world, const Lane& lane) {
  return lane.waiting_since && world.now() - *lane.waiting_since > kSlicesOfNeglect * world.rules.time_slice;
}

Rank rank_of(const World& world, const Entry& entry, Side side) {
  const Lane& lane = *entry.lane;
  Tier tier = tier_of(world, entry, side);
  double key = tier == Tier::kUrgent ? to_unix(entry.deadline()) : standing(world, *lane.project, side);
  // No deadline will ever come to the rescue of a local task.
  if (!entry.task.deadline && neglected(world, lane)) {
    tier = Tier::kUrgent;
    key = -(world.now() - *lane.waiting_since).count();
  }
  return {tier,
          key,
          entry.task.checkpoint.run_time == Seconds{},
          side == kCpuSide || overdue(world, lane) ? 0 : lane.on_cards.size(),
          entry.deadline(),
          entry.order};
}

std::vector<Lane*> waiting_lanes(World& world, Side side) {
  std::vector<Lane*> lanes;
  for (auto& [key, lane] : world.lanes) {
    const bool able = side == kCpuSide ? lane.on_cpus != nullptr : !lane.on_cards.empty();
    if (able && !lane.ready.empty() && !lane.project->facts.suspended) lanes.push_back(&lane);
  }
  return lanes;
}

void in_turn(World& world, Side side, const std::function<bool(Lane&)>& take_turn) {
  std::vector<std::pair<Rank, Lane*>> ranked;
  for (Lane* lane : waiting_lanes(world, side)) ranked.emplace_back(Rank{}, lane);
  for (bool changed = true; !ranked.empty();) {
    if (changed) {
      for (auto& [rank, lane] : ranked) rank = rank_of(world, lane->head(), side);
      std::ranges::sort(ranked, [](const auto& a, const auto& b) { return b.first < a.first; });
    }
    Lane& best = *ranked.back().second;
    changed = take_turn(best);
    if (!changed || best.ready.empty()) ranked.pop_back();
  }
}

}  // namespace stoker::sched::policy
