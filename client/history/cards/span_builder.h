// Cuts one card's time into spans of work, and gaps with their reasons. No I/O, no clock.
//
// A span for each task was turned down: tasks overlap on a shared card, and may last a millisecond.
#pragma once

#include <map>

#include "base/ids.h"
#include "client/history/entries.h"

namespace stoker::client::history {

/// A shorter gap is a hand-off, and stays within its span.
constexpr Seconds kShortestGap{1};
/// A younger span takes in the next task too.
constexpr Seconds kShortestWork{10};

class SpanBuilder {
 public:
  SpanBuilder(coproc::DeviceId card, Moment now);

  void begin(TaskId task, const TaskLabel& label, Moment now);
  void cease(TaskId task, Moment now);
  /// For a card without work. A new cause begins a new gap.
  void explain(std::string cause, std::string reason, Moment now);
  /// Whether it has no work, and that has yet to be explained.
  [[nodiscard]] bool lacks_reason() const { return working_.empty() && open_.cause.empty(); }

  /// Appends the spans that have ended, and the open one as far as it has got.
  void drain(Moment now, std::vector<Span>& spans);

 private:
  /// Returns the date on the spans' own clock, which follows the real one only when that jumps.
  Time advance(Moment now);
  void start_span(Time from);
  void count_in(const TaskLabel& label);
  void copy_open_to(std::vector<Span>& spans) const;

  Seconds offset_;  ///< Of the date from the uptime.
  Span open_;
  std::map<TaskId, TaskLabel> working_;
  std::map<std::pair<std::string, std::string>, Seconds> held_;  ///< In the open span, by project and app.
  std::vector<Span> closed_;
};

}  // namespace stoker::client::history
