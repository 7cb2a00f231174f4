// The protocol has room for one card and a count for each vendor.
//
// Describing only the best card, as BOINC does, brings work that the others may be unable to run. Stoker
// describes one model at a time; the scheduler says which.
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

/// The usable cards of one vendor, the best first.
[[nodiscard]] std::vector<coproc::Device> ranked_cards(std::span<const coproc::Device> devices,
                                                       sched::Resource resource);
[[nodiscard]] int count_cards(std::span<const coproc::Device> devices, sched::Resource resource);

/// The element `coprocs`.
void write_coprocs(xml::Writer& out, std::span<const GpuOffer> offers);

/// An `opencl_cpu_prop` for each OpenCL platform that runs on the CPU.
void write_opencl_cpus(xml::Writer& out, std::span<const coproc::Device> devices);

}  // namespace stoker::client::protocol
