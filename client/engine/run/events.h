// All that can happen to a run.
#pragma once

#include "client/engine/run/views.h"

namespace stoker::client::run {
namespace event {

// The first event of a run.
struct Start {
  bool standby = false;
};
/// A process of an earlier client, which the scheduler has booked.
struct Adopted {
  bool released = false;
  bool parked = false;  ///< Or on its way there or back.
};
/// One that it has not.
struct FoundLeftover {
  bool standby = false;
  std::optional<Outcome> aborted;
  bool may_checkpoint = false;  ///< Nothing waits for its cards, so it is asked to quit and not killed.
};

// From the scheduler, the user and the task's source. `listens` is as in ProcessStatus.
struct Promote {};
struct Halt {};
struct Resume {};
struct Park {
  Bytes most;  ///< Of video memory, on each card.
};
struct Restore {
  Bytes size;
};
/// The owner allows CPU tasks only a part of the time.
struct Throttle {
  bool rests = false;
};
struct Stop {
  bool listens = false;
  bool may_restore = false;  ///< No other task needs its cards, so a parked one may go back to checkpoint.
};
struct Kill {};
struct Abort {
  Outcome outcome;
  bool listens = false;
};
/// The source has forgotten the task.
struct Remove {};

// From the launcher.
struct SlotFilled {};
struct IdleWorkersChanged {};
struct ProcessStarted {};
struct CouldNotStart {
  Error error;
};
struct Synced {
  Result<> result;
  std::string card_fault;  ///< As in Exited, for one that has come to light since.
};

// From the process.
struct CardsReleased {};
struct Finished {
  int exit_status = 0;
  std::optional<Error> shortage;  ///< What the host lacked, if that is a failure.
};
struct Unresponsive {};
struct ParkingAnswered {
  coproc::ParkingAnswer answer;
};
struct Exited {
  ProcessExit exit;
  int give_ups = 0;          ///< Of the task's earlier runs since its last checkpoint.
  bool bad_outputs = false;  ///< It claims a success that its source will report as a failure.
  std::string card_fault;    ///< What has gone wrong with its card, if anything has.
};

struct Deadline {};

}  // namespace event

using Event = std::variant<event::Start, event::Adopted, event::FoundLeftover, event::Promote, event::Halt,
                           event::Resume, event::Park, event::Restore, event::Throttle, event::Stop,
                           event::Kill, event::Abort, event::Remove, event::SlotFilled,
                           event::IdleWorkersChanged, event::ProcessStarted, event::CouldNotStart,
                           event::Synced, event::CardsReleased, event::Finished, event::Unresponsive,
                           event::ParkingAnswered, event::Exited, event::Deadline>;

}  // namespace stoker::client::run
