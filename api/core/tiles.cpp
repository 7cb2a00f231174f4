#include "api/core/tiles.h"

#include <algorithm>

namespace stoker::api {

void TileDealer::start(Tile range, std::uint64_t grain) {
  left_ = range;
  grain_ = grain;
}

std::optional<Tile> TileDealer::draw(std::size_t worker) {
  const std::uint64_t left = left_.end - left_.begin;
  if (left == 0) return std::nullopt;
  std::uint64_t size = left;
  if (speeds_.size() > 1) {
    const auto grains = static_cast<std::uint64_t>(static_cast<double>(left) * share(worker) / 2) / grain_;
    size = std::min(left, std::max<std::uint64_t>(grains, 1) * grain_);
  }
  left_.begin += size;
  return Tile{left_.begin - size, left_.begin};
}

void TileDealer::record(std::size_t worker, Tile tile, double seconds) {
  // Sums weigh a large tile more than a small one, whose time is mostly overhead. Old ones fade.
  constexpr double kMemory = 0.9;
  Speed& speed = speeds_[worker];
  speed.items = speed.items * kMemory + static_cast<double>(tile.end - tile.begin);
  speed.seconds = speed.seconds * kMemory + std::max(seconds, 1e-9);
}

double TileDealer::share(std::size_t worker) const {
  double total = 0;
  for (const Speed& speed : speeds_) {
    // Until all are measured tiles are small, in case one card is many times slower than the rest.
    if (speed.seconds == 0) return 1.0 / 16 / static_cast<double>(speeds_.size());
    total += speed.items / speed.seconds;
  }
  return speeds_[worker].items / speeds_[worker].seconds / total;
}

}  // namespace stoker::api
