// Tasks that may no longer run where they do: for a pause, a suspension, a card that has gone or a new rule.
// Those that have released their cards are left to released.cpp, and those that are parked to parked.cpp.
#include "sched/policy/orders.h"
#include "sched/policy/parking.h"
#include "sched/policy/pauses.h"
#include "sched/policy/room.h"
#include "sched/policy/routes.h"
#include "sched/policy/stages.h"

namespace stoker::sched::policy {
namespace {

using Manner = Pause::Manner;

bool on_its_way_out(const Process& process) {
  return process.phase == Phase::kStopping || process.phase == Phase::kFinished;
}

bool in_parking(const Process& process) { return process.phase == Phase::kParked || process.in_transit(); }

/// Tasks without a card are resumed by place_on_cpus().
void resume_on_cards(World& world, const Process& process, bool draining) {
  if (process.use.halted) return;
  const auto has_room = [&](DeviceId id) {
    const Card* card = world.bookings.card(id);
    if (card == nullptr || !has_share_free(*card, process.tenancy())) return false;
    const auto goes_first = [&](const Process* other) { return claims_whole_card(world, *other); };
    if (!process.entry->alone && std::ranges::any_of(card->residents, goes_first)) return false;
    const Offer* offer = process.entry->queue->on(card);
    if (draining || offer == nullptr) return true;
    const auto reason = Room{world, {}}.barrier(*process.entry, *offer);
    return !reason || (reason->cause != Cause::kLimit && reason->cause != Cause::kCardLimit);
  };
  if (!process.cards.empty() && std::ranges::all_of(process.cards, has_room)) resume(world, process);
}

void obey(World& world, const Process& process, const Pause& pause) {
  const bool leaves = process.phase == Phase::kStandby ||
                      (pause.manner == Manner::kStop && (!process.cpu_work || may_not_stay(world, process)));
  if (pause.manner == Manner::kHold && !leaves) return;
  if (leaves) return leave_cards(world, process, pause.why);
  if (process.phase == Phase::kSuspended) {
    if (pause.manner == Manner::kDrain) resume_on_cards(world, process, true);
  } else if (pause.manner != Manner::kDrain) {
    suspend(world, process, pause.why);
  } else if (process.just_checkpointed(world.now())) {
    stop(world, process, pause.why);
  }
}

void obey_suspension(World& world, const Process& process) {
  const std::string why = to_string(*process.entry->suspension());
  if (!process.draining && process.cpu_work && process.phase != Phase::kStandby &&
      world.rules.leave_in_memory == true) {
    return process.phase == Phase::kRunning ? suspend(world, process, why)
                                            : world.bookings.note_reason(process, why);
  }
  if (!process.draining) return leave_cards(world, process, why);
  if (process.phase != Phase::kRunning || process.just_checkpointed(world.now())) stop(world, process, why);
}

std::optional<Reason> must_stop_now(const World& world, const Process& process) {
  for (const DeviceId id : process.cards) {
    const Card* card = world.bookings.card(id);
    if (card == nullptr) return Reason{Cause::kNoCard, "its card"};
    if (process.phase == Phase::kStandby && process.entry->queue->on(card) == nullptr) {
      return why_no_route(world, *process.entry->queue, card).value_or(Reason{Cause::kNoVersion});
    }
  }
  return std::nullopt;
}

std::optional<Reason> broken_rule(const World& world, const Process& process) {
  const Version* version = world.catalog.version(process.version);
  if (version == nullptr) return std::nullopt;
  const Leaving itself = [&](const Process& other) {
    return &other == &process || other.phase == Phase::kStopping;
  };
  for (const Offer& offer : version->offers) {
    if (offer.card != nullptr && !process.is_on(offer.place())) continue;
    auto reason = offer.refusal ? offer.refusal : Room{world, {}}.barrier(*process.entry, offer, itself);
    if (reason && reason->where) return reason;
  }
  return std::nullopt;
}

}  // namespace

void obey_pauses(World& world) {
  for (const auto& [id, process] : world.bookings.processes()) {
    if (on_its_way_out(process) || process.released() || in_parking(process)) continue;
    if (const Pause* pause = pause_for(world, process)) {
      obey(world, process, *pause);
    } else if (process.phase == Phase::kSuspended && !process.entry->suspended()) {
      resume_on_cards(world, process, false);
    }
  }
}

void evict(World& world) {
  for (const auto& [id, process] : world.bookings.processes()) {
    if (on_its_way_out(process) || process.released()) continue;
    if (process.entry->suspended() && !in_parking(process)) obey_suspension(world, process);
    if (process.phase == Phase::kStopping) continue;
    if (const auto reason = must_stop_now(world, process)) stop(world, process, to_string(*reason));
  }
}

bool enforce_rules(World& world) {
  bool all_obey = true;
  // CPU tasks give way first, since they can be halted without loss.
  for (const Side side : {kCpuSide, kGpuSide}) {
    for (const auto& [id, process] : world.bookings.processes()) {
      if (process.in_transit()) all_obey = false;  // It may be running again in a moment.
      if (process.phase != Phase::kRunning || process.side() != side) continue;
      const auto reason = broken_rule(world, process);
      if (!reason) continue;
      if (side == kCpuSide && reason->cause == Cause::kLimit) {
        give_way(world, process, to_string(*reason));
      } else if (loses_little(world, process)) {
        stop(world, process, to_string(*reason));
      } else {
        all_obey = false;
      }
    }
  }
  return all_obey;
}

}  // namespace stoker::sched::policy
