// Decides which sightings are of the same card. Rules are tried from the surest to the weakest, and each
// joins only what it leaves in no doubt, so the order of the drivers' lists plays no part until the last
// rule, which says that it guessed. Pairing by list order from the start is what mixes up twin cards.
#pragma once

#include <string>
#include <vector>

#include "coproc/sighting.h"

namespace stoker::coproc {

/// A sighting together with who made it. Points into the Sightings.
struct View {
  const Report* report = nullptr;
  const Listing* listing = nullptr;
  Sighting seen;  ///< With its address completed as far as the other sightings allow.
  Evidence by = Evidence::kAlone;

  [[nodiscard]] Source source() const { return report->source; }
  /// CUDA, NVML and NVIDIA's OpenCL agree on UUIDs. Any other driver makes up its own.
  [[nodiscard]] bool from_nvidia() const;
};

/// One card's views, the most trusted first: CUDA, NVML, then the OpenCL platforms by preference.
using Views = std::vector<View>;

[[nodiscard]] std::vector<Views> match_sightings(const Sightings& sightings);

/// The card's view from `source`, or null.
[[nodiscard]] const View* view_from(const Views& card, Source source);

/// The card's address, if any view knows all of it.
[[nodiscard]] std::optional<PciAddress> full_address(const Views& card);

}  // namespace stoker::coproc
