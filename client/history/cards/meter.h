// Reads the cards when it is asked to, with a probe that then leaves.
//
// A resident probe was turned down, since it would take more memory and wake-ups than an idle daemon may.
// A card's counter runs whether or not anybody reads it.
#pragma once

#include "client/host/readings.h"

namespace stoker::client::history {

/// By then the next task has built its context, which a starting probe would delay.
constexpr Seconds kReadAfterChange{0.5};

class Meter {
 public:
  /// `callback` gets each round, in which a card may be missing.
  Meter(Loop& loop, Shortages& shortages, LiveReadings::Callback callback);

  void set_devices(const std::vector<coproc::Device>& devices) { readings_.set_devices(devices); }
  /// A round that is due earlier stays so.
  void read_within(Seconds delay);
  /// From the next round on, the probe stays for that long, and a round comes every two seconds.
  void stay_for(Seconds span) { stays_until_ = loop_.uptime() + span; }
  void stop();

 private:
  void ask();
  void take(const std::vector<coproc::Reading>& readings);

  Loop& loop_;
  LiveReadings::Callback callback_;
  LiveReadings readings_;
  Timer timer_;
  Instant due_;
  Instant stays_until_;
  std::optional<Instant> last_round_;  ///< Of the probe that is up.
};

}  // namespace stoker::client::history
