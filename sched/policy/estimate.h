// How long tasks take, from the statistics of their versions and from their own progress.
#pragma once

#include "sched/state/world.h"

namespace stoker::sched::policy {

/// Seconds for each unit of Entry::work_left(): as measured here, else on another card and scaled, else as
/// the server guessed. Nothing for a task without an estimate, until one of its kind has finished.
[[nodiscard]] std::optional<double> pace(const World& world, const Offer& offer, bool sized);
[[nodiscard]] std::optional<Seconds> duration(const World& world, const Entry& entry, const Offer& offer);
[[nodiscard]] std::optional<Seconds> time_left(const World& world, const Process& process);

/// The least time that a running task is likely still to need. Zero where there is no telling.
[[nodiscard]] Seconds least_time_left(const World& world, const Process& process);
/// The shortest recent run of a task of this size, if one has been measured.
[[nodiscard]] std::optional<Seconds> shortest_run(const World& world, const Process& process);

/// Seconds before the deadline that a task of this length should start.
[[nodiscard]] Seconds with_margin(Seconds duration);
/// With that margin, and time to upload and report.
[[nodiscard]] bool is_in_time(Seconds needed, Seconds available);

[[nodiscard]] std::optional<Seconds> time_limit(const World& world, const Entry& entry,
                                                std::span<const Offer* const> team);

}  // namespace stoker::sched::policy
