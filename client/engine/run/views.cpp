#include "client/engine/run/views.h"

namespace stoker::client::run {
namespace {

template <class... States>
bool is_one_of(const State& state) {
  return (std::holds_alternative<States>(state) || ...);
}

}  // namespace

Phase shown_phase(const State& state) {
  if (is_one_of<Standby>(state)) return Phase::kStandby;
  if (is_one_of<Computing, Released, Finishing>(state)) return Phase::kRunning;
  if (is_one_of<Halted>(state)) return Phase::kSuspended;
  if (is_one_of<Parking>(state)) return Phase::kParking;
  if (is_one_of<Parked>(state)) return Phase::kParked;
  if (is_one_of<Restoring>(state)) return Phase::kRestoring;
  if (is_one_of<Stopping>(state)) return Phase::kStopping;
  return is_one_of<Syncing>(state) ? Phase::kEnded : Phase::kWaiting;
}

StoredPhase stored_phase(const State& state) {
  const auto standby = [](const auto& own) {
    if constexpr (requires { own.standby; }) return own.standby;
    return false;
  };
  if (is_one_of<Standby>(state) || std::visit(standby, state)) return StoredPhase::kStandby;
  if (is_one_of<Parking, Parked, Restoring>(state)) return StoredPhase::kParked;
  if (is_one_of<Halted, Released, Finishing, Stopping>(state) && !holds_cards(state))
    return StoredPhase::kReleased;
  return StoredPhase::kComputing;
}

bool is_booked(const State& state) {
  if (const auto* stopping = std::get_if<Stopping>(&state)) return stopping->booked;
  return !is_one_of<NoRun, Syncing>(state);
}

bool holds_cards(const State& state) {
  if (const auto* halted = std::get_if<Halted>(&state)) return !halted->released;
  if (const auto* stopping = std::get_if<Stopping>(&state)) return stopping->holds_cards;
  return is_one_of<Computing, Parking>(state);
}

bool loads_cards(const State& state) { return holds_cards(state) && !std::holds_alternative<Halted>(state); }

bool is_at_work(const State& state) { return is_one_of<Computing, Halted, Released>(state); }

bool holds_up_shutdown(const State& state) {
  // A sync that cannot be done now is done by the next client.
  if (const auto* syncing = std::get_if<Syncing>(&state)) return syncing->stage == Syncing::Stage::kUnderWay;
  return !is_one_of<NoRun>(state);
}

std::optional<Instant> deadline_of(const State& state) {
  if (const auto* released = std::get_if<Released>(&state)) return released->store_at;
  const auto until = [](const auto& own) -> std::optional<Instant> {
    if constexpr (requires { own.until; }) return own.until;
    return std::nullopt;
  };
  return std::visit(until, state);
}

}  // namespace stoker::client::run
