// Placement. Queues take turns by rank, and each picks the card that suits it best.
#include <tuple>

#include "sched/policy/claims.h"
#include "sched/policy/estimate.h"
#include "sched/policy/main_memory.h"
#include "sched/policy/orders.h"
#include "sched/policy/rank.h"
#include "sched/policy/readings.h"
#include "sched/policy/room.h"
#include "sched/policy/stages.h"
#include "sched/policy/video_need.h"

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

/// How many waiting queues have fewer cards to choose from than this one, and this card among them.
int wanted_by_others(const World& world, const Queue& queue, const Card& card) {
  int queues = 0;
  for (const auto& [key, other] : world.queues.all()) {
    const bool waiting = !other.ready.empty() || other.downloading > 0;
    if (waiting && other.on_cards.size() < queue.on_cards.size() && other.on(&card) != nullptr) ++queues;
  }
  return queues;
}

/// A card that was in use a moment ago is not kept waiting for a reading.
bool waits_for_reading(World& world, const Offer& offer) {
  const Card& card = *offer.card;
  return needs_reading(world, offer) && world.video_memory.await_reading(card, world.plan) &&
         card.residents.empty() && world.now() - card.used_at > Seconds{10};
}

/// Whether its card has to empty of tasks that share it in another way.
bool shared_by_others(const Offer& offer) {
  return std::ranges::any_of(offer.card->residents, [&](const Process* one) {
    return one->computes && one->share() < 1 && !conflict_free(one->tenancy(), offer.tenancy());
  });
}

/// Whether the end of one task that is there now would make room by itself.
bool one_end_suffices(const World& world, const Offer& offer) {
  if (shared_by_others(offer)) return false;
  const Bytes need = video_memory_needed(world, offer.version->facts.id, offer.fit.usage);
  return offer.cards() == 1 && std::ranges::any_of(offer.card->residents, [&](const Process* resident) {
           return resident->share() >= offer.share() - kSlack &&
                  video_memory_needed(world, resident->version, resident->usage) >= need;
         });
}

Seconds time_to_clear(const World& world, const Card& card) {
  Seconds longest{};
  for (const Process* resident : card.residents) {
    longest = std::max(longest, time_left(world, *resident).value_or(world.rules.time_slice));
  }
  return longest;
}

class CardPlacement {
 public:
  CardPlacement(World& world, Reservations& reserved)
      : world_(world), reserved_(reserved), room_(world, reserved) {}

  void run() {
    find_debt();
    in_turn(world_, kGpuSide, [this](const Queue& queue) { return take_turn(queue); });
    const Bytes kept = debt_ > Bytes{} ? gathered_before_debt_ : gathered_ + gathered_from_cpu_tasks_;
    reserved_.keep_memory_from(kCpuSide, kept);
    reserved_.keep_memory_from(kGpuSide, kept + debt_);
  }

 private:
  void find_debt() {
    for (const Queue* queue : waiting_queues(world_, kCpuSide)) {
      if (!neglected(world_, *queue) || queue->project->share[kCpuSide] <= 0) continue;
      if (room_.barrier(queue->head(), *queue->on_cpus)) continue;
      const auto lack = room_.lack(queue->head(), *queue->on_cpus);
      const Bytes need = memory_needed(world_, queue->head(), *queue->on_cpus);
      if (need == Bytes{} || (lack && lack->cause != Cause::kHostMemory)) continue;
      debt_ = std::max(debt_, need);
      debt_since_ = std::min(debt_since_, *queue->waiting_since);
    }
  }

  bool take_turn(const Queue& queue) {
    // The longer wait goes first, or CPU tasks would take back all that is gathered. A queue behind one that
    // yields to the debt yields too, or the three would wait for each other.
    const bool before_debt =
        neglected(world_, queue) && *queue.waiting_since < debt_since_ && gathered_ == gathered_before_debt_;
    const Bytes owed = before_debt ? Bytes{} : debt_;
    reserved_.keep_memory_from(kGpuSide, gathered_ + owed);
    if (try_start(queue.head()) || try_later_task(queue)) return true;
    const Entry& entry = queue.head();
    if (const Offer* offer = short_of_memory_on(entry)) {
      const bool urgent = tier_of(world_, entry, kGpuSide) == Tier::kUrgent;
      // Memory is gathered only while the task has a card, so the first in line must not lose that meanwhile.
      if ((urgent || neglected(world_, queue)) && gathered_ == Bytes{} && offer->cards() == 1) {
        reserved_.hold_card(*offer->card, entry);
      }
      (urgent || overdue(world_, queue) ? gathered_ : gathered_from_cpu_tasks_) +=
          memory_needed(world_, entry, *offer);
      if (before_debt) gathered_before_debt_ = gathered_;
    }
    if (tier_of(world_, entry, kGpuSide) == Tier::kUrgent) hold_shared_cards(entry);
    if (!reserved_.holds_card_for(entry)) hold_cards(entry);
    return false;
  }

  bool try_start(const Entry& entry) {
    Offers open;
    bool measuring = false;
    for (const Offer* offer : entry.queue->on_cards) {
      if (!has_share_free(*offer->card, offer->tenancy())) continue;
      const auto reason = room_.obstacle(entry, *offer);
      if (reason && (reason->cause == Cause::kVideoMemoryTaken ||
                     (reason->cause == Cause::kVideoMemory && !offer->tuned)))
        world_.video_memory.await_reading(*offer->card, world_.plan);
      if (reason || !world_.owners.may_use(*offer->card)) continue;
      measuring =
          waits_for_reading(world_, *offer) || awaits_load(world_, *entry.queue, *offer->card) || measuring;
      open.push_back(offer);
    }
    if (open.empty()) return false;
    sort_offers(open, [&](const Offer& offer) {
      const Card& card = *offer.card;
      return std::tuple{entry.queue->is_guest(offer), share_in_use(card),
                        load_for(world_, *entry.queue, card), wanted_by_others(world_, *entry.queue, card),
                        -offer.fit.flops};
    });
    const Offers team = choose_team(open);
    if (team.empty()) return false;
    if (measuring) {
      for (const Offer* offer : team) reserved_.hold_card(*offer->card, entry);
      return false;
    }
    start(world_, entry, team, false);
    return true;
  }

  /// Where the head is due too soon for a free card, a later task may not be.
  bool try_later_task(const Queue& queue) {
    if (!queue.head().task.deadline) return false;
    for (const Offer* offer : queue.on_cards) {
      if (!has_share_free(*offer->card, offer->tenancy())) continue;
      const auto reason = room_.barrier(queue.head(), *offer);
      if (!reason || reason->cause != Cause::kTooSlow) continue;
      auto later =
          queue.ready.lower_bound({world_.clock.date() + with_margin(std::get<Seconds>(reason->need))});
      for (int tries = 0; later != queue.ready.end() && tries < 8; ++later, ++tries) {
        if (try_start(*later->entry)) return true;
      }
    }
    return false;
  }

  /// The forecast counts on every card for urgent tasks, but one that tuned tasks share never empties by
  /// itself.
  void hold_shared_cards(const Entry& entry) {
    std::size_t wanted = entry.queue->ready.size();
    for (const Offer* offer : entry.queue->on_cards) {
      if (wanted == 0 || offer->cards() > 1 || !shared_by_others(*offer)) continue;
      if (reserved_.holder(offer->card) != nullptr || room_.barrier(entry, *offer)) continue;
      reserved_.hold_card(*offer->card, entry);
      --wanted;
    }
  }

  /// Smaller tasks would otherwise take each bit of room as it comes free, for ever.
  void hold_cards(const Entry& entry) {
    Offers able;
    for (const Offer* offer : entry.queue->on_cards) {
      if (one_end_suffices(world_, *offer) && !room_.barrier(entry, *offer)) return;
      const bool gains = offer->cards() > 1 || !offer->card->residents.empty();
      if (gains && reserved_.holder(offer->card) == nullptr && !room_.barrier(entry, *offer))
        able.push_back(offer);
    }
    sort_offers(able, [&](const Offer& offer) { return time_to_clear(world_, *offer.card); });
    for (const Offer* offer : choose_team(able)) reserved_.hold_card(*offer->card, entry);
  }

  /// A card on which the task lacks nothing but main memory.
  [[nodiscard]] const Offer* short_of_memory_on(const Entry& entry) const {
    for (const Offer* offer : entry.queue->on_cards) {
      if (!has_share_free(*offer->card, offer->tenancy()) || room_.barrier(entry, *offer)) continue;
      const auto lack = room_.lack(entry, *offer);
      if (lack && lack->cause == Cause::kHostMemory) return offer;
    }
    return nullptr;
  }

  World& world_;
  Reservations& reserved_;
  Room room_;
  Bytes debt_;  ///< The main memory that GPU tasks must leave for a CPU task that has long gone without.
  Instant debt_since_ = Instant::max();
  Bytes gathered_;  ///< For GPU tasks that wait for it, from all that come after them.
  Bytes gathered_before_debt_;
  Bytes gathered_from_cpu_tasks_;
};

void resume_suspended(World& world, Reservations& reserved) {
  for (const auto& [id, process] : world.bookings.processes()) {
    if (!waits_for_cpus(process)) continue;
    const Offer* offer = process.entry->queue->on_cpus;
    if (offer == nullptr || Room{world, reserved}.barrier(*process.entry, *offer)) continue;
    if (has_cpus_free(world, process.cpus, tier_of(world, *process.entry, kCpuSide) == Tier::kUrgent)) {
      resume(world, process);
    } else if (reserved.holder(nullptr) == nullptr) {
      reserved.hold_cpus(*process.entry);
    }
  }
}

Bytes memory_in_cpu_tasks(const World& world) {
  Bytes memory;
  for (const auto& [id, process] : world.bookings.processes()) {
    if (process.cards.empty() && process.phase != Phase::kSuspended) memory += process.memory;
  }
  return memory;
}

bool take_cpu_turn(World& world, Reservations& reserved, const Queue& queue) {
  const Room room{world, reserved};
  const Entry& entry = queue.head();
  if (room.barrier(entry, *queue.on_cpus)) return false;
  const auto lack = room.lack(entry, *queue.on_cpus);
  if (!lack) {
    start(world, entry, std::array{queue.on_cpus}, false);
    return true;
  }
  if (lack->cause == Cause::kCpus) reserved.hold_cpus(entry);
  const bool pressing = overdue(world, queue) || tier_of(world, entry, kCpuSide) == Tier::kUrgent;
  if (lack->cause == Cause::kHostMemory && pressing && reserved.holder(nullptr) == nullptr &&
      (neglected(world, queue) ||
       std::get<Bytes>(lack->have) + memory_in_cpu_tasks(world) >= std::get<Bytes>(lack->need))) {
    reserved.hold_cpus(entry);
  }
  return false;
}

}  // namespace

Reservations reserve_limits(const World& world) {
  Reservations reserved;
  if (world.rules.limits.empty()) return reserved;
  std::set<const Limit*> owed;
  const auto claim = [&](const Entry& entry) {
    const Queue& queue = *entry.queue;
    const bool pressing = tier_of(world, entry, kCpuSide) == Tier::kUrgent || neglected(world, queue);
    if (!pressing || queue.on_cpus == nullptr || !queue.on_cards.empty()) return;
    owed.insert(queue.on_cpus->limits.begin(), queue.on_cpus->limits.end());
  };
  for (const Queue* queue : waiting_queues(world, kCpuSide)) claim(queue->head());
  for (const auto& [id, process] : world.bookings.processes()) {
    if (process.phase == Phase::kSuspended && !process.entry->suspended()) claim(*process.entry);
  }
  for (const auto& [id, process] : world.bookings.processes()) {
    if (!process.computes || !process.cards.empty()) continue;
    for (const Limit* limit : process.limits) owed.erase(limit);
  }
  reserved.keep_places_under(std::move(owed));
  return reserved;
}

void place_on_cards(World& world, Reservations& reserved) { CardPlacement{world, reserved}.run(); }

void place_on_cpus(World& world, Reservations& reserved) {
  bool resumed = false;
  in_turn(world, kCpuSide, [&](const Queue& queue) {
    if (tier_of(world, queue.head(), kCpuSide) != Tier::kUrgent && !std::exchange(resumed, true)) {
      resume_suspended(world, reserved);
    }
    return take_cpu_turn(world, reserved, queue);
  });
  if (!resumed) resume_suspended(world, reserved);
}

}  // namespace stoker::sched::policy
