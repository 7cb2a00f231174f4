// Shows how a batch is going: a bar that redraws itself on a terminal, and a line for each task elsewhere.
#pragma once

#include "client/cli/run_report.h"
#include "client/cli/time_left.h"
#include "client/loop/outlet.h"

namespace stoker::client {

class ProgressDisplay {
 public:
  ProgressDisplay(Loop& loop, const Engine& engine, const RunTally& tally, Outlet& outlet);

  /// A line that stays, above the bar.
  static void say(Outlet& outlet, std::string_view line);
  void task_ended(const LocalResult& result);
  /// Removes the bar, and waits until all lines are out.
  void close();

 private:
  [[nodiscard]] double fraction_done() const;
  void draw();

  Loop& loop_;
  const Engine& engine_;
  const RunTally& tally_;
  Outlet& outlet_;
  bool terminal_;
  Timer timer_;
  Instant began_;
  double fraction_ = 0;
  std::optional<TimeLeft> time_left_;
};

}  // namespace stoker::client
