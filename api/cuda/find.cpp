#include "api/cuda/find.h"

#include <array>
#include <tuple>

#include "api/cuda/driver.h"
#include "api/support/identity.h"

namespace stoker::api {
namespace {

void start_driver(int needed) {
  int version = 0;
  STOKER_CALL(cuDriverGetVersion, &version);
  if (version < needed) {
    throw Exception{STOKER_ERROR_DRIVER, "this app needs CUDA " + cuda_version_text(needed) +
                                             ", but NVIDIA's driver supports only " +
                                             cuda_version_text(version) + "; update the driver"};
  }
  if (stoker_cuda_status(STOKER_DRIVER(cuInit)(0), "starting NVIDIA's driver") != STOKER_OK) {
    check(STOKER_ERROR_DRIVER);
  }
}

std::vector<CUdevice> cuda_devices() {
  int count = 0;
  STOKER_CALL(cuDeviceGetCount, &count);
  std::vector<CUdevice> devices(count);
  for (int ordinal = 0; ordinal < count; ++ordinal) STOKER_CALL(cuDeviceGet, &devices[ordinal], ordinal);
  return devices;
}

Identity cuda_identity(CUdevice device) {
  CUuuid uuid{};
  STOKER_CALL(cuDeviceGetUuid_v2, &uuid, device);  // Unlike the first version, it tells MIG slices apart.
  return {"GPU-" + format_uuid(reinterpret_cast<const unsigned char*>(uuid.bytes)),
          format_pci(device_attribute(device, CU_DEVICE_ATTRIBUTE_PCI_DOMAIN_ID),
                     device_attribute(device, CU_DEVICE_ATTRIBUTE_PCI_BUS_ID),
                     device_attribute(device, CU_DEVICE_ATTRIBUTE_PCI_DEVICE_ID), 0)};
}

std::size_t total_memory(CUdevice device) {
  std::size_t bytes = 0;
  STOKER_CALL(cuDeviceTotalMem, &bytes, device);
  return bytes;
}

double peak_flops(CUdevice device) {
  const int capability = device_attribute(device, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) * 10 +
                         device_attribute(device, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
  const int lanes = capability == 60 || (capability >= 70 && capability <= 80) ? 64 : 128;
  return 2e3 * lanes * device_attribute(device, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT) *
         device_attribute(device, CU_DEVICE_ATTRIBUTE_CLOCK_RATE);
}

int best_ordinal(const std::vector<CUdevice>& devices, std::uint64_t memory_bytes) {
  const auto merit = [&](CUdevice device) {
    return std::tuple{device_attribute(device, CU_DEVICE_ATTRIBUTE_COMPUTE_MODE) != CU_COMPUTEMODE_PROHIBITED,
                      total_memory(device) >= memory_bytes, peak_flops(device)};
  };
  return static_cast<int>(std::ranges::max_element(devices, {}, merit) - devices.begin());
}

int choose_ordinal(const stoker_device& card, const std::vector<CUdevice>& devices, std::uint64_t memory) {
  const std::string vendor = card.vendor;
  if (!vendor.empty() && vendor != "nvidia") {
    throw Exception{STOKER_ERROR_USAGE, "this CUDA app was assigned a card of the vendor '" + vendor +
                                            "'; give it a CUDA plan class"};
  }
  if (*card.uuid != '\0' || *card.pci != '\0') {
    std::vector<Identity> listed(devices.size());
    std::ranges::transform(devices, listed.begin(), cuda_identity);
    if (const int found = find_card(card, listed); found >= 0) return found;
    throw Exception{STOKER_ERROR_DRIVER, "CUDA does not list the assigned card, " + card_label(card) +
                                             "; is it hidden by CUDA_VISIBLE_DEVICES?"};
  }
  const int ordinal = card.number >= 0 ? card.number : best_ordinal(devices, memory);
  if (ordinal >= std::ssize(devices)) throw_no_such_device("CUDA", ordinal, devices.size());
  return ordinal;
}

}  // namespace

CUdevice find_cuda_device(std::size_t index, const stoker_cuda_options& options) {
  const stoker_device* card = stoker_device_at(index);
  if (card == nullptr) check(STOKER_ERROR_USAGE);
  start_driver(options.min_driver_version != 0 ? options.min_driver_version : CUDA_VERSION / 1000 * 1000);
  const std::vector<CUdevice> devices = cuda_devices();
  const int ordinal = choose_ordinal(*card, devices, options.memory_bytes);
  const CUdevice device = devices[ordinal];

  std::array<char, 256> name{};
  STOKER_CALL(cuDeviceGetName, name.data(), name.size() - 1, device);
  const Identity identity = cuda_identity(device);
  stoker_device found = unknown_device();
  found.name = name.data();
  found.vendor = "nvidia";
  found.uuid = identity.uuid.c_str();
  found.pci = identity.pci.c_str();
  found.memory_bytes = total_memory(device);
  found.peak_fp32_flops = peak_flops(device);
  found.cuda_ordinal = ordinal;
  check(stoker_describe_device(index, &found));
  return device;
}

}  // namespace stoker::api
