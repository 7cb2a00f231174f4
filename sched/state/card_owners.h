// The client's Claims as pauses, and when each card last changed hands.
#pragma once

#include "sched/claims.h"
#include "sched/pauses.h"
#include "sched/state/basics.h"

namespace stoker::sched::policy {

class CardOwners {
 public:
  explicit CardOwners(const Clock& clock) : clock_(clock) {}

  /// Returns the cards that another client has left since the last call.
  [[nodiscard]] std::vector<DeviceId> set(Claims claims);

  [[nodiscard]] bool asks_first() const { return claims_.asks_first; }
  [[nodiscard]] bool claimed(DeviceId card) const { return claims_.own.contains(card); }
  [[nodiscard]] bool taken(DeviceId card) const { return claims_.taken.contains(card); }
  [[nodiscard]] bool with_daemon(DeviceId card) const { return claims_.with_daemon.contains(card); }
  /// Whether a task may start there, as far as claims go.
  [[nodiscard]] bool may_use(const Card& card) const;
  [[nodiscard]] const Pause* pause(DeviceId card) const;
  /// Whether a load that is not ours may well be another client's, and so no other program's.
  [[nodiscard]] bool explains_load(DeviceId card) const;

 private:
  const Clock& clock_;
  Claims claims_;
  std::map<DeviceId, Pause> pauses_;
  std::map<DeviceId, Instant> left_at_;
};

}  // namespace stoker::sched::policy
