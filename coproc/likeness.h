// How alike two sightings are where one tells no address. Drivers name a card and size its memory each in
// their own way, so no one test is enough. A table of models was turned down: it would never be complete.
#pragma once

#include "coproc/sighting.h"

namespace stoker::coproc {

/// By the name, without the maker's and Mesa's additions.
[[nodiscard]] bool same_model(const Sighting& a, const Sighting& b);
[[nodiscard]] bool same_model_and_memory(const Sighting& a, const Sighting& b);
/// For AMD's cards, of which ROCm and Mesa both have these from the kernel.
[[nodiscard]] bool same_units_and_clock(const Sighting& a, const Sighting& b);

/// 0 for the same lanes, clock and memory.
[[nodiscard]] double unlikeness(const Sighting& a, const Sighting& b);

/// The FP32 lanes in one of an AMD card's or Intel GPU's units, as this driver counts units. 0 for others.
[[nodiscard]] int lanes_in_unit(const Sighting& seen);

}  // namespace stoker::coproc
