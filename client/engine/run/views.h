// What the rest of the client sees of a run. Each of these derives from the state alone.
#pragma once

#include "client/engine/run/state.h"

namespace stoker::client::run {

/// Shown to the user.
enum class Phase {
  kWaiting,
  kStandby,
  kRunning,
  kSuspended,
  kParking,
  kParked,
  kRestoring,
  kStopping,
  kEnded
};
[[nodiscard]] Phase shown_phase(const State& state);

/// Stored beside the keeper's token, for the client that adopts the process. The numbers never change.
enum class StoredPhase { kComputing = 0, kStandby = 1, kReleased = 2, kParked = 3 };
[[nodiscard]] StoredPhase stored_phase(const State& state);

/// Whether the scheduler has it among its processes.
[[nodiscard]] bool is_booked(const State& state);
/// Whether it holds the cards, or the CPUs, that it was given to compute on.
[[nodiscard]] bool holds_cards(const State& state);
/// Whether it does, and is not halted.
[[nodiscard]] bool loads_cards(const State& state);
/// Whether it may yet do work, so that its bounds apply. They do not while its video memory may be in its
/// main memory.
[[nodiscard]] bool is_at_work(const State& state);
/// Whether a client that is stopping waits for it.
[[nodiscard]] bool holds_up_shutdown(const State& state);

/// When it gets a Deadline event. Every state that waits for the host or the app has one.
[[nodiscard]] std::optional<Instant> deadline_of(const State& state);

}  // namespace stoker::client::run
