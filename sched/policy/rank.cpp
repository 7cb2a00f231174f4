#include "sched/policy/rank.h"

namespace stoker::sched::policy {
namespace {

constexpr double kSlicesOfNeglect = 6;

}  // namespace

Time due_date(const World& world, const Entry& entry) {
  return entry.deadline() < world.clock.date() ? kNever : entry.deadline();
}

Tier tier_of(const World& world, const Entry& entry, Side side) {
  const auto& until = world.deadlines.forecast().urgent_until[side];
  if (until && due_date(world, entry) <= *until) return Tier::kUrgent;
  return entry.queue->project->share[side] > 0 ? Tier::kOrdinary : Tier::kBackup;
}

bool overdue(const World& world, const Queue& queue) {
  return queue.waiting_since && world.now() - *queue.waiting_since > world.rules.time_slice;
}

bool neglected(const World& world, const Queue& queue) {
  return queue.waiting_since &&
         world.now() - *queue.waiting_since > kSlicesOfNeglect * world.rules.time_slice;
}

Rank rank_of(const World& world, const Entry& entry, Side side) {
  const Queue& queue = *entry.queue;
  Tier tier = tier_of(world, entry, side);
  double key =
      tier == Tier::kUrgent ? to_unix(entry.deadline()) : world.shares.standing(*queue.project, side);
  // No deadline will ever come to the rescue of a task that has none.
  if (!entry.task.deadline && neglected(world, queue)) {
    tier = Tier::kUrgent;
    key = -(world.now() - *queue.waiting_since).count();
  }
  return {tier,
          key,
          entry.task.checkpoint.run_time == Seconds{},
          side == kCpuSide || overdue(world, queue) ? 0 : queue.on_cards.size(),
          entry.deadline(),
          entry.order};
}

std::vector<const Queue*> waiting_queues(const World& world, Side side) {
  std::vector<const Queue*> queues;
  for (const auto& [key, queue] : world.queues.all()) {
    const bool able = side == kCpuSide ? queue.on_cpus != nullptr : !queue.on_cards.empty();
    if (able && !queue.ready.empty() && !queue.project->facts.suspended) queues.push_back(&queue);
  }
  return queues;
}

void in_turn(const World& world, Side side, const std::function<bool(const Queue&)>& take_turn) {
  std::vector<std::pair<Rank, const Queue*>> ranked;
  for (const Queue* queue : waiting_queues(world, side)) ranked.emplace_back(Rank{}, queue);
  for (bool changed = true; !ranked.empty();) {
    if (changed) {
      for (auto& [rank, queue] : ranked) rank = rank_of(world, queue->head(), side);
      std::ranges::sort(ranked, [](const auto& a, const auto& b) { return b.first < a.first; });
    }
    const Queue& best = *ranked.back().second;
    changed = take_turn(best);
    if (!changed || best.ready.empty()) ranked.pop_back();
  }
}

}  // namespace stoker::sched::policy
