#include "api/opencl/find.h"

#include <CL/cl_ext.h>

#include <array>
#include <functional>
#include <tuple>

#include "api/opencl/query.h"
#include "api/support/error.h"
#include "api/support/identity.h"

namespace stoker::api {
namespace {

using DeviceList = std::vector<cl_device_id>;

DeviceList opencl_devices() {
  // PoCL fails one of two threads that list its devices for the first time together, as a pool's do.
  static std::mutex mutex;
  const std::lock_guard lock{mutex};
  cl_uint platform_count = 0;
  clGetPlatformIDs(0, nullptr, &platform_count);
  std::vector<cl_platform_id> platforms(platform_count);
  clGetPlatformIDs(platform_count, platforms.data(), nullptr);
  DeviceList devices;
  for (cl_platform_id platform : platforms) {
    cl_uint count = 0;
    if (clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 0, nullptr, &count) != CL_SUCCESS) continue;
    DeviceList own(count);
    if (clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, count, own.data(), nullptr) != CL_SUCCESS) continue;
    devices.insert(devices.end(), own.begin(), own.end());
  }
  if (devices.empty()) {
    throw Exception{STOKER_ERROR_DRIVER,
                    "there is no OpenCL device; install the card's OpenCL driver, or PoCL"};
  }
  return devices;
}

bool is_cpu(cl_device_id device) {
  return (device_value<cl_device_type>(device, CL_DEVICE_TYPE) & CL_DEVICE_TYPE_CPU) != 0;
}

Identity opencl_identity(cl_device_id device) {
  const std::string extensions = device_text(device, CL_DEVICE_EXTENSIONS);
  const auto has = [&](const char* name) { return extensions.find(name) != std::string::npos; };
  Identity identity;
  if (has("cl_khr_device_uuid")) {
    identity.uuid = format_uuid(device_value<std::array<cl_uchar, 16>>(device, CL_DEVICE_UUID_KHR).data());
  }
  if (has("cl_khr_pci_bus_info")) {
    const auto at = device_value<cl_device_pci_bus_info_khr>(device, CL_DEVICE_PCI_BUS_INFO_KHR);
    identity.pci = format_pci(at.pci_domain, at.pci_bus, at.pci_device, at.pci_function);
  }
  return identity;
}

int index_in_platform(const DeviceList& devices, int at) {
  const auto platform_of = [](cl_device_id one) {
    return device_value<cl_platform_id>(one, CL_DEVICE_PLATFORM);
  };
  return static_cast<int>(
      std::ranges::count(devices.begin(), devices.begin() + at, platform_of(devices[at]), platform_of));
}

int by_identity(const stoker_device& card, const DeviceList& devices) {
  std::vector<Identity> listed(devices.size());
  std::ranges::transform(devices, listed.begin(), opencl_identity);
  int by_index = -1;
  for (int at = 0; at < std::ssize(devices); ++at) {
    if (index_in_platform(devices, at) != card.opencl_index) continue;
    // The index comes first where it agrees, because some drivers give all their devices one UUID.
    if (find_card(card, {listed[at]}) == 0) return at;
    if (!listed[at].pci.empty() && *card.pci != '\0' && listed[at].pci != card.pci) continue;
    // Intel's ICD has several platforms, each with a device of this index.
    if (by_index < 0 || device_text(devices[at], CL_DEVICE_NAME) == card.name) by_index = at;
  }
  if (const int found = find_card(card, listed); found >= 0) return found;
  if (by_index >= 0) return by_index;
  throw Exception{STOKER_ERROR_DRIVER, "OpenCL does not list the assigned card, " + card_label(card)};
}

// BOINC's gpu_device_num counts a vendor's cards over all platforms. For NVIDIA it is the CUDA ordinal and
// for a vendor that BOINC does not know it is 0, so those go by gpu_opencl_dev_index.
int by_boinc_number(const stoker_device& card, const std::string& gpu_type, const DeviceList& devices) {
  const auto number_of = [](const char* name) {
    const char* text = stoker_task_info(name);
    return text != nullptr ? std::atoi(text) : -1;
  };
  const std::string vendor = card.vendor;
  int wanted = card.number;
  if ((vendor == "nvidia" || vendor == "other") && wanted == number_of("gpu_device_num")) {
    if (const int index = number_of("gpu_opencl_dev_index"); index >= 0) wanted = index;
  }
  int seen = 0;
  for (int at = 0; at < std::ssize(devices); ++at) {
    const std::string own = device_text(devices[at], CL_DEVICE_VENDOR);
    const bool same = vendor == "other" ? own == gpu_type : vendor == vendor_name(own);
    if (same && !is_cpu(devices[at]) && seen++ == wanted) return at;
  }
  throw_no_such_device(gpu_type + "'s OpenCL", wanted, seen);
}

int best_device(const DeviceList& devices, std::uint64_t memory_bytes) {
  const auto merit = [&](cl_device_id device) {
    const std::string vendor = vendor_name(device_text(device, CL_DEVICE_VENDOR));
    const double lanes = vendor == "nvidia" ? 128 : vendor == "amd" ? 64 : 8;
    return std::tuple{device_value<cl_bool>(device, CL_DEVICE_AVAILABLE),
                      device_value<cl_ulong>(device, CL_DEVICE_GLOBAL_MEM_SIZE) >= memory_bytes,
                      !is_cpu(device),
                      lanes * device_value<cl_uint>(device, CL_DEVICE_MAX_COMPUTE_UNITS) *
                          device_value<cl_uint>(device, CL_DEVICE_MAX_CLOCK_FREQUENCY)};
  };
  return static_cast<int>(std::ranges::max_element(devices, {}, merit) - devices.begin());
}

int choose_index(const stoker_device& card, const DeviceList& devices, std::uint64_t memory_bytes) {
  if (*card.id != '\0') return by_identity(card, devices);
  const char* gpu_type = stoker_task_info("gpu_type");
  if (gpu_type != nullptr && *gpu_type != '\0') return by_boinc_number(card, gpu_type, devices);
  if (card.number >= std::ssize(devices)) throw_no_such_device("OpenCL", card.number, devices.size());
  return card.number >= 0 ? card.number : best_device(devices, memory_bytes);
}

void describe(std::size_t index, cl_device_id device, int opencl_index) {
  const std::string name = device_text(device, CL_DEVICE_NAME);
  const Identity identity = opencl_identity(device);
  stoker_device found = unknown_device();
  found.name = name.c_str();
  found.vendor = is_cpu(device) ? "other" : vendor_name(device_text(device, CL_DEVICE_VENDOR));
  found.uuid = identity.uuid.c_str();
  found.pci = identity.pci.c_str();
  found.memory_bytes = device_value<cl_ulong>(device, CL_DEVICE_GLOBAL_MEM_SIZE);
  found.opencl_index = opencl_index;
  check(stoker_describe_device(index, &found));
}

}  // namespace

cl_device_id find_opencl_device(std::size_t index, const stoker_opencl_options& options) {
  const stoker_device* card = stoker_device_at(index);
  const bool cpu_task = index == 0 && stoker_device_count() == 0 && stoker_is_standalone() == 0;
  if (card == nullptr && !cpu_task) check(STOKER_ERROR_USAGE);
  const DeviceList devices = opencl_devices();
  if (cpu_task) {
    // The client has given any GPU to other tasks.
    DeviceList cpus = devices;
    std::erase_if(cpus, std::not_fn(is_cpu));
    require(!cpus.empty(),
            "the task was assigned no card, and OpenCL has no CPU device; give it a GPU "
            "plan class, such as opencl");
    return cpus[best_device(cpus, options.memory_bytes)];  // Oclgrind and llvmpipe may be listed first.
  }
  const int chosen = choose_index(*card, devices, options.memory_bytes);
  describe(index, devices[chosen], index_in_platform(devices, chosen));
  return devices[chosen];
}

}  // namespace stoker::api
