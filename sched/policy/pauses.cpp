#include "sched/policy/pauses.h"

namespace stoker::sched::policy {
namespace {

const Pause* sterner(const Pause* one, const Pause* other) {
  return one == nullptr || (other != nullptr && other->manner > one->manner) ? other : one;
}

const Pause* given(const std::optional<Pause>& pause) { return pause ? &*pause : nullptr; }

}  // namespace

const Pause* pause_on(const World& world, const Card* card) {
  const Pause* pause = given(world.pauses.all);
  if (card == nullptr) return pause;
  if (!card->is_cpu()) pause = sterner(pause, given(world.pauses.gpus));
  if (const auto own = world.pauses.cards.find(card->id()); own != world.pauses.cards.end()) {
    pause = sterner(pause, &own->second);
  }
  return sterner(sterner(pause, world.owners.pause(card->id())), world.heat_and_yield.pause(*card));
}

const Pause* lasting_pause_on(const World& world, const Card* card) {
  std::vector pauses{given(world.pauses.all)};
  if (card != nullptr) {
    const auto own = world.pauses.cards.find(card->id());
    pauses.insert(pauses.end(), {card->is_cpu() ? nullptr : given(world.pauses.gpus),
                                 own != world.pauses.cards.end() ? &own->second : nullptr,
                                 world.owners.pause(card->id()), world.heat_and_yield.pause(*card)});
  }
  const auto found =
      std::ranges::find_if(pauses, [](const Pause* one) { return one != nullptr && !one->brief; });
  return found != pauses.end() ? *found : nullptr;
}

std::optional<Reason> paused(const World& world, const Card* card) {
  const Pause* pause = pause_on(world, card);
  return pause != nullptr ? std::optional{Reason{Cause::kPaused, pause->why}} : std::nullopt;
}

const Pause* pause_for(const World& world, const Process& process) {
  const Pause* pause = pause_on(world, nullptr);
  for (const DeviceId id : process.cards) pause = sterner(pause, pause_on(world, world.bookings.card(id)));
  return pause;
}

bool withdrawn(const World& world, const Card* card) {
  return card != nullptr && (world.pauses.cards.contains(card->id()) || world.owners.taken(card->id()) ||
                             world.heat_and_yield.yielded(*card));
}

bool saves_when_stopped(const World& world, const Process& process) {
  return world.statistics.of(process.version).stands_by &&
         process.entry->task.checkpoint.run_time > Seconds{};
}

Seconds lost_by_stop(const World& world, const Process& process) {
  const bool works = process.phase == Phase::kRunning || process.phase == Phase::kSuspended;
  if (!works || process.cpu_work || saves_when_stopped(world, process)) return {};
  return std::max(process.unsaved_work(world.now()), Seconds{});
}

}  // namespace stoker::sched::policy
