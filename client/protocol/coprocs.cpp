#include "client/protocol/coprocs.h"

#include <algorithm>

#include "base/text.h"

namespace stoker::client::protocol {
namespace {

using coproc::Device;

bool has_opencl(const Device& card) { return !card.opencl.empty() && card.opencl.front().available; }

bool offered_as(const Device& device, sched::Resource resource) {
  return device.usable() && sched::resource_of(device) == resource;
}

/// 580.178.04 is 58099.
std::int64_t nvidia_driver_number(std::string_view version) {
  const auto parts = split(version, '.');
  const auto minor = parts.size() > 1 ? parse_integer(parts[1]).value_or(0) : 0;
  return 100 * parse_integer(parts[0]).value_or(0) + std::min<std::int64_t>(minor, 99);
}

/// The lengths are those of the server's buffers.
void write_opencl(xml::Writer& out, std::string_view element, const Device& card,
                  const coproc::OpenClRoute& route) {
  const auto capability = card.compute_capability.value_or(coproc::Version{});
  out.open(element)
      .add("name", route.device_name.substr(0, 255))
      .add("vendor", route.device_vendor.substr(0, 255))
      .add("vendor_id", route.details.vendor_id)
      .add("available", route.available)
      .add("half_fp_config", route.details.half_fp_config)
      .add("single_fp_config", route.details.single_fp_config)
      .add("execution_capabilities", route.details.execution_capabilities)
      .add("local_mem_size", route.details.local_memory.count)
      .add("amd_simd_per_compute_unit", route.details.amd_simd_per_compute_unit)
      .add("amd_simd_width", route.details.amd_simd_width)
      .add("amd_simd_instruction_width", route.details.amd_simd_instruction_width)
      .add("double_fp_config", route.double_fp_config)
      .add("endian_little", 1)
      .add("extensions", route.extensions.substr(0, 2047))
      .add("global_mem_size", route.global_memory.count)  // With a decimal point it would be dropped.
      .add("max_clock_frequency", card.clock_mhz)
      .add("max_compute_units", route.details.compute_units)
      .add("nv_compute_capability_major", capability.major)
      .add("nv_compute_capability_minor", capability.minor)
      .add("opencl_platform_version", route.platform_version.substr(0, 63))
      .add("opencl_device_version", route.device_version.substr(0, 127))
      .add("opencl_driver_version", route.driver_version.substr(0, 511))
      .close();
}

void write_nvidia_part(xml::Writer& out, const Device& card) {
  const auto capability = card.compute_capability.value_or(coproc::Version{});
  out.add("have_cuda", card.cuda.has_value())
      .add("cudaVersion", card.cuda ? card.cuda->driver_cuda_version : 0)
      .add("drvVersion", nvidia_driver_number(card.driver_version))
      .add("totalGlobalMem", card.memory.count)
      .add("major", capability.major)
      .add("minor", capability.minor)
      .add("clockRate", card.clock_mhz * 1000)
      .add("multiProcessorCount", card.compute_units);
  // Servers only store these, and CUDA has kept them the same since compute capability 3.0.
  out.add("sharedMemPerBlock", 49152).add("regsPerBlock", 65536).add("warpSize", 32);
  out.add("memPitch", 2147483647).add("totalConstMem", 65536).add("textureAlignment", 512);
  out.add("maxThreadsPerBlock", 1024).add("maxThreadsDim", "1024 1024 64");
  out.add("maxGridSize", "2147483647 65535 65535").add("deviceOverlap", 1);
}

void write_amd_part(xml::Writer& out, const Device& card) {
  out.add("have_cal", 0).add("localRAM", card.memory.count >> 20).add("engineClock", card.clock_mhz);
  // These come from CAL, which no current driver has.
  out.add("CALVersion", "");
  for (const char* name : {"target", "uncachedRemoteRAM", "cachedRemoteRAM", "memoryClock", "wavefrontSize",
                           "numberOfSIMD", "doublePrecision", "pitch_alignment", "surface_alignment",
                           "maxResource1DWidth", "maxResource2DWidth", "maxResource2DHeight"}) {
    out.add(name, 0);
  }
}

void write_offer(xml::Writer& out, const GpuOffer& offer) {
  const Device& card = offer.card;
  const bool nvidia = card.vendor == coproc::Vendor::kNvidia;
  const bool amd = card.vendor == coproc::Vendor::kAmd;
  out.open(nvidia ? "coproc_cuda" : (amd ? "coproc_ati" : "coproc_intel_gpu"))
      .add("count", offer.count)
      .add("name", card.name.substr(0, 255))
      .add("available_ram", card.memory.count)
      .add("have_opencl", has_opencl(card))
      .add("req_secs", offer.want.seconds.count())
      .add("req_instances", offer.want.instances)
      .add("estimated_delay", offer.want.delay.count())
      .add("peak_flops", std::min(card.peak_fp32_flops, 1e15));  // A server takes more than this for 1e11.
  if (nvidia) write_nvidia_part(out, card);
  if (amd) write_amd_part(out, card);
  if (has_opencl(card)) write_opencl(out, "coproc_opencl", card, card.opencl.front());
  out.close();
}

}  // namespace

std::vector<Device> ranked_cards(std::span<const Device> devices, sched::Resource resource) {
  std::vector<Device> cards;
  for (const Device& card : devices) {
    if (offered_as(card, resource)) cards.push_back(card);
  }
  std::ranges::stable_sort(cards, sched::is_better_card);
  return cards;
}

int count_cards(std::span<const Device> devices, sched::Resource resource) {
  return static_cast<int>(
      std::ranges::count_if(devices, [&](const Device& card) { return offered_as(card, resource); }));
}

void write_coprocs(xml::Writer& out, std::span<const GpuOffer> offers) {
  out.open("coprocs");
  for (const GpuOffer& offer : offers) write_offer(out, offer);
  out.close();
}

void write_opencl_cpus(xml::Writer& out, std::span<const Device> devices) {
  int room = 4;  // The server's array, whose end it does not check.
  for (const Device& device : devices) {
    if (device.kind != coproc::DeviceKind::kCpu || !device.usable()) continue;
    for (const coproc::OpenClRoute& route : device.opencl) {
      if (room-- <= 0) return;
      out.open("opencl_cpu_prop").add("platform_vendor", route.platform_name.substr(0, 255));
      write_opencl(out, "opencl_cpu_info", device, route);
      out.close();
    }
  }
}

}  // namespace stoker::client::protocol
