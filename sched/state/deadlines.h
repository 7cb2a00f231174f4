// What the last forecast found about deadlines, and whether that still holds.
#pragma once

#include <map>

#include "sched/state/basics.h"

namespace stoker::sched::policy {

struct DeadlineForecast {
  PerSide<std::optional<Time>> urgent_until;  ///< Tasks that are due by then go first.
  PerSide<bool> at_risk{};                    ///< Some are late even so...
  std::map<ProjectId, std::size_t> late;      ///< ...this many.
  Seconds slack = Seconds::max();  ///< The time that the cards could lose before a task would be late.
};

class Deadlines {
 public:
  explicit Deadlines(const Clock& clock) : clock_(clock) {}

  /// `revision` is that of the queues.
  void set(DeadlineForecast forecast, std::uint64_t revision) {
    forecast_ = std::move(forecast);
    made_ = {clock_.date(), clock_.now()};
    revision_ = revision;
  }

  /// For when no task has a deadline.
  void clear() {
    forecast_ = {};
    revision_.reset();
  }

  /// Whether late tasks may be told of now. If so, they may not be again for some hours.
  [[nodiscard]] bool take_turn_to_warn() {
    if (clock_.now() - warned_at_ < kBetweenWarnings) return false;
    warned_at_ = clock_.now();
    return true;
  }

  [[nodiscard]] const DeadlineForecast& forecast() const { return forecast_; }
  [[nodiscard]] Instant expiry() const { return made_.uptime + kLife; }

  /// A jump of the date ends it too, since that moves every deadline.
  [[nodiscard]] bool holds_for(std::uint64_t revision) const {
    return revision_ == revision && clock_.now() < expiry() &&
           std::chrono::abs(clock_.date() - made_.date) < kLife;
  }

 private:
  static constexpr Seconds kLife{300};
  static constexpr Seconds kBetweenWarnings{6 * 3600};

  const Clock& clock_;
  DeadlineForecast forecast_;
  Moment made_;
  std::optional<std::uint64_t> revision_;
  Instant warned_at_ = kLongAgo;
};

}  // namespace stoker::sched::policy
