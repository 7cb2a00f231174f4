// What the preferences allow in given surroundings. No I/O, and no clock.
#pragma once

#include "client/governor/lookout.h"
#include "client/settings/settings.h"

namespace stoker::client {

/// A moment on the local clock.
struct WeekTime {
  int day = 0;  ///< 0 is Sunday.
  double hour = 0;
};

[[nodiscard]] WeekTime week_time(Time time);

/// The suspensions hold for an activity whose mode is Mode::kAuto.
struct Allowance {
  std::optional<Suspension> tasks;
  std::optional<Suspension> gpus;
  std::optional<Suspension> network;
  bool in_use = false;
  std::optional<Seconds> changes_in;  ///< With the passing of time alone, at the soonest.
};

[[nodiscard]] Allowance allowance(const Settings& settings, const Surroundings& around, WeekTime now);

void add_start_delay(const Settings& settings, Seconds since_start, Allowance& allowed);
void add_quota(const Settings& settings, const std::function<Bytes(int days)>& traffic, Allowance& allowed);

/// What allowance() needs to know, given which of tasks and GPUs follow the preferences.
[[nodiscard]] Interests interests(const Settings& settings, bool tasks_follow, bool gpus_follow);

}  // namespace stoker::client
