// How much main memory a task is taken to need. What it declares is a first guess: once its version's tasks
// have been measured, the most that they have held counts, be that more or less.
//
// Booking only what a process holds at the moment was turned down: apps that grow as they go would be let in
// together, and have to give way, again and again.
#pragma once

#include "sched/state/world.h"

namespace stoker::sched::policy {

/// What a task holds before this says more about its start-up than about its needs.
constexpr Seconds kTimeToSettle{15};

[[nodiscard]] Bytes memory_needed(const World& world, const Entry& entry, const Offer& offer);
/// Whether that is only a server's guess, which must not keep a card idle while measured tasks leave ample
/// room.
[[nodiscard]] bool may_be_tried(const World& world, const Entry& entry, const Offer& offer);
/// What tasks may use together at best: with the computer in use or not, whichever is more.
[[nodiscard]] Bytes most_memory(const Host& host);
/// By all processes, as last measured, and with the video memory of those that are parked.
[[nodiscard]] Bytes memory_held(const World& world);
/// Whether it has given way for needing more than most_memory(), and has got no further to speak of.
[[nodiscard]] bool is_on_last_try(const Entry& entry);

/// Books what the process is now expected to need.
void book_memory(World& world, const Process& process);
void note_memory(World& world, const Process& process, Bytes held);
/// For a process that has succeeded, and is no longer booked.
void learn_memory(World& world, const Process& process, const Exit& exit);

}  // namespace stoker::sched::policy
