#include "client/history/cards/batch_energy.h"

#include <algorithm>

#include "client/history/entries.h"

namespace stoker::client::history {

void EnergyTrack::take(const coproc::Reading& reading, Instant now) {
  watts_ = reading.power_watts;
  const auto energy = counter_.take(reading, now, true);
  if (!energy || energy->over <= Seconds{}) return;
  windows_.emplace_back(now, *energy);
  if (!watts_) watts_ = energy->joules / energy->over.count();
}

std::optional<Energy> EnergyTrack::between(Instant from, Instant to) const {
  if (windows_.empty()) return std::nullopt;
  Energy sum{.over = to - from};
  Seconds counted{};
  for (const auto& [end, energy] : windows_) {
    const Seconds overlap = std::max(std::min(end, to) - std::max(end - energy.over, from), Seconds{});
    sum.joules += energy.joules * (overlap / energy.over);
    if (energy.counted) counted += overlap;
  }
  sum.joules += watts_.value_or(0) * std::max(to - std::max(windows_.back().first, from), Seconds{}).count();
  sum.joules *= part_;
  sum.counted = part_ == 1 && counted >= (1 - kTolerableDoubt) * sum.over;
  return sum;
}

BatchEnergy::BatchEnergy(Loop& loop, Shortages& shortages)
    : loop_(loop), meter_(loop, shortages, [this](const std::vector<coproc::Reading>& readings) {
        for (const coproc::Reading& reading : readings) {
          if (const auto track = tracks_.find(reading.device); track != tracks_.end())
            track->second.take(reading, loop_.uptime());
        }
      }) {}

void BatchEnergy::start(const std::vector<coproc::Device>& devices) {
  for (const coproc::Device& device : devices)
    tracks_.try_emplace(device.id, loop_.uptime(), part_of_card(device, devices));
  meter_.set_devices(devices);
  meter_.stay_for(std::chrono::years{10});
  meter_.read_within(kReadAfterChange);
}

}  // namespace stoker::client::history
