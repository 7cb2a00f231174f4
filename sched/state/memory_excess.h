// For how long tasks have held more main memory than they may.
#pragma once

#include <utility>

#include "sched/state/basics.h"

namespace stoker::sched::policy {

class MemoryExcess {
 public:
  explicit MemoryExcess(const Clock& clock) : clock_(clock) {}

  /// There is one now. Returns when it began.
  Instant note() { return since_.emplace(since_.value_or(clock_.now())); }
  void end() {
    since_.reset();
    told_ = false;
  }

  /// Whether the user may be told of it now, which is once.
  [[nodiscard]] bool take_turn_to_tell() { return !std::exchange(told_, true); }

 private:
  const Clock& clock_;
  std::optional<Instant> since_;
  bool told_ = false;
};

}  // namespace stoker::sched::policy
