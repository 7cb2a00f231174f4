// Why something waits, runs or is not asked for. A reason is data, and is put into words only for display.
//
// A type for each cause was turned down: all of them come to "who, needs what, has what, says who", and one
// shape gives every cause a JSON form without code of its own.
#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "base/diagnostic.h"
#include "base/units.h"

namespace stoker::sched {

enum class Cause {
  // What a task or card is doing.
  kRunning,
  kStandby,
  kStopping,
  kHalted,
  kParking,
  kParked,
  kRestoring,
  kReleased,
  kFinishing,
  kHung,
  kWrongCard,
  kTuning,
  kNotTuned,
  kWaiting,
  kIdle,
  kNoTasks,
  kTaskCount,
  kReady,
  // A task that may not start anywhere.
  kDownloading,
  kTaskSuspended,
  kProjectSuspended,
  kPostponed,
  kNoVersion,
  kNoCard,
  // A card that can never take it.
  kUnusable,
  kRequirement,
  kSwitchedOff,
  kExcluded,
  kNotAllowed,
  kTooFewCards,
  kNoPeers,
  kOwnCard,
  kLessCapable,
  kSetAside,
  // A card that cannot take it now.
  kPaused,
  kShortage,
  kOnTrial,
  kOthersTry,
  kOtherModel,
  kUntried,
  kLimit,
  kCardLimit,
  kCardBusy,
  kTurn,
  kHeld,
  kCpuBacklog,
  kNotExited,
  kVideoMemory,
  kVideoMemoryTaken,
  kMeasuring,
  kExclusive,
  kHostMemory,
  kCpus,
  kTooSlow,
  kCardsAreFaster,
  kTeamBusy,
  // Its place in the queue.
  kBehind,
  kShare,
  kBackup,
  kDeadlineAtRisk,
  // Work fetch.
  kBufferLow,
  kInstanceIdle,
  kNoCpuNeeded,
  kBufferFull,
  kBarred,
  kRefused,
  kBackedOff,
  kOthersFirst,
  kAskedLater,
  kEnoughQueued,
  kUploadsLate,
  kNoDevice,
};

using Quantity = std::variant<std::monostate, double, Bytes, Seconds, std::string>;

struct Reason {
  Cause cause = Cause::kReady;
  std::string subject;  ///< The task, app, project, card or requirement concerned.
  Quantity need;
  Quantity have;
  std::optional<SourceLine> where;  ///< The setting responsible.
  std::optional<Time> until;
};

/// A reason, and the card, app or resource to which it applies.
struct Detail {
  std::string about;
  Reason reason;
};

struct Explanation {
  std::string about;
  Reason summary;
  std::vector<Detail> details;
};

/// A fixed word for programs: "video_memory".
[[nodiscard]] std::string_view name_of(Cause cause);
[[nodiscard]] std::string to_string(const Quantity& quantity);
/// A clause for people, with the file and line at its end.
[[nodiscard]] std::string to_string(const Reason& reason);

}  // namespace stoker::sched
