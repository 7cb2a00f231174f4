// What the cards' live state is needed for. Readings cost a resident probe, so each is asked for when a
// decision hangs on it, and the asking ends with the answer.
#pragma once

#include "sched/state/world.h"

namespace stoker::sched::policy {

/// Takes in the cards' live state: free memory, who uses each, and how much.
void take_readings(World& world, std::span<const coproc::Reading> readings);
void measure_memory(World& world, const Card& card, Bytes free, std::span<const coproc::CardUser> users);
/// Whether a task takes so much of the card that it matters what other programs hold.
[[nodiscard]] bool needs_reading(const World& world, const Offer& offer);
/// Asks for a reading of a running task, if that may change what is thought to fit.
void ask_for_video_need(World& world, const Process& process);

}  // namespace stoker::sched::policy
