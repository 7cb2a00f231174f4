// Stocking up: until a date, the work buffer is what is left of the time until then.
//
// Raising the preference was turned down, since the user would have to remember to lower it again.
#pragma once

#include "client/governor/governor.h"

namespace stoker::client::operations {

/// Servers send nothing that is due later than this.
constexpr Seconds kLongestStock = std::chrono::days{30};

class Stock {
 public:
  /// Takes up that of the last run. The governor's loader must call apply().
  Stock(Loop& loop, Store& store, Governor& governor);

  /// No time at all ends it.
  [[nodiscard]] Result<> last_for(Seconds span);
  [[nodiscard]] std::optional<Time> until() const;
  void apply(sched::Rules& rules) const;

 private:
  [[nodiscard]] Seconds left() const;
  void look_again();

  Loop& loop_;
  Store& store_;
  Governor& governor_;
  Time until_;
  Timer timer_;
};

}  // namespace stoker::client::operations
