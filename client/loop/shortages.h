// The one way to wait out what the host lacks: disk, descriptors, processes, memory or one of Stoker's own
// programs. A step that fails for such a cause fails nobody. It is tried again, and the user is told once.
//
// A loop of retries in each part was turned down: each had a delay, a message and a list of causes of its
// own.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "base/files.h"
#include "base/log.h"
#include "client/loop/loop.h"

namespace stoker::client {

constexpr Seconds kShortageRetry{3};

class Shortages {
 public:
  Shortages(Loop& loop, Path data_dir, Log log);

  /// Calls `step` in a few seconds, or, if the disk may be the cause, once the data directory takes writes
  /// again. If it fails again, it calls this again. An error that is no shortage may wait here too, if its
  /// step must never be given up. `step` must outlive the wait, or be guarded by a Lifeline.
  void wait(const Error& error, std::function<void()> step);

  /// For a program's start, before its loop runs: repeats `step` for as long as it fails for a shortage.
  template <class Step>
  [[nodiscard]] auto wait_out(Step step) {
    for (;; loop_.run()) {
      auto result = step();
      if (result || result.error().shortage == Shortage::kNone) return result;
      wait(result.error(), [this] { loop_.stop(); });
    }
  }

  /// Tells the user, unless the same cause has come up in the last few minutes.
  void report(const Error& error);

  /// Tries a write in the data directory, and reports it if that fails. It tells whether a failure that
  /// names no cause, such as an app's, came at a time when the host was short.
  [[nodiscard]] Result<> check_disk();
  /// Whether the last such write failed. They are repeated until one succeeds.
  [[nodiscard]] bool disk_is_full() const { return disk_is_full_; }
  [[nodiscard]] bool disk_was_full_after(Instant since) const { return last_full_ > since; }
  /// Cuts the wait short, since room has been made.
  void retry_soon();
  /// Called with each retry that finds the disk still full.
  std::function<void()> on_still_full = [] {};

 private:
  void retry();

  Loop& loop_;
  Path data_dir_;
  Log log_;
  Timer timer_;
  bool disk_is_full_ = false;
  std::optional<Instant> last_full_;
  std::map<std::string, Instant> last_seen_;  ///< By cause.
  std::vector<std::function<void()>> steps_;
  std::vector<std::function<void()>> disk_steps_;
};

}  // namespace stoker::client
