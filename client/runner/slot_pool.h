// Hands out the folders under `slots/`. One that Stoker did not make, such as BOINC's, is left alone.
#pragma once

#include <deque>
#include <map>
#include <optional>
#include <set>

#include "base/files.h"
#include "base/ids.h"
#include "client/loop/lifeline.h"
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
  /// Calls `work` on another thread, then `then` on this one. Work in one slot is done in order, and the slot
  /// is not emptied before it is over.
  void work_in(int slot, std::function<Result<>()> work, std::function<void(Result<>)> then);
  [[nodiscard]] bool has_work(int slot) const { return work_.contains(slot); }
  /// It is no longer the task's, and is free once a worker has emptied it. The folder stays for the next
  /// task: making and removing one costs more than a short task does, and may wait for the disk.
  void give_back(int slot, TaskId task);
  /// The same for a slot in which a process may still be writing. The folder goes too.
  void abandon(int slot, TaskId task);

 private:
  struct Work {
    std::function<Result<>()> work;
    std::function<void(Result<>)> then;
  };

  void begin_work(int slot);
  void discard(const Path& folder);

  Loop& loop_;
  Path root_;
  std::map<int, std::optional<TaskId>> owners_;  ///< None if taken before this start, or being emptied.
  std::map<int, std::deque<Work>> work_;         ///< The first of each has begun.
  Lifeline lifeline_;
};

}  // namespace stoker::client
