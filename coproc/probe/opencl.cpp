#include <algorithm>
#include <array>

#include "base/text.h"
#include "coproc/probe/icd_calls.h"
#include "coproc/probe/probes.h"

namespace stoker::coproc {
namespace {

// Vendors' queries that Khronos's headers lack.
constexpr cl_device_info kNvCopyEngines = 0x4007;
constexpr cl_device_info kNvPciBus = 0x4008;
constexpr cl_device_info kNvPciSlot = 0x4009;
constexpr cl_device_info kNvPciDomain = 0x400A;

struct AmdTopology {
  cl_uint type;  // 1 for PCIe.
  std::array<cl_uchar, 17> unused;
  cl_uchar bus, device, function;  // Signed in AMD's header, which breaks on buses from 0x80.
};

template <class Query>
std::string query_text(Query query) {
  std::size_t size = 0;
  if (query(0, nullptr, &size) != CL_SUCCESS) return {};
  std::vector<char> text(size + 1);
  if (query(size, text.data(), nullptr) != CL_SUCCESS) return {};
  return text.data();
}

std::string platform_text(cl_platform_id platform, cl_platform_info name) {
  return query_text(
      [&](auto... rest) { return table_of(platform).clGetPlatformInfo(platform, name, rest...); });
}

std::string device_text(cl_device_id device, cl_device_info name) {
  return query_text([&](auto... rest) { return table_of(device).clGetDeviceInfo(device, name, rest...); });
}

template <class T>
std::optional<T> device_value(cl_device_id device, cl_device_info name) {
  T value{};
  if (table_of(device).clGetDeviceInfo(device, name, sizeof value, &value, nullptr) != CL_SUCCESS)
    return std::nullopt;
  return value;
}

std::optional<int> device_number(cl_device_id device, cl_device_info name) {
  return device_value<cl_uint>(device, name);
}

bool has_extension(const Sighting& seen, std::string_view name) {
  return std::ranges::count(split(seen.extensions, ' '), name) > 0;
}

PciAddress pci_at(unsigned domain, unsigned bus, unsigned device, unsigned function) {
  return {domain, static_cast<std::uint8_t>(bus), static_cast<std::uint8_t>(device & 0x1f),
          static_cast<std::uint8_t>(function & 7)};
}

void read_nvidia_extension(cl_device_id device, Sighting& seen) {
  if (const auto major = device_number(device, CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV)) {
    seen.compute_capability =
        Version{*major, device_number(device, CL_DEVICE_COMPUTE_CAPABILITY_MINOR_NV).value_or(0)};
  }
  seen.copy_engines = device_number(device, kNvCopyEngines);
  seen.kernel_timeout = as_flag(device_number(device, CL_DEVICE_KERNEL_EXEC_TIMEOUT_NV));
  const auto bus = device_number(device, kNvPciBus);
  const auto slot = device_number(device, kNvPciSlot);
  if (seen.pci || !bus || !slot) return;
  const auto domain = device_number(device, kNvPciDomain);
  seen.pci = pci_at(domain.value_or(0), *bus, 0, 0);
  seen.pci_domain_known = domain.has_value();
  seen.nvidia_slot = slot;
}

void read_amd_extension(cl_device_id device, Sighting& seen) {
  seen.board_name = trim(device_text(device, CL_DEVICE_BOARD_NAME_AMD));
  OpenClDetails& details = seen.details;
  details.amd_simd_per_compute_unit = device_number(device, CL_DEVICE_SIMD_PER_COMPUTE_UNIT_AMD).value_or(0);
  details.amd_simd_width = device_number(device, CL_DEVICE_SIMD_WIDTH_AMD).value_or(0);
  details.amd_simd_instruction_width =
      device_number(device, CL_DEVICE_SIMD_INSTRUCTION_WIDTH_AMD).value_or(0);
  seen.lanes_per_unit = details.amd_simd_per_compute_unit * details.amd_simd_width;
  if (const auto kib = device_value<std::array<std::size_t, 2>>(device, CL_DEVICE_GLOBAL_FREE_MEMORY_AMD)) {
    seen.free_memory = Bytes{static_cast<std::int64_t>(kib->front() * 1024)};
  }
  const auto topology = device_value<AmdTopology>(device, CL_DEVICE_TOPOLOGY_AMD);
  if (seen.pci || !topology || topology->type != 1) return;
  seen.pci = pci_at(0, topology->bus, topology->device, topology->function);
  seen.pci_domain_known = false;
}

/// The narrowest sub-group is as wide as a unit: 8 lanes, and 16 from Ponte Vecchio and Xe2 on.
void read_intel_extension(cl_device_id device, Sighting& seen) {
  const auto sizes = device_value<std::array<std::size_t, 8>>(device, CL_DEVICE_SUB_GROUP_SIZES_INTEL);
  if (sizes && sizes->front() == 16) seen.lanes_per_unit = 16;
}

void read_card_identity(cl_device_id device, Sighting& seen) {
  seen.vendor = vendor_with_pci_id(seen.details.vendor_id);
  if (has_extension(seen, "cl_khr_device_uuid")) {
    if (const auto uuid = device_value<std::array<unsigned char, 16>>(device, CL_DEVICE_UUID_KHR))
      seen.uuid = uuid_text(*uuid);
  }
  if (has_extension(seen, "cl_khr_pci_bus_info")) {
    if (const auto at = device_value<cl_device_pci_bus_info_khr>(device, CL_DEVICE_PCI_BUS_INFO_KHR)) {
      seen.pci = pci_at(at->pci_domain, at->pci_bus, at->pci_device, at->pci_function);
    }
  }
  if (has_extension(seen, "cl_nv_device_attribute_query")) read_nvidia_extension(device, seen);
  if (has_extension(seen, "cl_amd_device_attribute_query")) read_amd_extension(device, seen);
  if (has_extension(seen, "cl_intel_required_subgroup_size")) read_intel_extension(device, seen);
}

OpenClDetails read_details(cl_device_id device) {
  const auto wide = [&](cl_device_info name) { return device_value<cl_ulong>(device, name).value_or(0); };
  return {.vendor_id = device_value<cl_uint>(device, CL_DEVICE_VENDOR_ID).value_or(0),
          .half_fp_config = wide(CL_DEVICE_HALF_FP_CONFIG),
          .single_fp_config = wide(CL_DEVICE_SINGLE_FP_CONFIG),
          .execution_capabilities = wide(CL_DEVICE_EXECUTION_CAPABILITIES),
          .local_memory = {static_cast<std::int64_t>(wide(CL_DEVICE_LOCAL_MEM_SIZE))},
          .compute_units = device_number(device, CL_DEVICE_MAX_COMPUTE_UNITS).value_or(0)};
}

std::optional<Sighting> sight_opencl_device(cl_device_id device, int index, Report& report) {
  cl_device_type type = 0;
  if (!require({"clGetDeviceInfo",
                table_of(device).clGetDeviceInfo(device, CL_DEVICE_TYPE, sizeof type, &type, nullptr)},
               report)) {
    return std::nullopt;
  }
  Sighting seen{
      .index = index,
      .name = std::string{trim(device_text(device, CL_DEVICE_NAME))},
      // Oclgrind, which runs on the CPU, claims to be of every type.
      .kind = (type & CL_DEVICE_TYPE_CPU) != 0   ? DeviceKind::kCpu
              : (type & CL_DEVICE_TYPE_GPU) != 0 ? DeviceKind::kGpu
                                                 : DeviceKind::kAccelerator,
      .memory = {device_value<std::int64_t>(device, CL_DEVICE_GLOBAL_MEM_SIZE).value_or(0)},
      .compute_units = device_number(device, CL_DEVICE_MAX_COMPUTE_UNITS).value_or(0),
      .lanes_per_unit = device_number(device, CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT).value_or(0),
      .clock_mhz = device_number(device, CL_DEVICE_MAX_CLOCK_FREQUENCY).value_or(0),
      .integrated = device_number(device, CL_DEVICE_HOST_UNIFIED_MEMORY) > 0,
      .available = device_number(device, CL_DEVICE_AVAILABLE) != 0,
      .device_vendor = device_text(device, CL_DEVICE_VENDOR),
      .device_version = device_text(device, CL_DEVICE_VERSION),
      .driver_version = device_text(device, CL_DRIVER_VERSION),
      .extensions = device_text(device, CL_DEVICE_EXTENSIONS),
      .double_fp_config = device_value<cl_device_fp_config>(device, CL_DEVICE_DOUBLE_FP_CONFIG).value_or(0),
      .details = read_details(device)};
  // A CPU is no vendor's card, and PoCL gives Intel's id for any x86.
  if (seen.kind != DeviceKind::kCpu) read_card_identity(device, seen);
  return seen;
}

/// Says which library serves a platform in a way that another process will repeat.
Listing identify_platform(cl_platform_id platform, int position = 0) {
  Listing listing{.position = position,
                  .name = platform_text(platform, CL_PLATFORM_NAME),
                  .version = platform_text(platform, CL_PLATFORM_VERSION)};
  Dl_info info{};
  if (::dladdr(reinterpret_cast<void*>(table_of(platform).clGetPlatformInfo), &info) == 0) return listing;
  Report ignored;
  const Driver icd{info.dli_fname, ignored};
  const auto siblings = platforms_of(icd, ignored);
  listing.file = icd ? icd.file() : info.dli_fname;
  const auto among = std::ranges::find(siblings, platform);
  if (among != siblings.end()) listing.position = static_cast<int>(among - siblings.begin());
  return listing;
}

}  // namespace

Report probe_icd(const std::string& library) {
  Report report;
  for (cl_platform_id platform : platforms_of(Driver{library, report}, report)) {
    Listing listing = identify_platform(platform, static_cast<int>(report.listings.size()));
    int index = 0;
    for (cl_device_id device : devices_of(platform, report)) {
      if (auto seen = sight_opencl_device(device, index++, report))
        listing.devices.push_back(std::move(*seen));
    }
    report.listings.push_back(std::move(listing));
  }
  return report;
}

Report probe_loader(const std::string& library) {
  Report report;
  auto* list = Driver{library, report}.find<decltype(clGetPlatformIDs)>("clGetPlatformIDs");
  if (list == nullptr) return report;
  for (cl_platform_id platform : list_handles<cl_platform_id>("clGetPlatformIDs", list, report)) {
    report.listings.push_back(identify_platform(platform));
  }
  return report;
}

}  // namespace stoker::coproc
