// What the scheduler asks of the client. It takes each action as done from the moment it returns it.
#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "sched/work.h"

namespace stoker::sched {

struct AssignedCard {
  coproc::DeviceId card{};
  std::size_t opencl_route = 0;  ///< Which of the card's platforms, for an OpenCL class.
};

/// Start a process.
struct Start {
  TaskId task{};
  VersionId version{};
  std::vector<AssignedCard> cards;  ///< None for a CPU task.
  Usage usage;
  bool standby = false;               ///< Keep its gate shut until a Promote.
  std::optional<Seconds> time_limit;  ///< Of run time in all, scaled to these cards.
  std::vector<int> pinned_cpus;       ///< None for no pinning.
  bool isolate = false;               ///< Hide the other cards through CUDA_VISIBLE_DEVICES.
  int mps_percent = 0;                ///< As in Sharing. Only ever set for a CUDA task on one card.
};

/// Open the gate of a task on standby.
struct Promote {
  TaskId task{};
};

/// End a process, to start its task again later. What it holds stays booked until task_exited().
struct Stop {
  TaskId task{};
  std::string reason;
};

/// Halt a task in memory, since a Stop would lose what it has done since its last checkpoint.
struct Suspend {
  TaskId task{};
  std::string reason;
};

struct Resume {
  TaskId task{};
};

/// Move a task's video memory into its main memory, and halt it. Answered by ParkingNews; until then it gets
/// no other action than a Stop.
struct Park {
  TaskId task{};
  std::string reason;
  Bytes most;          ///< On each card. A task that holds more is only halted.
  bool again = false;  ///< It has just been found to hold more.
};

/// Move it back, if each of its cards has `size` free, and let it go on. Answered in the same way.
struct Restore {
  TaskId task{};
  Bytes size;
};

/// What has been set aside: a card, an app, or an app on one card.
struct Culprit {
  bool is_card = false;  ///< Whether the card is suspected, and not the app.
  std::optional<coproc::DeviceId> card;
  std::string project;  ///< These two are those of the last task to fail.
  std::string app;
};

/// Tell the user.
struct Notice {
  std::string text;
  bool only_for_log = false;
  std::optional<Culprit> set_aside;
};

using Action = std::variant<Start, Promote, Stop, Notice, Suspend, Resume, Park, Restore>;

struct Plan {
  std::vector<Action> actions;
  std::optional<Seconds> look_again_in;  ///< Ask again then, even if nothing has happened.
  bool wants_readings = false;           ///< Whether a decision hangs on the cards' live state.
  bool wants_readings_soon = false;      ///< And on learning of a change within a moment.
  /// In order: those that tasks are on, and with Claims::asks_first those that tasks could start on.
  std::vector<coproc::DeviceId> cards_wanted;
  bool wants_statistics_saved = false;  ///< At once: they hold something that a crash must not undo.
};

/// What has come of a Park or a Restore.
struct ParkingNews {
  enum class Kind {
    kAdopted,   ///< The last client had begun to park it. Other news follows, as after a Park.
    kParked,    ///< It held `size`.
    kTooLarge,  ///< It holds `size`, and is halted on its cards.
    kRefused,   ///< It is halted on its cards.
    kRestored,
    kNoRoom,  ///< Only `size` was free, or no probe could start. It is still parked.
    kRuined,  ///< It is being killed, and its task is to run again.
  };
  Kind kind = Kind::kParked;
  Bytes size;  ///< Of video memory, on each card.
  std::string why;
  bool lasting = false;  ///< The version's other tasks would fare no better.
};

/// How a process ended.
struct Exit {
  enum class Kind {
    kSucceeded,  ///< The scheduler forgets the task, as it does for the next two.
    kFailed,
    kAborted,        ///< By the user or the server: neither card nor app is to blame.
    kInterrupted,    ///< Queued again, from its last checkpoint.
    kStandbyFailed,  ///< Queued again, but not for standby.
    kExcused,        ///< It failed, and excuses_failure() said so. Queued again; `retry_reason` says how.
  };
  Kind kind = Kind::kSucceeded;
  Progress progress;
  Seconds retry_after{};  ///< For a temporary exit.
  std::string retry_reason;
  bool process_stays = false;  ///< It will take the version's next task, which then has nothing to start up.
  Bytes peak_memory;
  /// It has put itself off once more, with no checkpoint in between. That counts against a project's app.
  bool gives_up_again = false;
};

}  // namespace stoker::sched
