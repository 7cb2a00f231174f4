// What the user has ordered by hand: the three modes, and the pauses of single cards.
//
// Each is a named value in the store, of numbers with spaces between. A mode's first is the lasting one, and
// those that follow may be missing.
#pragma once

#include <array>
#include <map>

#include "client/governor/terms.h"
#include "client/store/store.h"
#include "coproc/device.h"

namespace stoker::client {

struct CardOrder {
  bool draining = false;
  std::optional<Time> until;
};

class Orders {
 public:
  explicit Orders(Store& store) : store_(store) {}
  [[nodiscard]] Result<> load();

  [[nodiscard]] ModeState mode(Activity activity, Time now) const;
  /// A lasting mode also ends one that has an `until`.
  [[nodiscard]] Result<> set_mode(Activity activity, Mode mode, bool draining, std::optional<Time> until);
  [[nodiscard]] Result<> restore_mode(Activity activity, Time now);

  [[nodiscard]] std::map<coproc::DeviceId, CardOrder> cards(Time now) const;
  [[nodiscard]] Result<> set_card(coproc::DeviceId card, std::optional<CardOrder> order);

  /// When the next order runs out.
  [[nodiscard]] std::optional<Time> next_end(Time now) const;

 private:
  struct ModeOrders {
    Mode lasting = Mode::kAuto;
    Mode previous = Mode::kAuto;
    bool lasting_drains = false;
    Mode passing = Mode::kAuto;
    bool passing_drains = false;
    Time until;
  };

  [[nodiscard]] Result<> save(Activity activity, const ModeOrders& orders);

  Store& store_;
  std::array<ModeOrders, 3> modes_;
  std::map<coproc::DeviceId, CardOrder> cards_;
};

}  // namespace stoker::client
