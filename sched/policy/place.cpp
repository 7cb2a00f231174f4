// Placement. Lanes take turns by rank, and each picks the card that suits it best.
#include <algorithm>
#include <tuple>

#include "sched/policy/estimate.h"
#include "sched/policy/offers.h"
#include "sched/policy/process.h"
#include "sched/policy/room.h"
#include "sched/policy/shares.h"
#include "sched/policy/stages.h"

namespace stoker::sched::policy {
namespace {

using Offers = std::vector<const Offer*>;

template <class Key>
void sort_offers(Offers& offers, const Key& key) {
  if (offers.size() < 2) return;
  std::vector<std::pair<decltype(key(*offers[0])), const Offer*>> keyed;
  for (const Offer* offer : offers) keyed.emplace_back(key(*offer), offer);
  std::ranges::stable_sort(keyed, [](const auto& a, const auto& b) { return a.first < b.first; });
  std::ranges::transform(keyed, offers.begin(), [](const auto& one) { return one.second; });
}

/// How many waiting lanes have fewer cards to choose from than this one, and this card among them.
int wanted_by_others(const World& world, const Lane& lane, const Card& card) {
  int lanes = 0;
  for (const auto& [key, other] : world.lanes) {
    const bool waiting = !other.ready.empty() || other.downloading > 0;
    if (waiting && other.on_cards.size() < lane.on_cards.size() && other.on(&card) != nullptr) ++lanes;
  }
  return lanes;
}

/// A card that was in use a moment ago is not kept waiting for a reading.
bool waits_for_reading(World& world, const Offer& offer) {
  Card& card = *offer.card;
  return needs_reading(offer) && await_reading(world, card) && card.residents.empty() &&
         world.now() - card.used_at > Seconds{10};
}

bool try_start(World& world, Entry& entry) {
  Offers open;
  bool measuring = false;
  for (const Offer* offer : entry.lane->on_cards) {
    if (share_in_use(*offer->card) + offer->share() > 1 + kSlack) continue;
    const auto reason = obstacle(world, entry, *offer);
    if (reason && reason->cause == Cause::kVideoMemoryTaken) await_reading(world, *offer->card);
    if (reason) continue;
    measuring = waits_for_reading(world, *offer) || measuring;
    open.push_back(offer);
  }
  sort_offers(open, [&](const Offer& offer) {
    const Card& card = *offer.card;
    return std::tuple{share_in_use(card), wanted_by_others(world, *entry.lane, card), -offer.fit.flops};
  });
  const Offers team = choose_team(open);
  if (team.empty()) return false;
  if (measuring) {
    for (const Offer* offer : team) offer->card->held_for = &entry;
    return false;
  }
  start(world, entry, team, false);
  return true;
}

/// Where the head is due too soon for a free card, a later task may not be.
bool try_later_task(World& world, const Lane& lane) {
  for (const Offer* offer : lane.on_cards) {
    if (share_in_use(*offer->card) + offer->share() > 1 + kSlack) continue;
    const auto reason = barrier(world, lane.head(), *offer);
    if (!reason || reason->cause != Cause::kTooSlow) continue;
    auto later = lane.ready.lower_bound({world.now() + with_margin(std::get<Seconds>(reason->need))});
    for (int tries = 0; later != lane.ready.end() && tries < 8; ++later, ++tries) {
      if (try_start(world, *later->entry)) return true;
    }
  }
  return false;
}

/// Whether the end of one task that is there now would make room by itself.
bool one_end_suffices(const Offer& offer) {
  return offer.cards() == 1 && std::ranges::any_of(offer.card->residents, [&](const Process* resident) {
           return resident->share() >= offer.share() - kSlack &&
                  resident->usage.gpu_ram >= offer.fit.usage.gpu_ram;
         });
}

Seconds time_to_clear(const World& world, const Card& card) {
  Seconds longest{};
  for (const Process* resident : card.residents) {
    longest = std::max(longest, time_left(world, *resident).value_or(world.rules.time_slice));
  }
  return longest;
}

/// Smaller tasks would otherwise take each bit of room as it comes free, for ever.
void hold_cards(World& world, const Entry& entry) {
  Offers able;
  for (const Offer* offer : entry.lane->on_cards) {
    if (one_end_suffices(*offer) && !barrier(world, entry, *offer)) return;
    const bool gains = offer->cards() > 1 || !offer->card->residents.empty();
    if (gains && offer->card->held_for == nullptr && !barrier(world, entry, *offer)) able.push_back(offer);
  }
  sort_offers(able, [&](const Offer& offer) { return time_to_clear(world, *offer.card); });
  for (const Offer* offer : choose_team(able)) offer->card->held_for = &entry;
}

Bytes memory_needed(const Entry& entry, const Offer& offer) {
  return std::max(entry.task.memory, offer.fit.memory);
}

/// A card on which the task lacks nothing but main memory.
const Offer* short_of_memory_on(const World& world, const Entry& entry) {
  for (const Offer* offer : entry.lane->on_cards) {
    if (barrier(world, entry, *offer)) continue;
    const auto lack = lack_of_room(world, entry, *offer);
    if (lack && lack->cause == Cause::kHostMemory) return offer;
  }
  return nullptr;
}

void resume_suspended(World& world) {
  for (auto& [id, process] : world.processes) {
    if (process.phase != Phase::kSuspended || !process.cards.empty()) continue;
    const double in_use = cpus_in_cpu_work(world);
    const double allowed = cpus_for_cpu_work(world);
    const bool urgent = tier_of(world, *process.entry, kCpuSide) == Tier::kUrgent;
    const Offer* offer = process.entry->lane->on_cpus;
    if (offer == nullptr || barrier(world, *process.entry, *offer)) continue;
    if (in_use + process.cpus <= allowed + kSlack || (in_use == 0 && (allowed >= 1 || urgent))) {
      resume(world, process);
    } else if (world.cpus_held_for == nullptr) {
      world.cpus_held_for = process.entry;
    }
  }
}

Bytes memory_in_cpu_tasks(const World& world) {
  Bytes memory;
  for (const auto& [id, process] : world.processes) {
    if (process.cards.empty() && process.phase != Phase::kSuspended) memory += process.memory;
  }
  return memory;
}

bool take_cpu_turn(World& world, Lane& lane) {
  Entry& entry = lane.head();
  if (barrier(world, entry, *lane.on_cpus)) return false;
  const auto lack = lack_of_room(world, entry, *lane.on_cpus);
  if (!lack) {
    start(world, entry, std::array{lane.on_cpus}, false);
    return true;
  }
  if (lack->cause == Cause::kCpus) world.cpus_held_for = &entry;
  const bool pressing = overdue(world, lane) || tier_of(world, entry, kCpuSide) == Tier::kUrgent;
  if (lack->cause == Cause::kHostMemory && pressing && world.cpus_held_for == nullptr &&
      (neglected(world, lane) ||
       std::get<Bytes>(lack->have) + memory_in_cpu_tasks(world) >= std::get<Bytes>(lack->need))) {
    world.cpus_held_for = &entry;
  }
  return false;
}

/// The main memory that GPU tasks must leave for a CPU task that has long gone without.
struct MemoryDebt {
  Bytes memory;
  Time since = kNever;
};

MemoryDebt memory_owed_to_cpu_work(World& world) {
  MemoryDebt debt;
  for (const Lane* lane : waiting_lanes(world, kCpuSide)) {
    if (!neglected(world, *lane) || lane->project->share[kCpuSide] <= 0) continue;
    if (barrier(world, lane->head(), *lane->on_cpus)) continue;
    const auto lack = lack_of_room(world, lane->head(), *lane->on_cpus);
    const Bytes need = memory_needed(lane->head(), *lane->on_cpus);
    if (need == Bytes{} || (lack && lack->cause != Cause::kHostMemory)) continue;
    debt = {std::max(debt.memory, need), std::min(debt.since, *lane->waiting_since)};
  }
  return debt;
}

}  // namespace

void share_limits(World& world) {
  if (world.rules.limits.empty()) return;
  const auto claim = [&](const Entry& entry) {
    const Lane& lane = *entry.lane;
    const bool pressing = tier_of(world, entry, kCpuSide) == Tier::kUrgent || neglected(world, lane);
    if (!pressing || lane.on_cpus == nullptr || !lane.on_cards.empty()) return;
    world.limits_owed.insert(lane.on_cpus->limits.begin(), lane.on_cpus->limits.end());
  };
  for (const Lane* lane : waiting_lanes(world, kCpuSide)) claim(lane->head());
  for (const auto& [id, process] : world.processes) {
    if (process.phase == Phase::kSuspended) claim(*process.entry);
  }
  for (const auto& [id, process] : world.processes) {
    if (!process.computes || !process.cards.empty()) continue;
    for (const Limit* limit : process.limits) world.limits_owed.erase(limit);
  }
}

void place_on_cards(World& world) {
  world.memory_owed = {};
  const MemoryDebt debt = memory_owed_to_cpu_work(world);
  Bytes held_from_cpu_tasks;
  Bytes held_before_debt;
  in_turn(world, kGpuSide, [&](Lane& lane) {
    // The longer wait goes first, or CPU tasks would take back all that is gathered. A lane behind one that
    // yields to the debt yields too, or the three would wait for each other.
    const bool before_debt =
        neglected(world, lane) && *lane.waiting_since < debt.since && world.memory_held == held_before_debt;
    world.memory_owed = before_debt ? Bytes{} : debt.memory;
    if (try_start(world, lane.head()) || try_later_task(world, lane)) return true;
    const Entry& entry = lane.head();
    if (const Offer* offer = short_of_memory_on(world, entry)) {
      const bool urgent = tier_of(world, entry, kGpuSide) == Tier::kUrgent;
      // Memory is gathered only while the task has a card, so the first in line must not lose that meanwhile.
      if ((urgent || neglected(world, lane)) && world.memory_held == Bytes{} && offer->cards() == 1) {
        offer->card->held_for = &entry;
      }
      (urgent || overdue(world, lane) ? world.memory_held : held_from_cpu_tasks) +=
          memory_needed(entry, *offer);
      if (before_debt) held_before_debt = world.memory_held;
    }
    if (std::ranges::count(world.cards, &entry, &Card::held_for) == 0) hold_cards(world, entry);
    return false;
  });
  world.memory_owed = debt.memory;
  world.memory_held = debt.memory > Bytes{} ? held_before_debt : world.memory_held + held_from_cpu_tasks;
}

void place_on_cpus(World& world) {
  bool resumed = false;
  in_turn(world, kCpuSide, [&](Lane& lane) {
    if (tier_of(world, lane.head(), kCpuSide) != Tier::kUrgent && !std::exchange(resumed, true)) {
      resume_suspended(world);
    }
    return take_cpu_turn(world, lane);
  });
  if (!resumed) resume_suspended(world);
}

}  // namespace stoker::sched::policy
