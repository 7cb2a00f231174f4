// Finds the host's devices: gather() asks every driver, each in a process of its own and side by side, and
// reconcile() works out which physical cards they are talking about. No context is made on any card.
#pragma once

#include <string>
#include <vector>

#include "coproc/probe_process.h"
#include "coproc/sighting.h"

namespace stoker::coproc {

struct Inventory {
  std::vector<Device> devices;        ///< Cards in PCI order, then CPUs.
  std::vector<std::string> warnings;  ///< Each names a driver, what went wrong, and the mend.
  bool operator==(const Inventory&) const = default;
};

enum class Depth {
  kQuick,
  kThorough,  ///< Also tries the OpenCL drivers that are installed but not registered.
};

/// Blocks for up to the time limit, and once more for an ICD with several platforms. Safe on any thread.
[[nodiscard]] Sightings gather(const ProbeOptions& options, Depth depth = Depth::kQuick);

/// Does no I/O.
[[nodiscard]] Inventory reconcile(const Sightings& sightings);

[[nodiscard]] inline Inventory survey(const ProbeOptions& options = {}) { return reconcile(gather(options)); }

}  // namespace stoker::coproc
