// The line to the process's keeper, over which one task is exchanged for the next (docs/app-protocol.md).
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace stoker::api {

struct NextTask {
  std::vector<std::string> words;  ///< Its command line.
  int gate = -1;
};

class Keeper {
 public:
  /// Absent unless this very program is the task's: a script around it has its own part in each task. In an
  /// interpreter the task's program may also be `script`, which is otherwise null.
  [[nodiscard]] static Keeper inherit(const char* script);

  [[nodiscard]] bool present() const { return fd_ >= 0; }

  /// Reports that the task is done, and waits for another. If one comes, the current folder, stdout, stderr
  /// and the environment are then that task's.
  [[nodiscard]] std::optional<NextTask> next_task() const;

 private:
  int fd_ = -1;
};

}  // namespace stoker::api
