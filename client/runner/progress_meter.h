// What one process has done and used, from the clock, the app's own reports, /proc and its keeper's record.
#pragma once

#include <optional>

#include "client/runner/app_messages.h"
#include "client/runner/keeper/wire.h"
#include "client/runner/process_tree.h"
#include "sched/work.h"

namespace stoker::client {

class ProgressMeter {
 public:
  explicit ProgressMeter(const sched::Progress& resumed_from);

  /// Run time counts from `from`, or until `until`. Either does nothing if the clock is that way already.
  void start_clock(Instant from);
  void stop_clock(Instant until);

  /// Returns whether it tells of a new checkpoint. `may_be_stale`: a later one may have come by another way.
  [[nodiscard]] bool take_status(const AppStatus& status, bool may_be_stale);
  /// The app reports its own CPU time. That of its whole process would include its earlier tasks.
  void expect_status() { reports_ = true; }
  /// That of its processes, for an app that reports none.
  void take_cpu_time(Seconds cpu_time) { progress_.cpu_time = cpu_time_before_ + cpu_time; }
  void take_memory(const TreeMemory& memory);
  /// The process has ended. Without a record, nobody knows when.
  void close(const std::optional<keeper::Record>& record, Instant now);

  [[nodiscard]] sched::Progress progress(Instant now) const;
  [[nodiscard]] bool app_reports() const { return reports_; }
  [[nodiscard]] Bytes memory() const { return memory_; }
  [[nodiscard]] const TreeMemory& last_memory() const { return last_memory_; }
  [[nodiscard]] Bytes peak_memory() const { return peak_memory_; }

 private:
  Seconds cpu_time_before_;
  sched::Progress progress_;  ///< Its run time is that before `running_since_`.
  std::optional<Instant> running_since_;
  Seconds checkpoint_stamp_;
  Bytes memory_;
  TreeMemory last_memory_;
  Bytes peak_memory_;
  bool reports_ = false;
};

}  // namespace stoker::client
