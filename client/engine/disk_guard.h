// A full or read-only disk is no task's fault. Steps that need the disk wait here until it takes writes
// again.
#pragma once

#include <functional>
#include <vector>

#include "base/files.h"
#include "base/log.h"
#include "client/loop/loop.h"

namespace stoker::client {

class DiskGuard {
 public:
  DiskGuard(Loop& loop, Path data_dir, Log log);

  /// Tries a write, to tell a failure of the disk from any other. Says so if the answer has changed.
  [[nodiscard]] bool check();
  /// What the last check found.
  [[nodiscard]] bool writable() const { return writable_; }

  /// Calls `step` in a few seconds, or as much later as the disk needs.
  void retry_later(std::function<void()> step);

 private:
  void retry();

  Path data_dir_;
  Log log_;
  Timer timer_;
  bool writable_ = true;
  std::vector<std::function<void()>> steps_;
};

}  // namespace stoker::client
