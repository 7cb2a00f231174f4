#include "coproc/describe.h"

#include <fmt/format.h>

#include <algorithm>

#include "coproc/likeness.h"
#include "coproc/trouble.h"

namespace stoker::coproc {
namespace {

/// The first value that differs from an untold one.
template <class T>
T first_told(const Views& card, T Sighting::*field) {
  static const Sighting untold;
  const auto found =
      std::ranges::find_if(card, [&](const View& view) { return view.seen.*field != untold.*field; });
  return (found == card.end() ? untold : found->seen).*field;
}

/// FP32 lanes in a multiprocessor, which CUDA has no query for.
int nvidia_lanes(Version capability) {
  if (capability.major == 3) return 192;
  if (capability.major == 7 || capability == Version{6, 0} || capability == Version{8, 0}) return 64;
  return 128;
}

void set_speed(Device& device, const Views& card) {
  constexpr int kAmdLanes = 64;
  // Drivers count units differently, so units and their width must come from the same one.
  const auto counted =
      std::ranges::find_if(card, [](const View& view) { return view.seen.compute_units > 0; });
  const Sighting& seen = (counted == card.end() ? card.front() : *counted).seen;
  double lanes = seen.lanes_per_unit;
  if (device.vendor == Vendor::kNvidia) lanes = nvidia_lanes(device.compute_capability.value_or(Version{}));
  if (lanes_in_unit(seen) > 0) lanes = lanes_in_unit(seen);
  const double cores =
      seen.compute_units > 0 ? seen.compute_units * std::max(lanes, 1.0) : first_told(card, &Sighting::cores);

  // ROCm counts RDNA's units in pairs, and NVML counts only cores.
  const double unit = device.vendor == Vendor::kAmd ? kAmdLanes : std::max(lanes, 1.0);
  device.compute_units = static_cast<int>(std::min(cores / unit, 1e9));
  device.clock_mhz = first_told(card, &Sighting::clock_mhz);
  device.peak_fp32_flops = 2e6 * cores * device.clock_mhz;
}

/// Where a program that sees every ICD finds the platform: nowhere, once, or once for each registration.
/// Platforms that the loader did not list are numbered on from its last.
std::vector<int> platform_indices(const Listing& platform, const Sightings& sightings) {
  std::vector<std::pair<std::string, int>> order;
  for (const Listing& listed : sightings.from(Source::kLoader).listings)
    order.emplace_back(listed.file, listed.position);
  for (const Report& report : sightings.reports) {
    if (report.source != Source::kOpenCl || report.icd_files.empty()) continue;
    for (const Listing& listed : report.listings) {
      const std::pair key{listed.file, listed.position};
      if (std::ranges::count(order, key) == 0) order.push_back(key);
    }
  }
  std::vector<int> indices;
  for (int i = 0; i < std::ssize(order); ++i) {
    if (order[i] == std::pair{platform.file, platform.position}) indices.push_back(i);
  }
  return indices;
}

int count_earlier_kin(const View& view) {
  int count = 0;
  for (const Listing& platform : view.report->listings) {
    for (const Sighting& other : platform.devices) {
      if (&platform == view.listing && other.index == view.seen.index) return count;
      if (other.kind == view.seen.kind && other.vendor == view.seen.vendor) ++count;
    }
  }
  return count;
}

OpenClRoute route_through(const View& view, int platform_index) {
  const Sighting& seen = view.seen;
  const auto earlier_gpus = std::ranges::count_if(view.listing->devices, [&](const Sighting& other) {
    return other.kind == DeviceKind::kGpu && other.index < seen.index;
  });
  return {.icd_library = view.report->library,
          .platform_index = platform_index,
          .device_index = static_cast<OpenClIndex>(seen.index),
          .gpu_index = static_cast<OpenClIndex>(seen.kind == DeviceKind::kGpu ? earlier_gpus : seen.index),
          .platform_name = view.listing->name,
          .platform_version = view.listing->version,
          .device_name = seen.name,
          .device_vendor = seen.device_vendor,
          .device_version = seen.device_version,
          .driver_version = seen.driver_version,
          .extensions = seen.extensions,
          .global_memory = seen.memory,
          .double_fp_config = seen.double_fp_config,
          .icd_platform_index = static_cast<int>(view.listing - view.report->listings.data()),
          .available = seen.available,
          .details = seen.details,
          .device_num = count_earlier_kin(view),
          .affinity_mask = seen.affinity_mask,
          .masked_index = static_cast<OpenClIndex>(seen.masked_index)};
}

void set_routes(Device& device, const Views& card, const Sightings& sightings) {
  for (const View& view : card) {
    std::string driver = view.source() == Source::kCuda ? "CUDA" : "NVML";
    if (view.source() == Source::kCuda) {
      device.cuda = CudaRoute{static_cast<CudaOrdinal>(view.seen.index), view.report->cuda_version};
    } else if (view.source() == Source::kOpenCl) {
      driver = fmt::format("OpenCL ({})", view.listing->name);
      for (const int index : platform_indices(*view.listing, sightings))
        device.opencl.push_back(route_through(view, index));
    }
    device.matches.push_back({driver, view.by});
  }
  // An exclusive card may call itself unavailable just because a task, perhaps ours, is on it.
  for (OpenClRoute& route : device.opencl)
    route.available |= device.compute_mode == ComputeMode::kExclusiveProcess;
}

std::string driver_version_of(const Views& card, const Sightings& sightings) {
  const View* nvml = view_from(card, Source::kNvml);
  if (nvml != nullptr && !nvml->listing->version.empty()) return nvml->listing->version;
  std::string version = first_told(card, &Sighting::driver_version);
  if (version.empty()) version = sightings.from(Source::kHost).nvidia_module_version;
  return version.empty() ? card.front().listing->version : version;
}

std::string why_unusable(const Device& device, const Views& card, const Sightings& sightings) {
  if (device.compute_mode == ComputeMode::kProhibited) {
    return "its compute mode is prohibited; `nvidia-smi -c DEFAULT` as root allows computing";
  }
  if (device.cuda || std::ranges::any_of(device.opencl, &OpenClRoute::available)) return {};
  if (!device.opencl.empty()) return "its OpenCL driver says that it is not available";
  if (card.front().seen.cut_into_slices) return "it is cut into MIG slices, which are devices of their own";
  if (const auto& filter = sightings.cuda_visible_devices) {
    return fmt::format("CUDA_VISIBLE_DEVICES={} hides it; unset that, or add {}", *filter, device.uuid);
  }
  const Report& cuda = sightings.from(Source::kCuda);
  if (const auto trouble = diagnose(cuda, sightings)) return to_string(*trouble);
  if (cuda.outcome == Outcome::kNotLoadable)
    return "libcuda.so.1 is missing; install the driver's CUDA library";
  if (!device.slice_of.empty()) {
    return fmt::format("CUDA shows a process one MIG slice; CUDA_VISIBLE_DEVICES={} picks this one",
                       device.uuid);
  }
  const auto is_cut = [](const Sighting& seen) { return seen.cut_into_slices; };
  if (std::ranges::any_of(card.front().listing->devices, is_cut)) {
    return fmt::format(
        "CUDA hides whole cards while another has MIG on; CUDA_VISIBLE_DEVICES={} picks this one",
        device.uuid);
  }
  return "NVML sees it but CUDA does not; look for NVRM lines in `dmesg`";
}

}  // namespace

Device describe_card(const Views& card, const Sightings& sightings) {
  const Sighting& lead = card.front().seen;
  Device device{.pci = full_address(card),
                .uuid = first_told(card, &Sighting::uuid),
                .vendor = lead.vendor,
                .kind = lead.kind,
                .name = lead.board_name.empty() ? lead.name : lead.board_name,
                .driver_version = driver_version_of(card, sightings),
                .memory = first_told(card, &Sighting::memory),
                .free_memory = first_told(card, &Sighting::free_memory),
                .compute_capability = first_told(card, &Sighting::compute_capability),
                .fp32_to_fp64_ratio = first_told(card, &Sighting::fp32_to_fp64_ratio),
                .integrated = lead.integrated,
                .compute_mode = first_told(card, &Sighting::compute_mode),
                .gpudirect_rdma = first_told(card, &Sighting::gpudirect_rdma),
                .reserved_memory = first_told(card, &Sighting::reserved_memory),
                .copy_engines = first_told(card, &Sighting::copy_engines),
                .kernel_timeout = first_told(card, &Sighting::kernel_timeout),
                .maps_host_memory = first_told(card, &Sighting::maps_host_memory),
                .pageable_memory_access = first_told(card, &Sighting::pageable_memory_access),
                .dma_buf = first_told(card, &Sighting::dma_buf),
                .slice_of = first_told(card, &Sighting::slice_of)};
  if (!device.slice_of.empty()) device.slice_of.insert(0, "GPU-");
  if (!device.uuid.empty() && card.front().from_nvidia())
    device.uuid.insert(0, device.slice_of.empty() ? "GPU-" : "MIG-");
  device.drives_display = device.kernel_timeout == true || first_told(card, &Sighting::display_active);
  for (const BusDevice& on_bus : sightings.from(Source::kHost).bus) {
    if (on_bus.pci != device.pci) continue;
    device.locality = on_bus.locality;
    device.drives_display |= on_bus.display_connected;
  }
  set_speed(device, card);
  set_routes(device, card, sightings);
  device.unusable_because = why_unusable(device, card, sightings);
  return device;
}

}  // namespace stoker::coproc
