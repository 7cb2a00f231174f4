// Shows how a batch is going: a bar that redraws itself on a terminal, and a line for each task elsewhere.
#pragma once

#include "client/cli/run_report.h"
#include "client/cli/time_left.h"
#include "client/loop/outlet.h"

namespace stoker::client {

class ProgressDisplay {
 public:
  struct Running {
    std::size_t tasks = 0;  ///< Those that compute.
    double done = 0;        ///< The sum of the fractions that unfinished tasks have done.
  };
  ProgressDisplay(Loop& loop, std::function<Running()> running, const RunTally& tally, Outlet& outlet);

  /// A line that stays, above the bar.
  static void say(Outlet& outlet, std::string_view line);
  void task_ended(const LocalResult& result);
  /// Removes the bar, and waits until all lines are out.
  void close();

 private:
  void draw();

  Loop& loop_;
  std::function<Running()> running_;
  const RunTally& tally_;
  Outlet& outlet_;
  bool terminal_;
  Timer timer_;
  Instant began_;
  double fraction_ = 0;
  std::optional<TimeLeft> time_left_;
};

}  // namespace stoker::client
