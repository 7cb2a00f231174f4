// Runs fewer tasks while the host is short of something, and feels its way back.
//
// Letting each start wait by itself was turned down: the scheduler would count those tasks as running, could
// not say why a card is idle, and could not give cards the first pick of what the host does have.
#pragma once

#include <functional>

#include "client/loop/shortages.h"
#include "sched/scheduler.h"

namespace stoker::client {

class ProcessLimiter {
 public:
  struct Hooks {
    std::function<int()> count_processes;
    std::function<void(std::optional<sched::ProcessLimit>)> set_limit;
  };

  ProcessLimiter(Loop& loop, Shortages& shortages, Hooks hooks);

  /// Allows no more processes than there are now.
  void run_fewer(const Error& shortage);
  /// Allows none for as long as this is set, whatever the limit.
  void bar_starts(const std::optional<Error>& shortage);
  /// The disk may have room again.
  void retry_soon();
  [[nodiscard]] int count_processes() const { return hooks_.count_processes(); }
  /// Fails if the host has been found short of processes after `since`.
  [[nodiscard]] Result<> check_processes_since(Instant since) const;

 private:
  void try_more();
  void pass_on() const { hooks_.set_limit(bar_ ? bar_ : limit_); }

  Loop& loop_;
  Shortages& shortages_;
  Hooks hooks_;
  std::optional<sched::ProcessLimit> limit_;
  std::optional<sched::ProcessLimit> bar_;
  bool for_all_ = false;  ///< No task can start, however few run.
  int raise_by_ = 1;      ///< More than 1 if the limit has been raised since the last shortage.
  Seconds pause_ = kShortageRetry;
  std::optional<std::pair<Instant, Error>> last_lack_of_processes_;
  Timer timer_;
};

}  // namespace stoker::client
