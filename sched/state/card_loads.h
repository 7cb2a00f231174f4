// How much other programs use each card, for a batch that has a choice of cards.
//
// Unlike yielding, this only ranks the cards: a batch that needs them all gets them all.
#pragma once

#include <map>

#include "sched/state/plan_builder.h"

namespace stoker::sched::policy {

class CardLoads {
 public:
  /// A batch takes the lowest. A daemon leaves when it is asked to, and no other program does.
  enum class Load { kNone, kDaemon, kMemory, kBusy };

  explicit CardLoads(const Clock& clock) : clock_(clock) {}

  /// `reading` is null if a round of readings did not tell of the card.
  void note_reading(const Card& card, const coproc::Reading* reading);
  /// What was seen there no longer holds, and is not worth another look.
  void clear(DeviceId card) { gauges_[card] = {Load::kNone, clock_.now()}; }
  /// Asks for a reading if the last is old.
  void await_reading(const Card& card, PlanBuilder& plan);

  [[nodiscard]] bool awaited(DeviceId card) const;
  [[nodiscard]] Load of(DeviceId card) const;

 private:
  struct Gauge {
    Load load = Load::kNone;
    Instant read_at = kLongAgo;
    Instant awaited_until = kLongAgo;
  };

  const Clock& clock_;
  std::map<DeviceId, Gauge> gauges_;
};

}  // namespace stoker::sched::policy
