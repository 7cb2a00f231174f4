// One process of a hook, from its start to its end or its time limit.
//
// A timer looks after it. That is too coarse for a task, but it costs a hook nothing, and one that floods its
// output cannot keep the loop busy.
#pragma once

#include "client/loop/lifeline.h"
#include "client/runner/detached.h"

namespace stoker::client::hooks {

class HookRun {
 public:
  /// `ended` gets what went wrong, if anything did. It is not called from here, and may destroy this object.
  HookRun(Loop& loop, Detached process, Seconds limit, std::function<void(const Result<>&)> ended);
  HookRun(const HookRun&) = delete;
  HookRun& operator=(const HookRun&) = delete;
  /// Kills it, with its process group.
  ~HookRun();

 private:
  struct Child {
    int pid = 0;
    UniqueFd output;
  };

  /// It may wait for a disk, so it is for a worker.
  [[nodiscard]] static Result<Child> start(Detached process);
  void look();
  void end(std::string_view trouble);

  Loop& loop_;
  Seconds limit_;
  std::function<void(const Result<>&)> ended_;
  Child child_;
  Instant began_;
  std::string last_output_;
  bool killed_ = false;
  Timer timer_{loop_, [this] { look(); }};
  Lifeline lifeline_;
};

}  // namespace stoker::client::hooks
