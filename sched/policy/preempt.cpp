// When a running task must give way. It does so just after a checkpoint, or is parked, so that no work is
// lost.
#include <fmt/format.h>

#include "sched/policy/estimate.h"
#include "sched/policy/main_memory.h"
#include "sched/policy/orders.h"
#include "sched/policy/parking.h"
#include "sched/policy/rank.h"
#include "sched/policy/room.h"
#include "sched/policy/stages.h"

namespace stoker::sched::policy {
namespace {

/// How long a checkpoint is worth waiting for when a deadline is at stake.
constexpr Seconds kPatience{600};

/// The offer by which the queue's head would take the victim's place.
const Offer* successor_offer(const World& world, const Reservations& reserved, const Queue& queue,
                             const Process& victim) {
  const Card* card = victim.cards.empty() ? nullptr : world.bookings.card(victim.place());
  const Offer* offer = queue.on(card);
  const Room room{world, reserved};
  const Leaving gone = [&](const Process& other) { return &other == &victim; };
  if (offer == nullptr || room.barrier(queue.head(), *offer, gone)) return nullptr;
  const Entry* holder = reserved.holder(card);
  if (card == nullptr || holder != nullptr) return holder == &queue.head() ? offer : nullptr;
  const auto lack = room.lack_of_host_memory(queue.head(), *offer);
  if (lack && std::get<Bytes>(lack->need) > std::get<Bytes>(lack->have) + victim.memory) return nullptr;
  return offer->cards() == 1 && has_share_free(*card, offer->tenancy(), gone) ? offer : nullptr;
}

/// One that has only just been restored is left alone, so that a wavering forecast does not keep moving it.
bool parks_for(const World& world, const Process& victim, const Entry& next, const Offer& offer) {
  const bool just_back = victim.parking.restored && world.now() - victim.since < kPatience;
  return !just_back && !victim.just_checkpointed(world.now()) && (!world.process_limit || !next.waiting) &&
         would_park(world, victim, next.waiting ? memory_needed(world, next, offer) : Bytes{});
}

bool can_wait_for(const World& world, const Entry& entry, const Offer& offer, Seconds wait) {
  return world.clock.date() + with_margin(wait + duration(world, entry, offer).value_or(Seconds{})) <=
         entry.deadline();
}

/// The work of a task that is past its deadline may count for nothing, and must not cost a sound one its own.
bool is_worth_less(const World& world, const Process& victim, const Entry& next, const Offer& offer,
                   Seconds left) {
  if (victim.entry->deadline() >= world.clock.date() || !can_wait_for(world, next, offer, Seconds{}))
    return false;
  if (!can_wait_for(world, next, offer, left)) return true;
  const Seconds needed = left + duration(world, next, offer).value_or(Seconds{});
  return loses_little(world, victim) && !is_in_time(needed, next.deadline() - world.clock.date());
}

bool slice_is_up(const World& world, const Process& victim, const Entry& next, Seconds left) {
  const KnownProject& own = victim.entry->project();
  const Seconds slice = world.rules.time_slice;
  const Side side = victim.side();
  // A trial that judges whole tasks would never end.
  if (victim.tuned && victim.share() < 1 && victim.tuned->study->on_trial() &&
      !victim.tuned->study->record().by_progress)
    return false;
  return next.queue->project != &own && world.now() - victim.since >= slice && left > slice / 4 &&
         world.clock.date() + 2 * (left + slice) < victim.entry->deadline() &&
         world.shares.standing(*next.queue->project, side) <
             world.shares.standing(own, side, -victim.rate * slice.count());
}

std::optional<std::string> better_claim(const World& world, const Process& victim, const Entry& next,
                                        const Offer& offer) {
  const Side side = victim.side();
  const Tier own = tier_of(world, *victim.entry, side);
  const Tier theirs = tier_of(world, next, side);
  const Seconds left = time_left(world, victim).value_or(2 * world.rules.time_slice);
  if (theirs == Tier::kUrgent && next.deadline() < due_date(world, *victim.entry)) {
    const bool can_be_saved = can_wait_for(world, next, offer, Seconds{});
    const bool must = own != Tier::kUrgent || (can_be_saved && !can_wait_for(world, next, offer, left));
    const bool worth_loss = own != Tier::kUrgent && world.deadlines.forecast().at_risk[side] &&
                            can_be_saved && left > kPatience && victim.unsaved_work(world.now()) > kPatience;
    if (must && (victim.just_checkpointed(world.now()) || worth_loss ||
                 is_worth_less(world, victim, next, offer, left) || parks_for(world, victim, next, offer)))
      return next.task.name + " could miss its deadline";
  }
  if (!victim.just_checkpointed(world.now()) || theirs == Tier::kUrgent || own == Tier::kUrgent)
    return std::nullopt;
  const std::string& name = next.queue->project->facts.name;
  if (theirs < own) return fmt::format("{} has work again, and this is a backup project", name);
  if (theirs == own && slice_is_up(world, victim, next, left))
    return fmt::format("it is the turn of {}", name);
  return std::nullopt;
}

struct Successor {
  const Entry* entry = nullptr;
  const Offer* offer = nullptr;
};

/// The best among the tasks that could take the victim's place.
Successor best_successor(const World& world, const Reservations& reserved, const Process& victim) {
  const Side side = victim.side();
  const Card* card = side == kGpuSide ? world.bookings.card(victim.place()) : nullptr;
  const Entry* holder = card != nullptr ? reserved.holder(card) : nullptr;
  if (const Process* parked = holder != nullptr ? world.bookings.find(holder->task.id) : nullptr) {
    if (parked->phase != Phase::kParked || has_share_free(*card, parked->tenancy())) return {};
    return {holder, world.catalog.offer(parked->version, card->id())};
  }
  Successor best;
  for (const Queue* queue : waiting_queues(world, side)) {
    if (best.entry != nullptr && rank_of(world, *best.entry, side) < rank_of(world, queue->head(), side))
      continue;
    if (const Offer* offer = successor_offer(world, reserved, *queue, victim)) best = {&queue->head(), offer};
  }
  return best;
}

/// The best task, waiting or halted, that could have a CPU task's place while that one stays in memory.
Successor successor_in_memory(const World& world, const Reservations& reserved, const Process& victim) {
  const Room room{world, reserved};
  const Leaving gone = [&](const Process& other) { return &other == &victim; };
  const double cpus =
      cpus_for_cpu_work(world) - world.bookings.cpus_in_cpu_work() + counted_cpus(victim.cpus);
  Successor best;
  const auto consider = [&](const Entry& entry) {
    const Offer* offer = entry.queue->on_cpus;
    if (offer == nullptr || counted_cpus(offer->fit.usage.cpus) > cpus + kSlack ||
        room.barrier(entry, *offer, gone))
      return;
    if (entry.waiting && (room.lack_of_host_memory(entry, *offer) || room.lack_of_process(nullptr))) return;
    if (best.entry == nullptr || rank_of(world, entry, kCpuSide) < rank_of(world, *best.entry, kCpuSide))
      best = {&entry, offer};
  };
  for (const Queue* queue : waiting_queues(world, kCpuSide)) consider(queue->head());
  for (const auto& [id, process] : world.bookings.processes()) {
    if (waits_for_cpus(process)) consider(*process.entry);
  }
  return best;
}

/// For `leave_apps_in_memory`. False if no task with a better claim fits beside the victim.
bool swap_in_memory(World& world, Reservations& reserved, const Process& victim) {
  const auto [next, offer] = successor_in_memory(world, reserved, victim);
  auto reason = offer != nullptr ? better_claim(world, victim, *next, *offer) : std::nullopt;
  if (!reason) return false;
  suspend(world, victim, std::move(*reason));
  reserved.free_cpus();
  next->waiting ? start(world, *next, std::array{offer}, false)
                : resume(world, *world.bookings.find(next->task.id));
  return true;
}

void preempt_side(World& world, Reservations& reserved, Side side) {
  const DeadlineForecast& forecast = world.deadlines.forecast();
  std::vector<const Process*> victims;
  for (const auto& [id, process] : world.bookings.processes()) {
    if (process.side() != side || !process.computes) continue;
    // Its place may be all that is needed.
    if (process.phase == Phase::kStopping || process.in_transit()) return;
    if (process.just_checkpointed(world.now()) || forecast.at_risk[side] ||
        (forecast.urgent_until[side] && would_park(world, process))) {
      victims.push_back(&process);
    }
  }
  for (const Process* victim : victims) {
    if (side == kCpuSide && world.rules.leave_in_memory == true && swap_in_memory(world, reserved, *victim))
      return;
    const auto [next, offer] = best_successor(world, reserved, *victim);
    if (offer == nullptr) continue;
    auto reason = better_claim(world, *victim, *next, *offer);
    if (!reason) continue;
    if (parks_for(world, *victim, *next, *offer))
      return park(world, *victim, std::move(*reason),
                  next->waiting ? memory_needed(world, *next, *offer) : Bytes{});
    if (victim->just_checkpointed(world.now())) return stop(world, *victim, std::move(*reason));
    give_way(world, *victim, std::move(*reason));
    if (victim->phase == Phase::kSuspended) {
      reserved.free_cpus();
      place_on_cpus(world, reserved);
    }
    return;
  }
}

}  // namespace

void shed_cpu_work(World& world) {
  const double allowed = cpus_for_cpu_work(world);
  if (world.bookings.cpus_in_cpu_work() <= allowed + kSlack) return;
  std::vector<const Process*> running;
  double in_use = 0;
  for (const auto& [id, process] : world.bookings.processes()) {
    if (process.phase != Phase::kRunning || !process.cards.empty() || counted_cpus(process.cpus) == 0)
      continue;
    running.push_back(&process);
    in_use += process.cpus;
  }
  std::ranges::sort(running, {}, [&](const Process* one) { return rank_of(world, *one->entry, kCpuSide); });
  for (; !running.empty() && in_use > allowed + kSlack; running.pop_back()) {
    const Process& last = *running.back();
    const bool urgent = tier_of(world, *last.entry, kCpuSide) == Tier::kUrgent;
    if (running.size() == 1 && (allowed >= 1 || urgent)) break;
    in_use -= last.cpus;
    give_way(world, last,
             allowed < cpus_left_by_cards(world) ? "its CPU is needed by a task that has released its card"
                                                 : "its CPU is needed to keep a card busy");
  }
}

void preempt(World& world, Reservations& reserved) {
  for (const Side side : {kGpuSide, kCpuSide}) preempt_side(world, reserved, side);
}

}  // namespace stoker::sched::policy
