// How often a study's tasks have to leave their card, for a pause. Sharing stretches each
// task, so one that makes no checkpoints has more to lose, and may never end.
#pragma once

#include <cmath>
#include <optional>

#include "base/units.h"

namespace stoker::sched::tuner {

class Interruptions {
 public:
  void pass_time(Seconds passed) {
    const double kept = std::exp(-passed / kMemory);
    computed_ = kept * computed_ + passed;
    count_ *= kept;
  }

  /// `part` is the task's share of its card.
  void note(double part, bool could_park) {
    count_ += part;
    could_park_ = could_park;
  }

  /// The time that tasks compute between two. A single one may be an exception, so it counts for half.
  [[nodiscard]] std::optional<Seconds> mean_gap() const {
    return count_ > 0.5 ? std::optional{computed_ / (count_ - 0.5)} : std::nullopt;
  }
  [[nodiscard]] bool could_park() const { return could_park_; }

 private:
  static constexpr Seconds kMemory{3 * 86400};

  Seconds computed_{};
  double count_ = 0;
  bool could_park_ = true;
};

}  // namespace stoker::sched::tuner
