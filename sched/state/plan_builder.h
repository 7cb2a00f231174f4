// Gathers the next Plan. It can only be written to, so no stage can learn anything from it.
#pragma once

#include <algorithm>
#include <utility>

#include "sched/plan.h"
#include "sched/state/basics.h"

namespace stoker::sched::policy {

class PlanBuilder {
 public:
  explicit PlanBuilder(const Clock& clock) : clock_(clock) {}

  /// Takes any alternative of Action.
  template <class One>
  void add(One action) {
    plan_.actions.emplace_back(std::move(action));
  }
  void notify(std::string text) { add(Notice{std::move(text)}); }
  void want_readings() { plan_.wants_readings = true; }
  void want_readings_soon() { plan_.wants_readings = plan_.wants_readings_soon = true; }
  void want_cards(std::vector<DeviceId> cards) { plan_.cards_wanted = std::move(cards); }
  void want_statistics_saved() { plan_.wants_statistics_saved = true; }

  /// Does nothing if that time has come.
  void wake_at(Instant time) {
    if (time > clock_.now()) wake_ = std::min(wake_.value_or(time), time);
  }

  /// For a process that has ended by itself since it was told to.
  void withdraw_stop(TaskId task) {
    std::erase_if(plan_.actions, [task](const Action& action) {
      const auto* stop = std::get_if<Stop>(&action);
      return stop != nullptr && stop->task == task;
    });
  }

  [[nodiscard]] Plan take() {
    if (const auto wake = std::exchange(wake_, std::nullopt)) plan_.look_again_in = *wake - clock_.now();
    return std::exchange(plan_, {});
  }

 private:
  const Clock& clock_;
  Plan plan_;
  std::optional<Instant> wake_;
};

}  // namespace stoker::sched::policy
