#include "client/history/cards/energy_counter.h"

#include <algorithm>
#include <utility>

namespace stoker::client::history {
namespace {

constexpr Seconds kLongestGuess{10};

}  // namespace

std::optional<Energy> EnergyCounter::take(const coproc::Reading& reading, Instant now, bool steady) {
  const Seconds over = now - std::exchange(at_, now);
  const auto watts_before = std::exchange(watts_, reading.power_watts);
  const auto joules_before = std::exchange(joules_, reading.energy_joules);
  if (joules_before && joules_) {
    const double rise = *joules_ - *joules_before;
    // Without persistence mode, an idle card's driver is unloaded, and its counter starts again.
    const double least = std::min(watts_before.value_or(0), watts_.value_or(0)) * over.count() / 4;
    if (rise >= (over > kLongestGuess ? least : 0) && *joules_ > 0) return Energy{rise, true, over};
  }
  if (!watts_ || (!watts_before && over > kLongestGuess)) return std::nullopt;
  const double before = watts_before.value_or(*watts_);
  return Energy{(steady ? (before + *watts_) / 2 : before) * over.count(), false, over};
}

double part_of_card(const coproc::Device& device, const std::vector<coproc::Device>& all) {
  const auto is_slice = [&](const coproc::Device& one) {
    return one.uuid.starts_with("MIG-") && one.pci == device.pci;
  };
  return is_slice(device) ? 1.0 / static_cast<double>(std::ranges::count_if(all, is_slice)) : 1.0;
}

}  // namespace stoker::client::history
