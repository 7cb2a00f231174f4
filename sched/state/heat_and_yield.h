// Pauses that follow from a card's live state: it is too hot, or another program wants it.
//
// While a task of ours runs, the card's load says nothing about anyone else. So another program shows by
// taking video memory, and once we have left, by the load. Giving way to every process that is there was
// turned down: a card that drives a desktop would never compute.
#pragma once

#include "sched/pauses.h"
#include "sched/state/bookings.h"
#include "sched/state/plan_builder.h"

namespace stoker::sched::policy {

class HeatAndYield {
 public:
  HeatAndYield(const Clock& clock, const Rules& rules, const Bookings& bookings)
      : clock_(clock), rules_(rules), bookings_(bookings) {}

  /// Returns whether the card is now left to another program, and was not before. If `explained`, the card's
  /// load is that of another client, whose claim settles who has the card.
  [[nodiscard]] bool note_reading(const Card& card, const coproc::Reading& reading, bool explained,
                                  PlanBuilder& plan);
  /// Settles each card's pause, and returns whether one has been taken back from another program.
  [[nodiscard]] bool review(PlanBuilder& plan);
  /// Holds work back from a card that has not been watched, since it may be in use by now.
  void look_before_use(const Card& card, PlanBuilder& plan);

  /// Whether a rule makes its readings matter.
  [[nodiscard]] bool watches(const Card& card) const;
  [[nodiscard]] const Pause* pause(const Card& card) const;
  [[nodiscard]] bool yielded(const Card& card) const;

 private:
  struct Watch {
    std::optional<Pause> pause;
    std::optional<Instant> read_at;
    std::optional<Instant> look_until;
    std::optional<Instant> hot_at;  ///< Of the last reading, while it rests.
    bool told_of_no_sensor = false;
    std::optional<std::vector<coproc::CardUser>> settled_users;  ///< Other programs, as they were when quiet.
    std::optional<Instant> newcomer_since;
    std::optional<Instant> wanted_by_others_at;  ///< Set while it is left to them.
  };

  [[nodiscard]] const Yielding* yielding_of(const Card& card) const;
  void note_temperature(const Card& card, const Ceiling& rule, std::optional<double> celsius,
                        PlanBuilder& plan);
  void note_others(const Card& card, const coproc::Reading& reading);
  std::optional<Pause> pause_for_others(Watch& watch, const Yielding* rule, PlanBuilder& plan) const;
  std::optional<Pause> pause_for_heat(Watch& watch, const Ceiling* rule, PlanBuilder& plan) const;

  const Clock& clock_;
  const Rules& rules_;
  const Bookings& bookings_;
  std::map<DeviceId, Watch> watches_;
};

}  // namespace stoker::sched::policy
