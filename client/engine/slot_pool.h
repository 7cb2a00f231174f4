// Hands out the folders under `slots/`. One that Stoker did not make, such as BOINC's, is left alone.
#pragma once

#include <map>
#include <optional>
#include <set>

#include "base/files.h"
#include "base/ids.h"
#include "client/loop/loop.h"

namespace stoker::client {

class SlotPool {
 public:
  /// Clears away what a crash left of slots that are not `in_use`, unless the store could not tell which are.
  SlotPool(Loop& loop, const Path& data_dir, const Result<std::set<int>>& in_use);

  [[nodiscard]] Path path(int slot) const { return root_ / std::to_string(slot); }

  /// Makes the free slot with the lowest number, marked as the task's.
  [[nodiscard]] Result<int> take(TaskId task);
  [[nodiscard]] bool belongs_to(int slot, TaskId task) const;
  /// The number is free at once; the files go in the background.
  void give_back(int slot, TaskId task);

 private:
  void discard(const Path& folder);

  Loop& loop_;
  Path root_;
  std::map<int, std::optional<TaskId>> owners_;  ///< Unknown for a slot taken before this start.
};

}  // namespace stoker::client
