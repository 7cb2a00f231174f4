// One task's process, as the engine sees it. It knows how to talk to the app; what to say, and when, is the
// affair of the run's state machine.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "client/runner/process_exit.h"
#include "coproc/parking.h"

namespace stoker::client {

/// What a process reports. Only `exited` may destroy it.
struct ProcessNews {
  std::function<void(int pid)> spawned;
  std::function<void()> reached_gate;
  std::function<void()> passed_gate;
  std::function<void()> released;                 ///< It is done with its cards.
  std::function<void(int exit_status)> finished;  ///< It has called boinc_finish(). This may be repeated.
  std::function<void(const sched::Progress&)> checkpointed;
  std::function<void()> posted;        ///< It has left a trickle or an upload request.
  std::function<void()> unresponsive;  ///< It has not read its messages for minutes.
  std::function<void(coproc::ParkingAnswer)> parking_answered;
  std::function<void(ProcessExit)> exited;
};

struct ProcessStatus {
  int pid = 0;  ///< 0 until its keeper has answered.
  sched::Progress progress;
  Bytes memory;          ///< Smoothed.
  bool listens = false;  ///< It is known to read its control channel. Any other is steered by signals.
  /// Its run time when a finish file appeared that one of its children may have written.
  std::optional<Seconds> finish_file_at;
  Bytes resident;                 ///< At the last measurement.
  bool inherited_excuse = false;  ///< The client that it was adopted from had called it excusable.
  Bytes swapped;
};

enum class EndRequest {
  kLeaveStandby,
  kQuit,  ///< After a checkpoint, if it can make one.
  kAbort,
};

enum class SuspendMode {
  kNone,
  kAtSafePoint,  ///< If the app listens.
  kAtOnce,
  kByDriver,  ///< It is let run, since parking needs a thread of it, but that counts as no run time.
};

class TaskProcess {
 public:
  virtual ~TaskProcess() = default;

  /// Ends standby.
  virtual void open_gate() = 0;
  virtual void set_suspended(SuspendMode mode) = 0;
  /// Parks or restores it, with `size` as in the order. `parking_answered` follows, unless it ends first.
  virtual void move_video_memory(coproc::ParkingOrder::Verb verb, Bytes size) = 0;
  virtual void ask_to_end(EndRequest request) = 0;
  virtual void kill() = 0;
  /// Gives up on a process that has outlived kill(). It reports `exited` at once.
  virtual void abandon() = 0;

  /// Notes whether its failure would be excused, for a client that adopts it and knows of no trial.
  virtual void set_excusable(bool excusable) = 0;
  virtual void request_checkpoint() = 0;
  virtual void notify(std::string message) = 0;
  /// Rewrites `init_data.xml`, and tells the app to read it again.
  [[nodiscard]] virtual Result<> update_init_data(std::string elements) = 0;

  /// About once a second: takes the app's messages, and gives it a heartbeat.
  virtual void poll() = 0;
  /// Reads its use of CPUs, and of memory, which shows in status() a moment later.
  virtual void measure() = 0;
  [[nodiscard]] virtual ProcessStatus status() const = 0;
};

}  // namespace stoker::client
