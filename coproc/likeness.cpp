#include "coproc/likeness.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "base/text.h"

namespace stoker::coproc {
namespace {

/// "AMD Radeon (TM) RX 580 Series (polaris10, LLVM 15)" gives "radeonrx580".
std::string model_of(std::string_view name) {
  std::string words = replace_all(replace_all(lower_case(name), "(tm)", " "), "(r)", " ");
  words.erase(std::min(words.find('('), words.size()));
  std::string model;
  for (const std::string_view word : split(words, ' ')) {
    constexpr std::array<std::string_view, 6> kFillers{"amd",  "nvidia", "intel",
                                                       "mesa", "series", "graphics"};
    if (std::ranges::count(kFillers, word) == 0) model += word;
  }
  return model;
}

/// About the part by which they differ. What a driver does not tell counts as 1.
double log_gap(double a, double b) { return std::abs(std::log(std::max(a, 1.0) / std::max(b, 1.0))); }

double memory_gap(const Sighting& a, const Sighting& b) {
  return log_gap(static_cast<double>(a.memory.count), static_cast<double>(b.memory.count));
}

double all_lanes(const Sighting& seen) {
  return static_cast<double>(seen.compute_units) * std::max(lanes_in_unit(seen), 1);
}

}  // namespace

bool same_model(const Sighting& a, const Sighting& b) {
  const auto model = [](const Sighting& seen) {
    return model_of(seen.board_name.empty() ? seen.name : seen.board_name);
  };
  return a.name == b.name ? a.board_name == b.board_name : model(a) == model(b);
}

bool same_model_and_memory(const Sighting& a, const Sighting& b) {
  return memory_gap(a, b) < 0.1 && same_model(a, b);
}

bool same_units_and_clock(const Sighting& a, const Sighting& b) {
  return a.vendor == Vendor::kAmd && (!a.pci || !b.pci) && a.compute_units > 0 && a.clock_mhz > 0 &&
         all_lanes(a) == all_lanes(b) && log_gap(a.clock_mhz, b.clock_mhz) < 0.02;
}

double unlikeness(const Sighting& a, const Sighting& b) {
  return log_gap(all_lanes(a), all_lanes(b)) + log_gap(a.clock_mhz, b.clock_mhz) + memory_gap(a, b);
}

int lanes_in_unit(const Sighting& seen) {
  // ROCm counts RDNA's units in pairs.
  if (seen.vendor == Vendor::kAmd) return std::max(64, seen.lanes_per_unit);
  if (seen.vendor != Vendor::kIntel) return 0;
  // Mesa gives every Intel GPU this clock, and counts subslices, which have eight or more of Intel's units.
  constexpr int kMesasClock = 400;
  return seen.device_vendor == "Intel" && seen.clock_mhz == kMesasClock ? 64
                                                                        : std::max(8, seen.lanes_per_unit);
}

}  // namespace stoker::coproc
