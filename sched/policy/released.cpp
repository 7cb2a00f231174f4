// A task that has released its cards is a CPU task, with two differences. Halted, it still holds its video
// memory, so it gets a CPU before other CPU tasks do, and one such task always runs. Stopped, it needs a card
// again, so it is stopped only where that loses little.
#include "sched/policy/orders.h"
#include "sched/policy/pauses.h"
#include "sched/policy/room.h"
#include "sched/policy/stages.h"

namespace stoker::sched::policy {
namespace {

std::optional<std::string> reason_to_leave(const World& world, const Process& process) {
  const bool at_checkpoint = process.phase == Phase::kReleased && process.just_checkpointed(world.now());
  if (const auto suspension = process.entry->suspension()) {
    if (process.draining ? at_checkpoint : loses_little(world, process)) return to_string(*suspension);
  }
  // Whoever pauses a card may want its memory.
  const Pause* pause = pause_for(world, process);
  const bool wants_it_out =
      pause != nullptr && (pause->manner == Pause::Manner::kDrain || pause->manner == Pause::Manner::kStop);
  return wants_it_out && at_checkpoint ? std::optional{pause->why} : std::nullopt;
}

std::optional<std::string> reason_to_halt(const World& world, const Process& process) {
  const Pause* pause = pause_on(world, nullptr);
  if (pause != nullptr && pause->manner >= Pause::Manner::kHalt) return pause->why;
  if (process.use.halted) return process.stop_reason;
  const auto suspension = process.entry->suspension();
  if (!suspension || process.draining || process.in_grace(world.now())) return std::nullopt;
  return to_string(*suspension);
}

void halt(World& world, const Process& process, std::string reason) {
  if (process.phase == Phase::kReleased) return suspend(world, process, std::move(reason));
  world.bookings.suspend(process, std::move(reason));  // Only the reason is new.
}

}  // namespace

void run_released_tasks(World& world) {
  if (!world.bookings.any_released()) return;
  std::vector<const Process*> released;
  for (const auto& [id, process] : world.bookings.processes()) {
    if (process.released()) released.push_back(&process);
  }
  std::ranges::stable_sort(released, {}, &Process::released_at);
  const double allowed = cpus_left_by_cards(world);
  double in_use = 0;
  for (const Process* process : released) {
    const bool counts = !process->in_grace(world.now());
    world.plan.wake_at(*process->released_at + kReleaseGrace);
    if (auto to_leave = counts ? reason_to_leave(world, *process) : std::nullopt) {
      stop(world, *process, std::move(*to_leave));
    } else if (auto to_halt = reason_to_halt(world, *process)) {
      halt(world, *process, std::move(*to_halt));
    } else if (counts && in_use > 0 && in_use + process->cpus > allowed + kSlack) {
      halt(world, *process, "it is done with its card, and waits for a CPU");
    } else {
      if (process->phase == Phase::kReleasedSuspended) resume(world, *process);
      if (counts) in_use += process->cpus;
    }
  }
}

}  // namespace stoker::sched::policy
