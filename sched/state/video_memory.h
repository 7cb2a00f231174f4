// How much of each card's memory other programs and the driver hold, and how old that knowledge is.
#pragma once

#include <map>
#include <span>

#include "sched/state/plan_builder.h"

namespace stoker::sched::policy {

constexpr Seconds kFreshReading{60};
/// How long anything waits for a reading that may never come.
constexpr Seconds kReadingWait{3};

class VideoMemory {
 public:
  explicit VideoMemory(const Clock& clock) : clock_(clock) {}

  /// Keeps what is known of the cards that stay.
  void set_cards(std::span<const Card> cards);
  /// What others hold is at least `least`, and at most `most`.
  void narrow(const Card& card, Bytes least, Bytes most);
  /// Readings have come, whether or not they tell of every card.
  void note_readings();
  /// Whoever held memory there has left.
  void outdate(DeviceId card) { gauges_.at(card) = {{}, kLongAgo}; }
  /// Stops waiting for readings that are overdue.
  void catch_up();

  /// Asks for a reading if the last is old, and returns whether one is awaited.
  bool await_reading(const Card& card, PlanBuilder& plan);
  /// Asks for one reading, once `due` has come.
  void await_reading_at(const Card& card, Instant due, PlanBuilder& plan);
  void ask_for_readings(PlanBuilder& plan) const;

  [[nodiscard]] Bytes taken(const Card& card) const { return gauges_.at(card.id()).taken; }
  /// Whether other programs hold more of it than the driver alone would.
  [[nodiscard]] bool others_hold(const Card& card) const;
  [[nodiscard]] bool measuring(const Card& card) const;

 private:
  struct Gauge {
    Bytes taken;
    std::optional<Instant> measured_at;
    std::optional<Instant> awaited_until;
  };

  const Clock& clock_;
  std::map<DeviceId, Gauge> gauges_;
  bool settled_ = true;  ///< Every card has been measured, and no reading is awaited.
};

}  // namespace stoker::sched::policy
