// The protocol has room for one card and a count for each vendor.
//
// Describing the best card, as BOINC does, brings work that the others may be unable to run. Stoker describes
// one kind of card at a time, the least capable first, and notes for each app version the least that it was
// sent for.
#pragma once

#include <span>
#include <vector>

#include "base/xml/writer.h"
#include "coproc/device.h"
#include "sched/fetch.h"

namespace stoker::client::protocol {

/// How much work is wanted for one resource.
struct Want {
  Seconds seconds{};
  double instances = 0;
  Seconds delay{};  ///< Until an instance is free.
};

struct GpuOffer {
  coproc::Device card;
  int count = 0;
  Want want;
};

/// The usable cards of one vendor, the least capable first.
[[nodiscard]] std::vector<coproc::Device> ranked_cards(std::span<const coproc::Device> devices,
                                                       sched::Resource resource);
[[nodiscard]] int count_cards(std::span<const coproc::Device> devices, sched::Resource resource);

/// What the cards for which a server sent a version had in common, and so all that its plan class can demand.
struct ProvenNeeds {
  Bytes memory;
  int compute_capability = 0;  ///< 100 * major + minor.
  bool double_precision = false;
  double peak_flops = 0;  ///< Of the latest such card, to which the server's speed estimate refers.

  [[nodiscard]] static ProvenNeeds of(const coproc::Device& card);
  /// After the version was sent for `card` too.
  [[nodiscard]] ProvenNeeds lowered_to(const coproc::Device& card) const;
  [[nodiscard]] bool met_by(const coproc::Device& card) const;
  /// A little less than was seen, since a new driver may keep more for itself.
  [[nodiscard]] Bytes least_memory() const { return {memory.count / 20 * 19}; }

  static void fields(auto& self, auto&& field) {
    field("memory", self.memory);
    field("compute_capability", self.compute_capability);
    field("double_precision", self.double_precision);
    field("peak_flops", self.peak_flops);
  }
};

/// The element `coprocs`.
void write_coprocs(xml::Writer& out, std::span<const GpuOffer> offers);

/// An `opencl_cpu_prop` for each OpenCL platform that runs on the CPU.
void write_opencl_cpus(xml::Writer& out, std::span<const coproc::Device> devices);

}  // namespace stoker::client::protocol
