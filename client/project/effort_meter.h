// Adds the run time of a project's tasks to its Effort.
//
// It counts when a run begins or ends, and when asked. A timer was turned down: most hosts have no manager,
// and a crash costs only what the tasks then running have done since the last count.
#pragma once

#include <map>

#include "client/project/context.h"

namespace stoker::client::remote {

class EffortMeter {
 public:
  explicit EffortMeter(ProjectContext& project) : project_(project) {}

  /// May be repeated while the task runs.
  void begin(const Assignment& assignment);
  /// The project's state is saved with the task's ending.
  void end(TaskId task, Seconds run_time);
  void count_all();

 private:
  struct Run {
    double cpus = 0;
    double cards = 0;
    double card_flops = 0;  ///< At the peak of one card.
    Seconds counted{};
  };

  void count(Run& run, Seconds run_time);

  ProjectContext& project_;
  std::map<TaskId, Run> runs_;
};

}  // namespace stoker::client::remote
