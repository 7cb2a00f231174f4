// What each piece of news about a process does to the parts of the world. The clock has been moved.
#pragma once

#include "sched/state/world.h"

namespace stoker::sched::policy {

void note_gate(World& world, const Process& process);
void note_progress(World& world, const Process& process, const Progress& progress);
void note_checkpoint(World& world, const Process& process, const Progress& progress);
void note_release(World& world, const Process& process);
void note_finish(World& world, const Process& process, bool succeeded);
/// Unbooks the process, and queues its task again or forgets it.
void note_exit(World& world, TaskId id, const Exit& exit);
/// For a task without a process, which has come to that `end`.
void forget_task(World& world, TaskId id, Exit::Kind end, const Sharing& last = {});

/// Whether tuning has ever had it share a card, or run under MPS.
[[nodiscard]] bool excuses_failure(const Process& process);
[[nodiscard]] bool runs_again(const Exit& exit);

}  // namespace stoker::sched::policy
