// When a running task must give way. It does so just after a checkpoint, so that no work is lost.
#include <algorithm>

#include "sched/policy/estimate.h"
#include "sched/policy/offers.h"
#include "sched/policy/process.h"
#include "sched/policy/room.h"
#include "sched/policy/shares.h"
#include "sched/policy/stages.h"

namespace stoker::sched::policy {
namespace {

/// How long a checkpoint is worth waiting for when a deadline is at stake.
constexpr Seconds kPatience{600};
/// What obeying a new rule at once may cost.
constexpr Seconds kSmallLoss{120};

bool just_checkpointed(const World& world, const Process& process) {
  return process.checkpoint_at && world.now() - *process.checkpoint_at <= Seconds{2};
}

Seconds unsaved_work(const World& world, const Process& process) {
  return process.run_time(world.now()) - process.entry->task.checkpoint.run_time;
}

std::optional<Reason> must_stop_now(const World& world, const Process& process) {
  const Project& project = process.entry->lane->project->facts;
  const bool spared =
      process.draining && process.phase == Phase::kRunning && !just_checkpointed(world, process);
  if (project.suspended && !spared) return Reason{Cause::kProjectSuspended, project.name};
  if (process.entry->task.hold == Hold::kSuspendedByUser && !spared) return Reason{Cause::kTaskSuspended};
  for (const DeviceId id : process.cards) {
    const Card* card = world.card(id);
    if (card == nullptr) return Reason{Cause::kNoCard, "its card"};
    if (process.phase == Phase::kStandby && process.entry->lane->on(card) == nullptr) {
      return why_no_offer(world, *process.entry->lane, card).value_or(Reason{Cause::kNoVersion});
    }
  }
  return std::nullopt;
}

/// A rule that has come in since the task started.
std::optional<Reason> broken_rule(const World& world, const Process& process) {
  const auto version = world.versions.find(process.version);
  if (version == world.versions.end()) return std::nullopt;
  const Leaving itself = [&](const Process& other) {
    return &other == &process || other.phase == Phase::kStopping;
  };
  for (const Offer& offer : version->second.offers) {
    if (offer.card != nullptr && std::ranges::count(process.cards, offer.place()) == 0) continue;
    auto reason = offer.refusal ? offer.refusal : barrier(world, *process.entry, offer, itself);
    if (reason && reason->where) return reason;
  }
  return std::nullopt;
}

/// The offer by which the lane's head would take the victim's place.
const Offer* successor_offer(const World& world, const Lane& lane, const Process& victim) {
  const Card* card = victim.cards.empty() ? nullptr : world.card(victim.place());
  const Offer* offer = lane.on(card);
  const Leaving gone = [&](const Process& other) { return &other == &victim; };
  if (offer == nullptr || barrier(world, lane.head(), *offer, gone)) return nullptr;
  if (card == nullptr) return world.cpus_held_for == &lane.head() ? offer : nullptr;
  if (card->held_for != nullptr) return card->held_for == &lane.head() ? offer : nullptr;
  const auto lack = lack_of_host_memory(world, lane.head(), *offer);
  if (lack && std::get<Bytes>(lack->need) > std::get<Bytes>(lack->have) + victim.memory) return nullptr;
  return offer->cards() == 1 && share_in_use(*card, gone) + offer->share() <= 1 + kSlack ? offer : nullptr;
}

bool can_wait_for(const World& world, const Entry& entry, const Offer& offer, Seconds wait) {
  return world.now() + with_margin(wait + duration(world, entry, offer).value_or(Seconds{})) <=
         entry.deadline();
}

bool slice_is_up(const World& world, const Process& victim, const Entry& next, Seconds left) {
  const ProjectState& own = *victim.entry->lane->project;
  const Seconds slice = world.rules.time_slice;
  const Side side = victim.side();
  return next.lane->project != &own && world.now() - victim.since >= slice && left > slice / 4 &&
         world.now() + 2 * (left + slice) < victim.entry->deadline() &&
         standing(world, *next.lane->project, side) <
             standing(world, own, side, -victim.rate * slice.count());
}

std::optional<std::string> better_claim(const World& world, const Process& victim, const Entry& next,
                                        const Offer& offer) {
  const Side side = victim.side();
  const Tier own = tier_of(world, *victim.entry, side);
  const Tier theirs = tier_of(world, next, side);
  const Seconds left = time_left(world, victim).value_or(2 * world.rules.time_slice);
  if (theirs == Tier::kUrgent && next.deadline() < victim.entry->deadline()) {
    const bool can_be_saved = can_wait_for(world, next, offer, Seconds{});
    const bool must = own != Tier::kUrgent || (can_be_saved && !can_wait_for(world, next, offer, left));
    const bool worth_loss = own != Tier::kUrgent && world.outlook.at_risk[side] && can_be_saved &&
                            left > kPatience && unsaved_work(world, victim) > kPatience;
    if (must && (just_checkpointed(world, victim) || worth_loss))
      return next.task.name + " could miss its deadline";
  }
  if (!just_checkpointed(world, victim) || theirs == Tier::kUrgent || own == Tier::kUrgent)
    return std::nullopt;
  const std::string& name = next.lane->project->facts.name;
  if (theirs < own) return fmt::format("{} has work again, and this is a backup project", name);
  if (theirs == own && slice_is_up(world, victim, next, left))
    return fmt::format("it is the turn of {}", name);
  return std::nullopt;
}

/// A CPU task that would lose work is halted in memory. A GPU task would keep its video memory.
void give_way(World& world, Process& victim, std::string reason) {
  if (victim.cards.empty() && !just_checkpointed(world, victim)) {
    suspend(world, victim, std::move(reason));
  } else {
    stop(world, victim, std::move(reason));
  }
}

/// CPU tasks give way first, since they can be halted without loss.
void enforce_rules(World& world) {
  world.rules_unchecked = false;
  for (const Side side : {kCpuSide, kGpuSide}) {
    for (auto& [id, process] : world.processes) {
      if (process.phase != Phase::kRunning || process.side() != side) continue;
      const auto reason = broken_rule(world, process);
      if (!reason) continue;
      if (side == kCpuSide && reason->cause == Cause::kLimit) {
        give_way(world, process, to_string(*reason));
      } else if (just_checkpointed(world, process) || unsaved_work(world, process) <= kSmallLoss) {
        stop(world, process, to_string(*reason));
      } else {
        world.rules_unchecked = true;
      }
    }
  }
}

void preempt_side(World& world, Side side) {
  std::vector<Process*> victims;
  for (auto& [id, process] : world.processes) {
    if (process.side() != side || !process.computes) continue;
    if (process.phase == Phase::kStopping) return;  // Its place may be all that is needed.
    if (just_checkpointed(world, process) || world.outlook.at_risk[side]) victims.push_back(&process);
  }
  for (Process* victim : victims) {
    const Offer* taken = nullptr;
    const Lane* next = nullptr;
    for (const Lane* lane : waiting_lanes(world, side)) {
      if (next != nullptr && rank_of(world, next->head(), side) < rank_of(world, lane->head(), side))
        continue;
      if (const Offer* offer = successor_offer(world, *lane, *victim))
        std::tie(next, taken) = std::pair{lane, offer};
    }
    if (next == nullptr) continue;
    if (auto reason = better_claim(world, *victim, next->head(), *taken)) {
      give_way(world, *victim, std::move(*reason));
      if (victim->phase == Phase::kSuspended) {
        world.cpus_held_for = nullptr;
        place_on_cpus(world);
      }
      return;
    }
  }
}

}  // namespace

void evict(World& world) {
  for (auto& [id, process] : world.processes) {
    if (process.phase == Phase::kStopping || process.phase == Phase::kReleased) continue;
    if (const auto reason = must_stop_now(world, process)) stop(world, process, to_string(*reason));
  }
  if (world.rules_unchecked) enforce_rules(world);
}

void shed_cpu_work(World& world) {
  const double allowed = cpus_for_cpu_work(world);
  if (cpus_in_cpu_work(world) <= allowed + kSlack) return;
  std::vector<Process*> running;
  double in_use = 0;
  for (auto& [id, process] : world.processes) {
    if (process.phase != Phase::kRunning || !process.cards.empty() || counted_cpus(process.cpus) == 0)
      continue;
    running.push_back(&process);
    in_use += process.cpus;
  }
  std::ranges::sort(running, {}, [&](const Process* one) { return rank_of(world, *one->entry, kCpuSide); });
  for (; !running.empty() && in_use > allowed + kSlack; running.pop_back()) {
    Process& last = *running.back();
    const bool urgent = tier_of(world, *last.entry, kCpuSide) == Tier::kUrgent;
    if (running.size() == 1 && (allowed >= 1 || urgent)) break;
    in_use -= last.cpus;
    give_way(world, last, "its CPU is needed to keep a card busy");
  }
}

void preempt(World& world) {
  for (const Side side : {kGpuSide, kCpuSide}) preempt_side(world, side);
}

}  // namespace stoker::sched::policy
