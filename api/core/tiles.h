// Deals a range out in tiles. A fixed split by peak FLOPS was turned down: real speed depends on the kernel
// and on who else uses the card. A worker takes half of its fair share of what is left, so tiles shrink
// towards the end and the cards finish together. No threads and no clock here.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

namespace stoker::api {

struct Tile {
  std::uint64_t begin = 0;
  std::uint64_t end = 0;
};

class TileDealer {
 public:
  explicit TileDealer(std::size_t workers) : speeds_(workers) {}

  /// Speeds are remembered from one range to the next.
  void start(Tile range, std::uint64_t grain);
  [[nodiscard]] std::optional<Tile> draw(std::size_t worker);
  void record(std::size_t worker, Tile tile, double seconds);
  void abandon() { left_.begin = left_.end; }

 private:
  struct Speed {
    double items = 0;
    double seconds = 0;
  };

  [[nodiscard]] double share(std::size_t worker) const;

  std::vector<Speed> speeds_;
  Tile left_;
  std::uint64_t grain_ = 1;
};

}  // namespace stoker::api
