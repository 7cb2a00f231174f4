// How much video memory a task is taken to need, and whether a card has that much.
//
// A figure that the user has stated holds. A server's is usually only the size of the smallest card that it
// accepts, so it counts just until the version has been measured, and hardly at all for a task that is alone.
#pragma once

#include "sched/state/world.h"

namespace stoker::sched::policy {

constexpr Bytes kContextMemory = mib(400);

/// What a task is expected to hold on each card. Nothing may be known, and then it is 0.
[[nodiscard]] Bytes video_memory_needed(const World& world, VersionId version, const Usage& usage);
/// The same with its context, and with a guess where nothing is known.
[[nodiscard]] Bytes footprint(const World& world, VersionId version, const Usage& usage, const Card& card);

/// What other programs leave of the card.
[[nodiscard]] Bytes video_memory_for_tasks(const World& world, const Card& card);
[[nodiscard]] Reason short_of_video_memory(const World& world, const Card& card, Bytes need, Bytes free);
/// Why the task would not fit even if no other task were on the card.
[[nodiscard]] std::optional<Reason> lack_of_video_memory_alone(const World& world, const Entry& entry,
                                                               const Offer& offer);
/// Why it would not fit beside those that are there.
[[nodiscard]] std::optional<Reason> lack_of_video_memory_beside(const World& world, const Offer& offer);

}  // namespace stoker::sched::policy
