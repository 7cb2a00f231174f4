// The energy that the cards use during `stoker run`, which keeps no history.
#pragma once

#include <map>

#include "client/history/cards/energy_counter.h"
#include "client/history/cards/meter.h"

namespace stoker::client::history {

/// One card's energy over time. No I/O, no clock.
class EnergyTrack {
 public:
  EnergyTrack(Instant began, double part) : counter_(began), part_(part) {}

  void take(const coproc::Reading& reading, Instant now);
  /// The last power stands for the time since the last reading. Nothing if the card has not told.
  [[nodiscard]] std::optional<Energy> between(Instant from, Instant to) const;

 private:
  EnergyCounter counter_;
  double part_;
  std::vector<std::pair<Instant, Energy>> windows_;  ///< Each with its end.
  std::optional<double> watts_;
};

class BatchEnergy {
 public:
  BatchEnergy(Loop& loop, Shortages& shortages);

  void start(const std::vector<coproc::Device>& devices);
  void stop() { meter_.stop(); }
  [[nodiscard]] const std::map<coproc::DeviceId, EnergyTrack>& tracks() const { return tracks_; }

 private:
  Loop& loop_;
  Meter meter_;
  std::map<coproc::DeviceId, EnergyTrack> tracks_;
};

}  // namespace stoker::client::history
