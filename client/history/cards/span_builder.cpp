#include "client/history/cards/span_builder.h"

#include <algorithm>
#include <utility>

namespace stoker::client::history {
namespace {

constexpr Seconds kLeastJump{2};

Seconds offset_at(Moment now) { return now.date.time_since_epoch() - now.uptime.time_since_epoch(); }

}  // namespace

SpanBuilder::SpanBuilder(coproc::DeviceId card, Moment now)
    : offset_(offset_at(now)), open_{card, now.date, now.date} {}

Time SpanBuilder::advance(Moment now) {
  // The machine has slept, or its clock has been set.
  if (const Seconds jump = offset_at(now) - offset_; std::chrono::abs(jump) > kLeastJump) {
    const Span before = open_;
    offset_ += jump;
    start_span(before.to + jump);
    open_.cause = before.cause;
    open_.reason = before.reason;
  }
  const Time date{now.uptime.time_since_epoch() + offset_};
  if (!working_.empty()) open_.busy += date - open_.to;
  for (const auto& [task, label] : working_) held_[{label.project, label.app}] += date - open_.to;
  // After work it is not known yet whether a gap or a hand-off has begun.
  if (!working_.empty() || open_.at_once == 0) open_.to = date;
  return date;
}

void SpanBuilder::start_span(Time from) {
  copy_open_to(closed_);
  open_ = {open_.card, from, from};
  held_.clear();
  for (const auto& [task, label] : working_) count_in(label);
}

void SpanBuilder::count_in(const TaskLabel& label) {
  if (open_.at_once == 0) open_.task = label.name;
  if (open_.task != label.name) open_.task.clear();
  open_.at_once = std::max(open_.at_once, static_cast<int>(working_.size()));
}

void SpanBuilder::begin(TaskId task, const TaskLabel& label, Moment now) {
  const Time date = advance(now);
  open_.to = date;
  if (open_.at_once == 0 || date - open_.from >= kShortestWork) start_span(date);
  working_[task] = label;
  count_in(label);
}

void SpanBuilder::cease(TaskId task, Moment now) {
  const Time date = advance(now);
  working_.erase(task);
  if (!working_.empty() && date - open_.from >= kShortestWork) start_span(date);
}

void SpanBuilder::explain(std::string cause, std::string reason, Moment now) {
  const Time date = advance(now);
  if (!working_.empty() || (open_.at_once > 0 && date - open_.to < kShortestGap)) return;
  if (open_.at_once > 0 || (!open_.cause.empty() && open_.cause != cause)) start_span(open_.to);
  open_.to = date;
  open_.cause = std::move(cause);
  open_.reason = std::move(reason);
}

void SpanBuilder::copy_open_to(std::vector<Span>& spans) const {
  if (open_.to <= open_.from || (open_.at_once == 0 && open_.cause.empty())) return;
  Span& span = spans.emplace_back(open_);
  const auto longest = std::ranges::max_element(held_, {}, [](const auto& one) { return one.second; });
  if (longest != held_.end()) std::tie(span.project, span.app) = longest->first;
}

void SpanBuilder::drain(Moment now, std::vector<Span>& spans) {
  advance(now);
  for (Span& span : std::exchange(closed_, {})) spans.push_back(std::move(span));
  copy_open_to(spans);
}

}  // namespace stoker::client::history
