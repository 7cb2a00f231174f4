// Turns a card's readings into the energy between them. No I/O, no clock.
#pragma once

#include "coproc/device.h"

namespace stoker::client::history {

struct Energy {
  double joules = 0;
  bool counted = false;  ///< By the card itself, and not worked out from its power now and then.
  Seconds over{};
};

class EnergyCounter {
 public:
  /// The first reading's power stands for the time from `began`, if that is short.
  explicit EnergyCounter(Instant began) : at_(began) {}

  /// Nothing if the card does not tell. `steady` says that no task has begun or ceased since the last
  /// reading. If one has, that was only just now, so the earlier power is taken for the whole time.
  [[nodiscard]] std::optional<Energy> take(const coproc::Reading& reading, Instant now, bool steady);

 private:
  Instant at_;
  std::optional<double> watts_;
  std::optional<double> joules_;
};

/// The part of its readings' energy that is this device's: a MIG slice is told the whole card's.
[[nodiscard]] double part_of_card(const coproc::Device& device, const std::vector<coproc::Device>& all);

}  // namespace stoker::client::history
