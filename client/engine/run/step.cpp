#include "client/engine/run/step.h"

#include <algorithm>
#include <concepts>

#include "client/engine/run/ending.h"
#include "client/engine/run/patience.h"
#include "client/loop/shortages.h"
#include "client/protocol/boinc.h"

namespace stoker::client::run {
namespace {

template <class S, class... States>
concept OneOf = (std::same_as<S, States> || ...);

/// It has no process yet.
template <class S>
concept Preparing = OneOf<S, FillingSlot, AwaitingProcess>;

/// Its CUDA calls may block, so it cannot be asked to end.
template <class S>
concept Locked = OneOf<S, Parking, Parked, Restoring>;

/// It has a process, which nobody has told to end.
template <class S>
concept Live = OneOf<S, Standby, Computing, Halted, Released, Finishing> || Locked<S>;

/// Each overload of on() is one arrow of the diagram. This one is for the pairs that have none.
template <class S, class E>
Step on(const S& state, const E& /*event*/, Instant /*now*/) {
  return {state};
}

/// What the end of a run needs to know of the state that it came from.
template <class S>
Stopping ending(const S& state) {
  Stopping run{.standby = stored_phase(state) == StoredPhase::kStandby, .holds_cards = holds_cards(state)};
  run.parked = Locked<S>;
  if constexpr (std::same_as<S, Finishing>) {
    run.finished = state.exit_status;
    run.shortage = state.shortage;
  }
  return run;
}

Step kill(Stopping run, Instant now) {
  run.killed = true;
  run.until = now + kTimeToDie;
  return {std::move(run), {effect::Kill{}}};
}

Step ask_to_end(Stopping run, bool listens, Instant now) {
  const EndRequest request = run.standby   ? EndRequest::kLeaveStandby
                             : run.aborted ? EndRequest::kAbort
                                           : EndRequest::kQuit;
  run.until = now + (run.standby ? kTimeToLeaveStandby : listens ? kTimeToQuit : kTimeToTerminate);
  return {std::move(run), {effect::AskToEnd{request}}};
}

Step call_off(const Stopping& run, Instant now) {
  return without_process(run, {ProcessExit::Kind::kInterrupted}, now);
}

Step preceded_by(Effect first, Step step) {
  step.effects.insert(step.effects.begin(), std::move(first));
  return step;
}

Step followed_by(Step step, Effect last) {
  step.effects.push_back(std::move(last));
  return step;
}

using Move = coproc::ParkingOrder::Verb;
using Answer = coproc::ParkingAnswer::Kind;
using News = sched::ParkingNews::Kind;

Seconds time_to_move(Bytes size) {
  const double gibs = static_cast<double>(size.count) / static_cast<double>(gib(1).count);
  return std::min(kTimeToMove + gibs * kTimeToMoveGib, kMostTimeToMove);
}

/// It is not suspended first: BOINC's library may halt it inside a CUDA call, for which the lock would wait.
Step park(Bytes most, bool adopted, Instant now) {
  return {Parking{adopted, {}, now + time_to_move(most)},
          {effect::SetSuspended{SuspendMode::kByDriver}, effect::StorePhase{},
           effect::MoveVideoMemory{Move::kPark, most}}};
}

// The first event.

Step on(const NoRun& /*state*/, const event::Start& start, Instant now) {
  return {FillingSlot{start.standby, now + kTimeToFillSlot}, {effect::FillSlot{}}};
}

Step on(const NoRun& /*state*/, const event::Adopted& adopted, Instant now) {
  if (adopted.parked) return preceded_by(effect::TellParking{{News::kAdopted}}, park(gib(1024), true, now));
  return adopted.released ? Step{Released{}, {effect::TellReleased{}}} : Step{Computing{}};
}

Step on(const NoRun& /*state*/, const event::FoundLeftover& found, Instant now) {
  const Stopping run{.standby = found.standby, .booked = false, .aborted = found.aborted};
  return found.may_checkpoint ? ask_to_end(run, true, now) : kill(run, now);
}

Step on(const NoRun& /*state*/, const event::Abort& abort, Instant now) {
  return preceded_by(effect::StoreAbort{abort.outcome},
                     call_off({.booked = false, .aborted = abort.outcome}, now));
}

// Before there is a process.

Step start_process(bool standby, WorkerWait wait, Instant until) {
  return {AwaitingProcess{standby, wait, until}, {effect::StartProcess{standby, wait}}};
}

Step on(const FillingSlot& state, const event::SlotFilled& /*event*/, Instant now) {
  return start_process(state.standby, WorkerWait::kComingOrLeaving, now + kTimeForWorkerToCome);
}

/// The copy goes on, and the task's next run finds what it has done.
Step on(const FillingSlot& state, const event::Deadline& /*event*/, Instant now) {
  const std::string slow = fmt::format("its files are still being copied after {}, so other tasks go first",
                                       to_string(kTimeToFillSlot));
  return without_process(ending(state), {ProcessExit::Kind::kInterrupted, 0, slow, kTimeToFillSlot}, now);
}

Step on(const AwaitingProcess& state, const event::IdleWorkersChanged& /*event*/, Instant /*now*/) {
  return start_process(state.standby, state.wait, state.until);
}

Step on(const AwaitingProcess& state, const event::Deadline& /*event*/, Instant now) {
  const auto wait = state.wait == WorkerWait::kComingOrLeaving ? WorkerWait::kLeaving : WorkerWait::kNone;
  return start_process(state.standby, wait, now + kTimeForWorkersToLeave);
}

Step on(const AwaitingProcess& state, const event::ProcessStarted& /*event*/, Instant now) {
  return state.standby ? Step{Standby{now + kTimeOnStandby}} : Step{Computing{}};
}

template <Preparing S>
Step on(const S& state, const event::Promote& /*event*/, Instant /*now*/) {
  S next = state;
  next.standby = false;
  return {next};
}

template <Preparing S>
Step on(const S& state, const event::CouldNotStart& failure, Instant now) {
  const Error& error = failure.error;
  ProcessExit cause{ProcessExit::Kind::kFailed, boinc::kCouldNotStart, "could not start: " + error.message};
  if (error.shortage != Shortage::kNone) cause = {.kind = ProcessExit::Kind::kInterrupted, .shortage = error};
  // There may be room for the files of other tasks, which then go first.
  if (error.shortage == Shortage::kDisk) cause.retry_after = 2 * kShortageRetry;
  return without_process(ending(state), cause, now);
}

template <Preparing S, OneOf<event::Halt, event::Park, event::Stop, event::Kill> E>
Step on(const S& state, const E& /*event*/, Instant now) {
  return call_off(ending(state), now);
}

template <Preparing S>
Step on(const S& state, const event::Abort& abort, Instant now) {
  Stopping run = ending(state);
  run.aborted = abort.outcome;
  return preceded_by(effect::StoreAbort{abort.outcome}, call_off(run, now));
}

template <Preparing S>
Step on(const S& state, const event::Remove& /*event*/, Instant now) {
  Stopping run = ending(state);
  run.removed = true;
  return call_off(run, now);
}

// With a process.

Step on(const Standby& /*state*/, const event::Promote& /*event*/, Instant /*now*/) {
  return {Computing{}, {effect::OpenGate{}, effect::StorePhase{}}};
}

/// It has done no work, so nothing is lost if it goes.
template <OneOf<event::Halt, event::Deadline> E>
Step on(const Standby& state, const E& /*event*/, Instant now) {
  return ask_to_end(ending(state), true, now);
}

Step on(const Computing& /*state*/, const event::CardsReleased& /*event*/, Instant now) {
  return {Released{now + kTimeBeforeReleaseIsStored}, {effect::TellReleased{}}};
}

Step on(const Released& /*state*/, const event::Deadline& /*event*/, Instant /*now*/) {
  return {Released{}, {effect::StorePhase{}}};
}

/// One that has released its cards runs no kernel, so it need not come to a safe point, and may have none.
template <OneOf<Computing, Released> S>
constexpr SuspendMode kSuspendModeOf =
    std::same_as<S, Released> ? SuspendMode::kAtOnce : SuspendMode::kAtSafePoint;

template <OneOf<Computing, Released> S>
Step on(const S& /*state*/, const event::Halt& /*event*/, Instant /*now*/) {
  return {Halted{std::same_as<S, Released>}, {effect::SetSuspended{kSuspendModeOf<S>}, effect::StorePhase{}}};
}

template <OneOf<Computing, Released> S>
Step on(const S& state, const event::Throttle& throttle, Instant /*now*/) {
  return {state, {effect::SetSuspended{throttle.rests ? kSuspendModeOf<S> : SuspendMode::kNone}}};
}

Step on(const Halted& state, const event::Resume& /*event*/, Instant /*now*/) {
  return {state.released ? State{Released{}} : State{Computing{}},
          {effect::SetSuspended{SuspendMode::kNone}, effect::StorePhase{}}};
}

Step on(const Halted& state, const event::CardsReleased& /*event*/, Instant /*now*/) {
  if (state.released) return {state};
  return {Halted{true},
          {effect::TellReleased{}, effect::SetSuspended{SuspendMode::kAtOnce}, effect::StorePhase{}}};
}

template <OneOf<Computing, Halted, Released> S>
Step on(const S& /*state*/, const event::Finished& finished, Instant now) {
  // If the host is to blame, the scheduler must not hear of a failure. A success counts only at the exit.
  const bool blameless = finished.exit_status == 0 || finished.shortage;
  Step next{Finishing{finished.exit_status, now + kTimeToExit, finished.shortage},
            {effect::TellFinished{blameless}, effect::SetSuspended{SuspendMode::kNone}}};
  if (finished.shortage) next.effects.emplace_back(effect::RunFewer{*finished.shortage});
  return next;
}

/// It reads no more messages, and killing it now would lose what it has yet to flush.
Step on(const Finishing& state, const event::Stop& /*event*/, Instant now) {
  return {Finishing{state.exit_status, std::min(state.until, now + kTimeToQuit), state.shortage}};
}

Step on(const Finishing& state, const event::Deadline& /*event*/, Instant now) {
  Stopping run = ending(state);
  run.hung = true;
  return preceded_by(effect::Say{Severity::kNotice, "has finished but does not exit, so it is being killed"},
                     kill(run, now));
}

template <OneOf<Standby, Computing, Halted, Released> S>
Step on(const S& state, const event::Unresponsive& /*event*/, Instant now) {
  return preceded_by(effect::Say{Severity::kInfo, "does not read its messages, so it is being killed"},
                     kill(ending(state), now));
}

template <Live S>
Step on(const S& state, const event::Stop& stop, Instant now) {
  return ask_to_end(ending(state), stop.listens, now);
}

template <Live S>
Step on(const S& state, const event::Kill& /*event*/, Instant now) {
  return kill(ending(state), now);
}

/// A project's abort is meant to save time, and none is left to save once the app has finished.
bool is_spared(const Stopping& run, const event::Abort& abort) {
  return run.finished == 0 && abort.outcome.exit_status == boinc::kAbortedByProject;
}

template <Live S>
Step on(const S& state, const event::Abort& abort, Instant now) {
  if (is_spared(ending(state), abort)) return {state};
  Stopping run = ending(state);
  run.aborted = abort.outcome;
  return preceded_by(effect::StoreAbort{abort.outcome},
                     Locked<S> ? kill(run, now) : ask_to_end(run, abort.listens, now));
}

template <Live S>
Step on(const S& state, const event::Remove& /*event*/, Instant now) {
  Stopping run = ending(state);
  run.removed = true;
  return kill(run, now);
}

template <Live S>
Step on(const S& state, const event::Exited& exited, Instant now) {
  return after_exit(ending(state), exited, now);
}

// Parking.

Step on(const Computing& /*state*/, const event::Park& order, Instant now) {
  return park(order.most, false, now);
}

Step on(const Halted& state, const event::Park& order, Instant now) {
  return state.released ? Step{state} : park(order.most, false, now);
}

Step restore(Bytes size, Deferred deferred, Instant now) {
  return {Restoring{size, deferred, now + time_to_move(size)},
          {effect::SetSuspended{SuspendMode::kByDriver}, effect::MoveVideoMemory{Move::kRestore, size}}};
}

Step on(const Parked& state, const event::Restore& order, Instant now) {
  return restore(order.size, state.deferred, now);
}

/// It is whole, and on its cards.
template <OneOf<Computing, Halted> S>
Step go_on(const S& state, Deferred deferred, const sched::ParkingNews& news, Instant now) {
  const SuspendMode mode = std::same_as<S, Halted> ? SuspendMode::kAtSafePoint : SuspendMode::kNone;
  Step next{state, {effect::SetSuspended{mode}, effect::StorePhase{}}};
  if (deferred.quits) {
    next = preceded_by(effect::StorePhase{}, ask_to_end(ending(state), deferred.listens, now));
  } else if (deferred.released) {
    next = preceded_by(effect::SetSuspended{mode}, on(state, event::CardsReleased{}, now));
  }
  return preceded_by(effect::TellParking{news}, std::move(next));
}

template <Locked S>
Step give_up(const S& state, const std::string& why, bool lasting, Instant now) {
  const std::string text = fmt::format("could not be {}, and goes back to its last checkpoint: {}",
                                       std::same_as<S, Parking> ? "parked" : "restored", why);
  return preceded_by(
      effect::Say{Severity::kInfo, text},
      followed_by(kill(ending(state), now), effect::TellParking{{News::kRuined, {}, why, lasting}}));
}

Step on(const Parking& state, const event::ParkingAnswered& answered, Instant now) {
  const coproc::ParkingAnswer& answer = answered.answer;
  if (answer.kind == Answer::kDone && state.deferred.quits) return restore(answer.size, state.deferred, now);
  if (answer.kind == Answer::kDone) {
    const std::string freed = fmt::format("parked, which frees {} of video memory", to_string(answer.size));
    return {Parked{answer.size, state.deferred},
            {effect::SetSuspended{SuspendMode::kAtOnce}, effect::TellParking{{News::kParked, answer.size}},
             effect::Say{Severity::kInfo, state.adopted ? "is still parked" : freed}}};
  }
  if (answer.kind == Answer::kRuined || state.adopted) return give_up(state, answer.why, answer.lasting, now);
  const News kind = answer.kind == Answer::kNoRoom ? News::kTooLarge : News::kRefused;
  return go_on(Halted{}, state.deferred, {kind, answer.size, answer.why, answer.lasting}, now);
}

Step on(const Restoring& state, const event::ParkingAnswered& answered, Instant now) {
  const coproc::ParkingAnswer& answer = answered.answer;
  if (answer.kind == Answer::kRuined) return give_up(state, answer.why, answer.lasting, now);
  if (answer.kind == Answer::kDone) {
    return preceded_by(effect::Say{Severity::kInfo, "restored, and goes on where it was"},
                       go_on(Computing{}, state.deferred, {News::kRestored}, now));
  }
  if (state.deferred.quits) return kill(ending(state), now);
  return {Parked{state.size, state.deferred},
          {effect::SetSuspended{SuspendMode::kAtOnce},
           effect::TellParking{{News::kNoRoom, answer.size, answer.why}}}};
}

template <OneOf<Parking, Restoring> S>
Step on(const S& state, const event::Deadline& /*event*/, Instant now) {
  return give_up(state, "the driver did not answer in time", true, now);
}

/// Its CPU threads go on for a moment. A call of boinc_finish() needs no such note, since its exit tells.
template <Locked S>
Step on(const S& state, const event::CardsReleased& /*event*/, Instant /*now*/) {
  S next = state;
  next.deferred.released = true;
  return {next};
}

template <Live S>
requires Locked<S> Step on(const S& state, const event::Stop& stop, Instant now) {
  if (!stop.may_restore) return kill(ending(state), now);
  S next = state;
  next.deferred = {state.deferred.released, true, stop.listens};
  if constexpr (std::same_as<S, Parked>) return restore(next.size, next.deferred, now);
  return {next};
}

/// The checkpoint calls can crash an app, and the kernel may kill one that has grown so much.
event::Exited forgiven(event::Exited exited) {
  ProcessExit& exit = exited.exit;
  if (exit.kind != ProcessExit::Kind::kFailed) return exited;
  exit.kind = ProcessExit::Kind::kInterrupted;
  exit.message += ", which parking may have caused; it goes back to its last checkpoint";
  return exited;
}

template <Live S>
requires Locked<S> Step on(const S& state, const event::Exited& exited, Instant now) {
  Step next = after_exit(ending(state), forgiven(exited), now);
  if (std::same_as<S, Parked> || exited.exit.kind != ProcessExit::Kind::kFailed) return next;
  return preceded_by(effect::TellParking{{News::kRuined, {}, "its process died in the attempt", true}}, next);
}

// Once it has been told to end.

Step on(const Stopping& state, const event::CardsReleased& /*event*/, Instant /*now*/) {
  if (!state.holds_cards) return {state};
  Stopping next = state;
  next.holds_cards = false;
  return {std::move(next), {effect::TellReleased{}}};
}

/// Some apps obey a quit by calling boinc_finish() with an error, so only a success counts.
Step on(const Stopping& state, const event::Finished& finished, Instant now) {
  Stopping next = state;
  if (finished.exit_status == 0 && !state.finished && !state.killed && !state.standby && !state.aborted) {
    next.finished = 0;
    next.until = now + kTimeToQuit;
  }
  return on(next, event::CardsReleased{}, now);
}

Step on(const Stopping& state, const event::Kill& /*event*/, Instant now) {
  return state.killed ? Step{state} : kill(state, now);
}

Step on(const Stopping& state, const event::Abort& abort, Instant /*now*/) {
  if (state.aborted || state.removed || is_spared(state, abort)) return {state};
  Stopping next = state;
  next.aborted = abort.outcome;
  return {std::move(next), {effect::StoreAbort{abort.outcome}}};
}

Step on(const Stopping& state, const event::Remove& /*event*/, Instant now) {
  Stopping next = state;
  next.removed = true;
  return on(next, event::Kill{}, now);
}

Step on(const Stopping& state, const event::Deadline& /*event*/, Instant now) {
  Stopping run = state;
  run.hung = state.hung || (state.finished && !state.killed);
  Step next = kill(run, now);
  if (state.killed) next.effects = {effect::Abandon{}};
  return next;
}

Step on(const Stopping& state, const event::Exited& exited, Instant now) {
  return after_exit(state, state.parked ? forgiven(exited) : exited, now);
}

// After the process.

Step on(const Syncing& state, const event::Synced& synced, Instant now) {
  Outcome outcome = state.outcome;
  if (!synced.card_fault.empty()) {
    return {NoRun{},
            {effect::Say{Severity::kInfo, synced.card_fault + ", so it runs again"}, effect::DropFailure{},
             effect::Requeue{.unbooked = true}}};
  }
  if (synced.result) return {NoRun{}, {effect::Deliver{outcome}}};
  const Error& error = synced.result.error();
  if (error.shortage != Shortage::kNone && error.shortage != Shortage::kDisk)
    return {Syncing{outcome, Syncing::Stage::kDue, now + kShortageRetry}, {effect::RunFewer{error}}};
  // A second fsync would report success, though the kernel has dropped the data.
  if (outcome.kind != Outcome::Kind::kSucceeded) return {NoRun{}, {effect::Deliver{outcome}}};
  if (error.shortage == Shortage::kDisk) return {NoRun{}, {effect::RunFewer{error}, effect::StartOver{}}};
  outcome.kind = Outcome::Kind::kFailed;
  outcome.message = error.message;
  return {NoRun{}, {effect::Deliver{outcome}}};
}

/// A sync cannot be called off, and neither success nor failure would be true. It holds only its slot.
Step on(const Syncing& state, const event::Deadline& /*event*/, Instant now) {
  using enum Syncing::Stage;
  if (state.stage == kDue)
    return {Syncing{state.outcome, kUnderWay, now + kTimeToSync}, {effect::SyncOutputs{}}};
  Step next{Syncing{state.outcome, kOverdue, now + kTimeToSync}};
  const std::string slow =
      fmt::format("its outputs have not reached the disk after {}", to_string(kTimeToSync));
  if (state.stage == kUnderWay) next.effects.emplace_back(effect::Say{Severity::kNotice, slow});
  return next;
}

Step on(const Syncing& /*state*/, const event::Remove& /*event*/, Instant /*now*/) {
  return {NoRun{}, {effect::FreeSlot{}}};
}

}  // namespace

Step step(const State& state, const Event& event, Instant now) {
  Step next = std::visit([now](const auto& from, const auto& by) { return on(from, by, now); }, state, event);
  next.deadline = deadline_of(next.next);
  return next;
}

}  // namespace stoker::client::run
