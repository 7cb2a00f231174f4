// Looks at every process once a second: passes its progress on, holds it to its bounds, and throttles it.
#pragma once

#include <map>

#include "client/engine/runs.h"

namespace stoker::client {

class Supervisor {
 public:
  Supervisor(const RunContext& context, Runs& runs);

  /// To be called when a process may have started. With none, the supervisor sleeps.
  void wake();
  /// Lets CPU tasks run for only this part of the time, in whole seconds.
  void set_cpu_duty(double part) { cpu_duty_ = part; }
  /// With each process that a task has started counted as that task, idle workers' memory as free, and
  /// Stoker's MPS servers left out.
  [[nodiscard]] coproc::Reading by_task(coproc::Reading reading) const;

 private:
  void tick();
  void supervise(TaskId id, bool cpu_rests);

  const RunContext& context_;
  Runs& runs_;
  Timer timer_;
  std::int64_t ticks_ = 0;
  double cpu_duty_ = 1;
  double cpu_credit_ = 0;       ///< In ticks.
  std::map<TaskId, int> ages_;  ///< In ticks, without those on standby or parked.
};

}  // namespace stoker::client
