// How a task's process ended, and what that means for the task.
#pragma once

#include <optional>
#include <string>

#include "base/result.h"
#include "client/runner/app_messages.h"
#include "client/runner/keeper/wire.h"
#include "sched/work.h"

namespace stoker::client {

struct ExitEvidence {
  std::optional<keeper::Record> record;  ///< None if the keeper was killed, or the host went down.
  std::optional<int> finish_status;      ///< What the finish file holds, if there is one.
  std::optional<TemporaryExit> temporary_exit;
  bool boinc_app = false;
  bool orphans_must_end = false;
};

/// What confinement had to do with a failure.
struct Refusal {
  std::string what;  ///< Empty if the app's words point to nothing.
  std::string mend;
};

struct ProcessExit {
  enum class Kind {
    kSucceeded,
    kFailed,
    kInterrupted,  ///< From outside: it starts again, however often that happens.
    kGaveUp,       ///< By itself, without a result: it starts again, but not for ever.
  };
  Kind kind = Kind::kSucceeded;
  int exit_status = 0;
  std::string message;
  Seconds retry_after{};
  std::optional<Error> shortage;  ///< What the host lacked, if that may be why it ended.
  std::optional<int> finish_status;
  bool excused = false;         ///< If it has failed, tuning may be the cause.
  bool lost_server = false;     ///< Its MPS server failed under it.
  bool temporary = false;       ///< It gave up by boinc_temporary_exit().
  bool disk_was_full = false;   ///< When it ended, or under an earlier client.
  bool killed_orphans = false;  ///< The message then says so, also after a success.

  sched::Progress progress;
  Bytes peak_memory;
  bool process_stays = false;      ///< Only its task has ended, and it waits for another.
  std::optional<Refusal> refusal;  ///< Set if it has failed, and was confined.
};

/// Leaves out what the process used.
[[nodiscard]] ProcessExit judge_exit(const ExitEvidence& evidence);

}  // namespace stoker::client
