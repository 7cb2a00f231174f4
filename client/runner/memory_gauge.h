// Measures the memory of tasks' processes. All that one turn of the loop asks for goes to one worker. A job
// for each task was turned down: each wakes a worker and the loop, and together they keep every worker from
// syncing results.
#pragma once

#include <functional>
#include <vector>

#include "client/loop/loop.h"
#include "client/runner/process_tree.h"

namespace stoker::client {

class MemoryGauge {
 public:
  using Callback = std::function<void(TreeMemory)>;

  explicit MemoryGauge(Loop& loop);

  /// `then` must outlive the wait, or be guarded by a Lifeline.
  void measure(int root_pid, Callback then);

 private:
  void hand_to_worker();

  Loop& loop_;
  std::vector<int> roots_;
  std::vector<Callback> callbacks_;  ///< One for each root.
  Timer timer_;
};

}  // namespace stoker::client
