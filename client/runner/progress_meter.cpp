#include "client/runner/progress_meter.h"

#include <algorithm>

namespace stoker::client {

ProgressMeter::ProgressMeter(const sched::Progress& resumed_from)
    : cpu_time_before_(resumed_from.cpu_time),
      progress_(resumed_from),
      checkpoint_stamp_(resumed_from.cpu_time) {}

void ProgressMeter::start_clock(Instant from) { running_since_ = running_since_.value_or(from); }

void ProgressMeter::stop_clock(Instant until) {
  progress_ = progress(until);
  running_since_.reset();
}

bool ProgressMeter::take_status(const AppStatus& status, bool may_be_stale) {
  reports_ = true;
  if (may_be_stale && status.cpu_time < progress_.cpu_time && status.checkpoint_cpu_time <= checkpoint_stamp_)
    return false;
  progress_.cpu_time = status.cpu_time.value_or(progress_.cpu_time);
  progress_.fraction_done = status.fraction_done.value_or(progress_.fraction_done);
  // Before its first checkpoint an app repeats `wu_cpu_time`, rounded to seven digits.
  const Seconds rounding =
      checkpoint_stamp_ == cpu_time_before_ ? checkpoint_stamp_ * 1e-6 + Seconds{1e-6} : Seconds{};
  if (!status.checkpoint_cpu_time || *status.checkpoint_cpu_time <= checkpoint_stamp_ + rounding)
    return false;
  checkpoint_stamp_ = *status.checkpoint_cpu_time;
  return true;
}

void ProgressMeter::take_memory(const TreeMemory& memory) {
  last_memory_ = memory;
  // Smoothed, so that one brief peak does not break the memory bound.
  memory_ = memory_ == Bytes{} ? memory.resident : Bytes{(memory_.count + memory.resident.count) / 2};
  peak_memory_ = std::max(peak_memory_, memory.resident);
}

void ProgressMeter::close(const std::optional<keeper::Record>& record, Instant now) {
  if (!record) return running_since_.reset();
  stop_clock(std::min(Instant{Seconds{record->ended_at}}, now));
  // The app's own last figure may be seconds old, and leaves out its children.
  progress_.cpu_time = std::max(progress_.cpu_time, cpu_time_before_ + Seconds{record->cpu_seconds});
  peak_memory_ = std::max(peak_memory_, Bytes{record->peak_bytes});
}

sched::Progress ProgressMeter::progress(Instant now) const {
  sched::Progress at = progress_;
  if (running_since_) at.run_time += std::max(Seconds{}, now - *running_since_);
  return at;
}

}  // namespace stoker::client
