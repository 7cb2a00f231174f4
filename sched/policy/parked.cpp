#include "sched/policy/parked.h"

#include <fmt/format.h>

#include "sched/policy/estimate.h"
#include "sched/policy/main_memory.h"
#include "sched/policy/orders.h"
#include "sched/policy/parking.h"
#include "sched/policy/pauses.h"
#include "sched/policy/rank.h"
#include "sched/policy/room.h"
#include "sched/policy/stages.h"

namespace stoker::sched::policy {
namespace {

/// Longer than an idle worker stays, which holds video memory that the scheduler does not know of.
constexpr Seconds kSecondTryAfter{3};
constexpr Seconds kLaterTriesEvery{10};
constexpr Seconds kTimeOffFullCards{600};

/// The best claim first.
std::vector<const Process*> parked_tasks(const World& world) {
  std::vector<const Process*> parked;
  for (const auto& [id, process] : world.bookings.processes()) {
    if (process.phase == Phase::kParked) parked.push_back(&process);
  }
  std::ranges::sort(parked, {}, [&](const Process* one) { return rank_of(world, *one->entry, kGpuSide); });
  return parked;
}

const Entry* more_urgent_on(const World& world, const Card& card, const Entry& own) {
  for (const Queue* queue : waiting_queues(world, kGpuSide)) {
    const Entry& head = queue->head();
    const Offer* offer = queue->on(&card);
    if (offer != nullptr && tier_of(world, head, kGpuSide) == Tier::kUrgent &&
        head.deadline() < due_date(world, own) && !Room{world, {}}.barrier(head, *offer)) {
      return &head;
    }
  }
  return nullptr;
}

/// Why it has no claim on its cards for now.
std::optional<std::string> kept_away(const World& world, const Process& process) {
  const Entry& entry = *process.entry;
  if (const auto suspension = entry.suspension()) return to_string(*suspension);
  if (const Pause* pause = pause_for(world, process)) return pause->why;
  for (const DeviceId id : process.cards) {
    const Offer* offer = world.catalog.offer(process.version, id);
    if (offer == nullptr) return "it may no longer use its card";
    const auto reason = Room{world, {}}.barrier(entry, *offer);
    if (reason && (reason->cause == Cause::kLimit || reason->cause == Cause::kCardLimit))
      return to_string(*reason);
    if (const Entry* other = more_urgent_on(world, *offer->card, entry))
      return other->task.name + " could miss its deadline";
  }
  return std::nullopt;
}

/// A process that has to end or move first. One at a time is restored, so that the free memory which the
/// probe sees is still there when the driver takes it.
const Process* in_the_way(const World& world, const Process& process) {
  for (const DeviceId id : process.cards) {
    const Card& card = *world.bookings.card(id);
    const bool exclusive = card.device.compute_mode == coproc::ComputeMode::kExclusiveProcess;
    const bool full = !has_share_free(card, process.tenancy());
    for (const Process* other : card.residents) {
      if (exclusive || other->in_transit() || other->phase == Phase::kStandby || (full && other->computes))
        return other;
    }
  }
  return nullptr;
}

/// Unless another program has the memory, which may last, while smaller tasks could run.
bool deserves_hold(const Process& process) {
  return !process.parking.no_room || process.parking.no_room->times_alone < 2;
}

bool may_try_again(World& world, const Process& process) {
  const auto& last = process.parking.no_room;
  if (!last || count_neighbours(world, process) < last->neighbours) return true;
  const Instant due = last->at + (last->times_alone == 1 ? kSecondTryAfter : kLaterTriesEvery);
  world.plan.wake_at(due);
  return world.now() >= due;
}

void restore(World& world, const Process& process) {
  Parking parking = process.parking;
  parking.off_cards = false;
  world.bookings.set_parking(process, Phase::kRestoring, std::move(parking));
  world.plan.add(Restore{process.id(), process.parking.size});
}

/// Why a task that has a card or a CPU to run on cannot start, if parked tasks are the cause.
std::optional<std::string> crowded_out(const World& world, const Room& room, Bytes parked) {
  for (const Side side : {kGpuSide, kCpuSide}) {
    for (const Queue* queue : waiting_queues(world, side)) {
      const Entry& head = queue->head();
      // A short pause should not cost a GPU task its work for the sake of one more CPU task.
      if (side == kCpuSide && !overdue(world, *queue) && tier_of(world, head, side) != Tier::kUrgent)
        continue;
      for (const Offer* offer : side == kGpuSide ? queue->on_cards : std::vector{queue->on_cpus}) {
        const auto reason = room.obstacle(head, *offer);
        if (!reason) continue;
        if (reason->cause == Cause::kShortage && world.process_limit->most > 0 && !room.lack(head, *offer))
          return fmt::format("Stoker is short of {}, and {} can run", reason->subject, head.task.name);
        if (reason->cause == Cause::kHostMemory && !room.barrier(head, *offer) &&
            std::get<Bytes>(reason->need) <= std::get<Bytes>(reason->have) + parked) {
          return head.task.name + " needs the main memory";
        }
      }
    }
  }
  return std::nullopt;
}

bool card_is_withdrawn(const World& world, const Process& process) {
  return std::ranges::any_of(process.cards,
                             [&](DeviceId id) { return withdrawn(world, world.bookings.card(id)); });
}

/// When one that cannot return to its cards has waited as long as it would take to do its work again.
std::optional<Instant> end_of_patience(const World& world, const Process& process) {
  const Parking& parking = process.parking;
  if (process.phase != Phase::kParked) return std::nullopt;
  const Seconds loss = process.unsaved_work(world.now());
  if (card_is_withdrawn(world, process)) return parking.since + loss;
  return parking.no_room ? std::optional{parking.no_room->since + loss} : std::nullopt;
}

void move_to_another_card(World& world, const Process& process) {
  if (const auto& no_room = process.parking.no_room) {
    world.queues.keep_off(
        process.id(), {process.cards, process.parking.size, no_room->free, world.now() + kTimeOffFullCards});
  }
  stop(world, process, "another card can take it");
}

}  // namespace

bool should_move(const World& world, const Reservations& reserved, const Process& process) {
  const Entry& entry = *process.entry;
  if (entry.suspended()) return false;
  const Room room{world, reserved};
  const bool stranded = card_is_withdrawn(world, process) || process.parking.no_room;
  const auto until = end_of_patience(world, process);
  const bool worth_it = loses_little(world, process) || (until && world.now() >= *until);
  return std::ranges::any_of(entry.queue->on_cards, [&](const Offer* offer) {
    if (process.is_on(offer->place()) || room.barrier(entry, *offer)) return false;
    const Seconds needed = 2 * duration(world, entry, *offer).value_or(Seconds{}) + world.rules.time_slice;
    if (stranded && world.clock.date() + needed > entry.deadline()) return true;
    return offer->cards() == 1 && worth_it && !room.lack(entry, *offer);
  });
}

Reason state_of_parked(const World& world, const Process& process) {
  const Parking& parking = process.parking;
  std::optional<std::string> why = kept_away(world, process);
  if (const Process* other = why ? nullptr : in_the_way(world, process))
    why = "its card is busy with " + other->entry->task.name;
  if (!why && parking.no_room) {
    why = parking.no_room->why.empty()
              ? to_string(Reason{Cause::kVideoMemory, "", parking.size, parking.no_room->free})
              : parking.no_room->why;
  }
  return {Cause::kParked, why.value_or("it is next on its card"), parking.booked};
}

void restore_parked(World& world, Reservations& reserved) {
  for (const Process* process : parked_tasks(world)) {
    const auto taken = [&](DeviceId id) { return reserved.holder(world.bookings.card(id)) != nullptr; };
    if (kept_away(world, *process) || std::ranges::any_of(process->cards, taken)) continue;
    if (in_the_way(world, *process) == nullptr && may_try_again(world, *process)) {
      restore(world, *process);
    } else if (deserves_hold(*process)) {
      for (const DeviceId id : process->cards) reserved.hold_card(*world.bookings.card(id), *process->entry);
    }
  }
}

void give_up_parked(World& world, const Reservations& reserved) {
  const auto parked = parked_tasks(world);
  if (parked.empty()) return;
  Bytes held;
  for (const Process* process : parked) {
    const auto barred = [&](DeviceId id) { return world.catalog.offer(process->version, id) == nullptr; };
    if (std::ranges::any_of(process->cards, barred)) stop(world, *process, "it may no longer use its card");
    if (const auto until = end_of_patience(world, *process); until > world.now()) world.plan.wake_at(*until);
    held += process->memory + process->parking.booked;
  }
  // What these hold or free may be all that is needed, so it goes one step at a time.
  if (any_in_phase(world, Phase::kStopping) || any_in_phase(world, Phase::kParking) ||
      any_in_phase(world, Phase::kRestoring)) {
    return;
  }
  for (const Process* process : parked) {
    if (should_move(world, reserved, *process)) return move_to_another_card(world, *process);
  }
  const Bytes most = world.host.memory;
  const auto why = most > Bytes{} && memory_held(world) > most
                       ? fmt::format("tasks may now use only {} of main memory", to_string(most))
                       : crowded_out(world, {world, reserved}, held);
  const auto loss = [&](const Process* one) { return one->unsaved_work(world.now()); };
  if (why) stop(world, *std::ranges::min(parked, {}, loss), *why);
}

}  // namespace stoker::sched::policy
