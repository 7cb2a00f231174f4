// All that a run can have done.
#pragma once

#include "base/log.h"
#include "client/engine/run/state.h"
#include "sched/plan.h"

namespace stoker::client::run {
namespace effect {

// To the launcher.
/// Answered by SlotFilled or CouldNotStart.
struct FillSlot {};
/// Answered at once by ProcessStarted or CouldNotStart, unless it has to `wait`.
struct StartProcess {
  bool standby = false;
  WorkerWait wait = WorkerWait::kNone;
};
/// Answered by Synced.
struct SyncOutputs {};
struct FreeSlot {};
/// Its failure is excused. Without a checkpoint, all that it wrote goes too, unless it `keeps_slot`.
struct DropFailure {
  bool keeps_slot = false;
};

// To the process.
struct OpenGate {};
struct SetSuspended {
  SuspendMode mode = SuspendMode::kNone;
};
/// Answered by ParkingAnswered.
struct MoveVideoMemory {
  coproc::ParkingOrder::Verb verb = coproc::ParkingOrder::Verb::kPark;
  Bytes size;
};
struct AskToEnd {
  EndRequest request = EndRequest::kQuit;
};
struct Kill {};
/// Answered at once by Exited.
struct Abandon {};

// To the scheduler.
struct TellReleased {};
struct TellFinished {
  bool succeeded = false;
};
struct TellParking {
  sched::ParkingNews news;
};
struct Unbook {
  sched::Exit exit;
};
/// For a task that has ended without being booked.
struct Unqueue {};

// To the store and the task's source.
struct StorePhase {};
struct StoreAbort {
  Outcome outcome;
};
/// It has no process any more, and resumes from its checkpoint.
struct Requeue {
  bool gave_up = false;
  bool unbooked = false;  ///< The scheduler has been told that it had ended.
};
/// What it wrote is lost, so it begins again in an empty slot.
struct StartOver {};
struct Deliver {
  Outcome outcome;
};

// To the rest of the client.
/// A failure may be the first sign that a card has gone.
struct SuspectCards {};
struct RunFewer {
  Error shortage;
};
struct Say {
  Severity severity = Severity::kInfo;
  std::string text;
};

}  // namespace effect

using Effect =
    std::variant<effect::FillSlot, effect::StartProcess, effect::SyncOutputs, effect::FreeSlot,
                 effect::DropFailure, effect::OpenGate, effect::SetSuspended, effect::MoveVideoMemory,
                 effect::AskToEnd, effect::Kill, effect::Abandon, effect::TellReleased, effect::TellFinished,
                 effect::TellParking, effect::Unbook, effect::Unqueue, effect::StorePhase, effect::StoreAbort,
                 effect::Requeue, effect::StartOver, effect::Deliver, effect::SuspectCards, effect::RunFewer,
                 effect::Say>;

struct Step {
  State next;
  std::vector<Effect> effects;  ///< To be carried out in order, once the run is in the `next` state.
  std::optional<Instant> deadline;
};

}  // namespace stoker::client::run
