// Spreads the aborting of many waiting tasks over turns of the loop, since each costs a few commits. The
// scheduler forgets them all at once, so none of them starts meanwhile.
#pragma once

#include "client/engine/runs.h"

namespace stoker::client {

class AbortQueue {
 public:
  AbortQueue(const RunContext& context, Runs& runs);

  /// A task that has begun is aborted at once, and so are the first few others of a turn.
  void add(TaskId id, Outcome outcome);
  /// For a task that has gone.
  void forget(TaskId id) { waiting_.erase(id); }
  /// Aborts all that wait, however long that takes.
  void flush() { work_off(waiting_.size()); }
  [[nodiscard]] bool empty() const { return waiting_.empty(); }

 private:
  void work_off(std::size_t most);

  const RunContext& context_;
  Runs& runs_;
  std::map<TaskId, Outcome> waiting_;
  std::size_t done_this_turn_ = 0;
  Timer next_turn_;
};

}  // namespace stoker::client
