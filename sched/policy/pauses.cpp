#include "sched/policy/pauses.h"

#include <algorithm>

#include "sched/policy/process.h"
#include "sched/policy/room.h"

namespace stoker::sched::policy {
namespace {

using Manner = Pause::Manner;

/// Since its last checkpoint, or since its start.
constexpr Seconds kNextToNothing{2};

const Pause* sterner(const Pause* one, const Pause* other) {
  return one == nullptr || (other != nullptr && other->manner > one->manner) ? other : one;
}

const Pause* given(const std::optional<Pause>& pause) { return pause ? &*pause : nullptr; }

const Pause* pause_for(const World& world, const Process& process) {
  const Pause* pause = pause_on(world, nullptr);
  for (const DeviceId id : process.cards) pause = sterner(pause, pause_on(world, world.card(id)));
  return pause;
}

bool at_checkpoint(const World& world, const Process& process) {
  return process.checkpoint_at && world.now() - *process.checkpoint_at <= kNextToNothing;
}

/// Tasks without a card are resumed by place_on_cpus().
void resume_on_cards(World& world, Process& process, bool draining) {
  const auto has_room = [&](DeviceId id) {
    const Card* card = world.card(id);
    if (card == nullptr || share_in_use(*card) + process.share() > 1 + kSlack) return false;
    const Offer* offer = process.entry->lane->on(card);
    const auto reason = draining || offer == nullptr ? std::nullopt : barrier(world, *process.entry, *offer);
    return !reason || (reason->cause != Cause::kLimit && reason->cause != Cause::kCardLimit);
  };
  if (!process.cards.empty() && std::ranges::all_of(process.cards, has_room)) resume(world, process);
}

void obey(World& world, Process& process, const Pause& pause) {
  const bool leaves =
      process.phase == Phase::kStandby || (pause.manner == Manner::kStop && !process.cpu_work);
  if (pause.manner == Manner::kHold && !leaves) return;
  if (leaves) return stop(world, process, pause.why);
  if (process.phase == Phase::kSuspended) {
    if (pause.manner == Manner::kDrain) resume_on_cards(world, process, true);
  } else if (pause.manner != Manner::kDrain) {
    suspend(world, process, pause.why);
  } else if (at_checkpoint(world, process)) {
    stop(world, process, pause.why);
  }
}

/// When the limit has shrunk below what the tasks hold, they leave one by one, each at a checkpoint.
void shed_memory(World& world) {
  Bytes held;
  for (const auto& [id, process] : world.processes) {
    if (process.phase != Phase::kStopping && process.phase != Phase::kReleased) held += process.memory;
  }
  for (auto& [id, process] : world.processes) {
    if (world.host.memory == Bytes{} || held <= world.host.memory) return;
    if (process.phase != Phase::kRunning || process.memory == Bytes{} || !at_checkpoint(world, process))
      continue;
    held -= process.memory;
    stop(world, process,
         fmt::format("tasks may now use only {} of main memory", to_string(world.host.memory)));
  }
}

}  // namespace

const Pause* pause_on(const World& world, const Card* card) {
  const Pause* pause = given(world.pauses.all);
  if (card == nullptr) return pause;
  if (!card->is_cpu()) pause = sterner(pause, given(world.pauses.gpus));
  if (const auto own = world.pauses.cards.find(card->id()); own != world.pauses.cards.end()) {
    pause = sterner(pause, &own->second);
  }
  return sterner(pause, given(card->care.pause));
}

std::optional<Reason> paused(const World& world, const Card* card) {
  const Pause* pause = pause_on(world, card);
  return pause != nullptr ? std::optional{Reason{Cause::kPaused, pause->why}} : std::nullopt;
}

bool withdrawn(const World& world, const Card* card) {
  return card != nullptr && (world.pauses.cards.contains(card->id()) || card->care.wanted_by_others_at);
}

void obey_pauses(World& world) {
  for (auto& [id, process] : world.processes) {
    if (process.phase == Phase::kStopping || process.phase == Phase::kReleased) continue;
    if (const Pause* pause = pause_for(world, process)) {
      obey(world, process, *pause);
    } else if (process.phase == Phase::kSuspended) {
      resume_on_cards(world, process, false);
    }
  }
  shed_memory(world);
}

Seconds lost_by_stop(const World& world, const Process& process) {
  const bool works = process.phase == Phase::kRunning || process.phase == Phase::kSuspended;
  const Seconds saved = process.entry->task.checkpoint.run_time;
  // An app on libstoker that makes checkpoints at all makes one on its way out.
  if (!works || process.cpu_work || (world.habits(process.version).stands_by && saved > Seconds{})) return {};
  return std::max(process.run_time(world.now()) - saved, Seconds{});
}

}  // namespace stoker::sched::policy
