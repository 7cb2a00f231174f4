// Which live processes hold a context on a card. Shared between processes through
// byte-range locks on occupancy/<card id> (offset = pid), so a killed process lets go.
#pragma once

#include <memory>

#include "rig.h"

namespace simgpu {

class Occupancy {
 public:
  // Null if the card's compute mode refuses this process.
  static std::unique_ptr<Occupancy> acquire(const Card& card);
  static std::vector<unsigned> holders(const Card& card);

  Occupancy(const Occupancy&) = delete;
  Occupancy& operator=(const Occupancy&) = delete;
  ~Occupancy();

 private:
  explicit Occupancy(const Card& card);
  int descriptor_;
};

}  // namespace simgpu
