// Runs the user's hooks. Each has a line of its own, so one that hangs delays only its own next events.
#pragma once

#include <deque>

#include "base/log.h"
#include "client/hooks/event.h"
#include "client/hooks/hook_run.h"

namespace stoker::client::hooks {

class HookQueue {
 public:
  using Ended = std::function<void(const Result<>&)>;

  HookQueue(Loop& loop, Path data_dir, Log log)
      : loop_(loop), data_dir_(std::move(data_dir)), log_(std::move(log)) {}

  /// A failure becomes a notice, and `ended` hears of it too.
  void run(const config::HookSettings& hook, Event event, Ended ended = {});

 private:
  struct Call {
    config::HookSettings hook;
    Event event;
    Ended ended;
  };
  struct Line {
    std::deque<Call> calls;  ///< The first is under way.
    std::optional<HookRun> run;
  };

  void start_first(const std::vector<std::string>& words);
  void conclude(const Call& call, const Result<>& outcome) const;

  Loop& loop_;
  Path data_dir_;
  Log log_;
  std::map<std::vector<std::string>, Line> lines_;  ///< By the arguments and the command.
};

}  // namespace stoker::client::hooks
