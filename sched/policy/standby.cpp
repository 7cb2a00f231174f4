// Standby: the next task starts before its card is free, and waits at the gate with its context built.
#include <algorithm>
#include <cmath>

#include "sched/policy/estimate.h"
#include "sched/policy/orders.h"
#include "sched/policy/rank.h"
#include "sched/policy/readings.h"
#include "sched/policy/room.h"
#include "sched/policy/stages.h"

namespace stoker::sched::policy {
namespace {

constexpr Seconds kLeastLead{5};
constexpr Seconds kTypicalStartup{0.5};
constexpr double kDeepestStandby = 6;

Seconds startup_of(const World& world, VersionId version) {
  const Seconds learnt = world.statistics.of(version).startup;
  return learnt > Seconds{} ? learnt : kTypicalStartup;
}

Seconds lead_for(const World& world, VersionId version) {
  return std::max(kLeastLead, 2 * startup_of(world, version));
}

/// Where tasks are over sooner than one can start up, several must be on their way at once.
double depth_on(const World& world, const Offer& offer) {
  double depth = 1;
  if (world.statistics.of(offer.version->facts.id).process_stays) return depth;
  for (const Process* resident : offer.card->residents) {
    const auto run = shortest_run(world, *resident);
    if (run) depth = std::max(depth, std::ceil(1.5 * startup_of(world, offer.version->facts.id) / *run));
  }
  return std::min(depth, kDeepestStandby);
}

std::vector<const Process*> standbys_in_order(const World& world) {
  std::vector<const Process*> standbys;
  for (const auto& [id, process] : world.bookings.processes()) {
    if (process.phase == Phase::kStandby) standbys.push_back(&process);
  }
  std::ranges::sort(standbys, {}, [](const Process* one) {
    return std::tuple{!one->at_gate, one->spawned, one->entry->order};
  });
  return standbys;
}

/// Counts as gone the tasks that compute on `card`.
Leaving all_on(const Card& card) {
  return [&card](const Process& process) { return process.is_on(card.id()); };
}

/// Whether a waiting task could have the card next. With `above`, only one of a better tier counts.
bool wanted_by_queue(const World& world, const Room& room, const Card& card, std::optional<Tier> above = {}) {
  return std::ranges::any_of(waiting_queues(world, kGpuSide), [&](const Queue* queue) {
    const Offer* offer = queue->on(&card);
    return offer != nullptr && offer->cards() == 1 &&
           (!above || tier_of(world, queue->head(), kGpuSide) < *above) &&
           !room.barrier(queue->head(), *offer, all_on(card));
  });
}

bool outranked(const World& world, const Room& room, const Process& standby, const Card& card) {
  const Tier own = tier_of(world, *standby.entry, kGpuSide);
  const bool any_urgent = world.deadlines.forecast().urgent_until[kGpuSide].has_value();
  if (own == Tier::kUrgent || (own == Tier::kOrdinary && !any_urgent)) return false;
  return wanted_by_queue(world, room, card, own);
}

/// For a reason that could come up again at once, were the task to stand by a second time.
void revoke_for_good(World& world, const Process& standby, std::string reason) {
  world.queues.bar_from_standby(standby.id());
  stop(world, standby, std::move(reason));
}

void review_standby(World& world, const Room& room, const Process& standby) {
  bool free = true;
  for (const DeviceId id : standby.cards) {
    const Card& card = *world.bookings.card(id);
    if (outranked(world, room, standby, card))
      return revoke_for_good(world, standby, "a more pressing task is waiting");
    const Seconds far = std::max(Seconds{300}, 10 * lead_for(world, standby.version));
    const auto ends_soon = [&](const Process& holder) { return least_time_left(world, holder) < far; };
    if (!has_share_free(card, standby.tenancy(), ends_soon)) {
      return stop(world, standby, "its card will be busy for a long time yet");
    }
    free = free && has_share_free(card, standby.tenancy());
  }
  if (!free) return;
  for (const DeviceId id : standby.cards) {
    const Card& card = *world.bookings.card(id);
    const Offer& offer = *standby.entry->queue->on(&card);
    const auto reason = room.barrier(*standby.entry, offer);
    // It is to follow a task on this card that counts towards the same limit.
    if (reason && !room.barrier(*standby.entry, offer, all_on(card))) return;
    // It would only be started again, so it stays for as long as it keeps no other task off the card.
    if (reason && reason->cause == Cause::kCpuBacklog && !wanted_by_queue(world, room, card)) return;
    // Its own memory is in place, whatever other programs have taken since.
    if (reason && reason->cause != Cause::kVideoMemoryTaken)
      return revoke_for_good(world, standby, to_string(*reason));
  }
  promote(world, standby);
}

bool about_to_get_card(const World& world, const Process& standby) {
  return std::ranges::any_of(world.bookings.card(standby.place())->residents, [&](const Process* holder) {
    if (!holder->computes) return false;
    const auto left = time_left(world, *holder);
    return left && *left < startup_of(world, standby.version);
  });
}

/// At the end of a batch, the last tasks must not queue behind one card while another is idle.
void free_standbys_for_idle_cards(World& world, const Reservations& reserved) {
  const Room room{world, reserved};
  auto on_their_way = std::ranges::count_if(world.bookings.processes(), [](const auto& one) {
    return one.second.phase == Phase::kStopping && !one.second.computes && !one.second.cards.empty();
  });
  for (const Card& card : world.bookings.cards()) {
    if (share_in_use(card) > 0 || reserved.holder(&card) != nullptr) continue;
    auto standbys = standbys_in_order(world);
    std::ranges::reverse(standbys);
    for (const Process* standby : standbys) {
      const Offer* offer = standby->entry->queue->on(&card);
      if (offer == nullptr || offer->cards() > 1 || room.barrier(*standby->entry, *offer)) continue;
      const auto lack = room.lack(*standby->entry, *offer);
      if (lack && lack->cause != Cause::kHostMemory) continue;
      const Leaving itself = [standby](const Process& other) { return &other == standby; };
      if (room.lack_of_process(&card, itself)) continue;  // It could not be started again.
      if (about_to_get_card(world, *standby)) {
        world.plan.wake_at(world.now() + 2 * startup_of(world, standby->version));
        continue;
      }
      if (on_their_way-- <= 0)
        revoke_for_good(world, *standby, coproc::label(card.device) + " came free first");
      break;
    }
  }
}

bool can_stand_by(const World& world, const Entry& entry, const Offer& offer) {
  const VersionStatistics& known = world.statistics.of(offer.version->facts.id);
  return known.stands_by && known.no_standby_until <= world.now() && !entry.no_standby;
}

/// Whether the card will soon have room for this task, beyond those that stand by for it already.
bool comes_free(World& world, const Room& room, const Entry& entry, const Offer& offer) {
  const Card& card = *offer.card;
  const Seconds lead = lead_for(world, offer.version->facts.id);
  const bool eager = can_stand_by(world, entry, offer);
  const Leaving ending = [&](const Process& holder) {
    if (!holder.is_on(card.id())) return false;
    const Seconds left = least_time_left(world, holder);
    if (left > lead && eager) world.plan.wake_at(world.now() + left - 0.9 * lead);
    return left <= lead;
  };
  const double share = 1 - share_in_use(card, ending);
  double promised = offer.share();
  for (const Process* resident : card.residents) {
    if (resident->phase == Phase::kStandby) promised += resident->share();
  }
  const bool gains = offer.cards() > 1 || share > 1 - share_in_use(card) + kSlack;
  if (!gains || !has_share_free(card, offer.tenancy(), ending) ||
      promised > share * depth_on(world, offer) + kSlack)
    return false;
  if (eager && needs_reading(world, offer)) world.video_memory.await_reading(card, world.plan);
  return !room.barrier(entry, offer, ending);
}

bool take_standby_turn(World& world, const Reservations& reserved, const Queue& queue,
                       std::set<const Card*>& spoken_for) {
  const Room room{world, reserved};
  const Entry& entry = queue.head();
  std::vector<const Offer*> soon;
  std::vector<const Offer*> open;
  for (const Offer* offer : queue.on_cards) {
    const Card& card = *offer->card;
    if (spoken_for.contains(&card) || reserved.rival(&card, entry) != nullptr) continue;
    if (!world.owners.may_use(card) || !comes_free(world, room, entry, *offer)) continue;
    soon.push_back(offer);
    if (can_stand_by(world, entry, *offer) && !room.lack_of_host_memory(entry, *offer) &&
        !room.lack_of_overlap(*offer) && !room.lack_of_measured_memory(*offer) &&
        !room.lack_of_process(offer->card)) {
      open.push_back(offer);
    }
  }
  std::ranges::stable_sort(open, {}, [](const Offer* offer) {
    return std::ranges::count(offer->card->residents, Phase::kStandby, &Process::phase);
  });
  if (const auto team = choose_team(open); !team.empty()) {
    start(world, entry, team, true);
    return true;
  }
  // A task that is next but cannot stand by must not lose its turn to one that can.
  for (const Offer* offer : soon) spoken_for.insert(offer->card);
  return false;
}

}  // namespace

void promote_standbys(World& world, const Reservations& reserved) {
  for (const Process* standby : standbys_in_order(world)) review_standby(world, {world, reserved}, *standby);
}

void start_standbys(World& world, const Reservations& reserved) {
  free_standbys_for_idle_cards(world, reserved);
  if (!world.rules.standby || !world.statistics.any_stands_by()) return;
  std::set<const Card*> spoken_for;
  in_turn(world, kGpuSide,
          [&](const Queue& queue) { return take_standby_turn(world, reserved, queue, spoken_for); });
}

}  // namespace stoker::sched::policy
