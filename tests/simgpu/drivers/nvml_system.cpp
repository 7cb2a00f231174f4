// libnvidia-ml: initialisation, versions and device handles.
#include <algorithm>
#include <atomic>
#include <cstring>

#include "nvml_state.h"
#include "visibility.h"

using namespace simgpu;
using namespace simgpu::nvml;

namespace {

std::atomic<int> references = 0;

template <class Predicate>
int find_device(Device* device, const void* key, Predicate matches) {
  if (references == 0) return uninitialized;
  if (!device || !key) return invalid_argument;
  for (const Card& card : rig().cards) {
    if (!card.nvml || !matches(card)) continue;
    *device = &card;
    return success;
  }
  return not_found;
}

}  // namespace

int nvml::check_device(Device device) {
  if (references == 0) return uninitialized;
  if (std::ranges::none_of(rig().cards, [&](const Card& card) { return &card == device; }))
    return invalid_argument;
  return is_lost(*device) ? gpu_is_lost : rig().nvml_fault.strike(Stage::query);
}

int nvml::copy_text(char* buffer, unsigned size, const std::string& text) {
  if (!buffer) return invalid_argument;
  if (size <= text.size()) return insufficient_size;
  std::memcpy(buffer, text.c_str(), text.size() + 1);
  return success;
}

SIMGPU_EXPORT int nvmlInit_v2() {
  if (const int error = rig().nvml_fault.strike(Stage::init)) return error;
  ++references;
  return success;
}

SIMGPU_EXPORT int nvmlInitWithFlags(unsigned) { return nvmlInit_v2(); }

SIMGPU_EXPORT int nvmlShutdown() {
  if (references == 0) return uninitialized;
  --references;
  return success;
}

SIMGPU_EXPORT const char* nvmlErrorString(int code) {
  switch (code) {
    case success: return "Success";
    case uninitialized: return "Uninitialized";
    case invalid_argument: return "Invalid Argument";
    case not_supported: return "Not Supported";
    case 4: return "Insufficient Permissions";
    case not_found: return "Not Found";
    case insufficient_size: return "Insufficient Size";
    case 9: return "Driver Not Loaded";
    case gpu_is_lost: return "GPU is lost";
    case 18: return "Driver/library version mismatch";
    default: return "Unknown Error";
  }
}

SIMGPU_EXPORT int nvmlSystemGetDriverVersion(char* text, unsigned size) {
  return references == 0 ? uninitialized : copy_text(text, size, rig().driver_version);
}

SIMGPU_EXPORT int nvmlSystemGetNVMLVersion(char* text, unsigned size) {
  return copy_text(text, size, std::to_string(rig().cuda_version / 1000) + "." + rig().driver_version);
}

SIMGPU_EXPORT int nvmlSystemGetCudaDriverVersion_v2(int* version) {
  if (!version) return invalid_argument;
  *version = rig().cuda_version;
  return success;
}

SIMGPU_EXPORT int nvmlDeviceGetCount_v2(unsigned* count) {
  if (references == 0) return uninitialized;
  if (const int error = rig().nvml_fault.strike(Stage::enumerate)) return error;
  if (!count) return invalid_argument;
  *count = in_pci_order(&Card::nvml).size();
  return success;
}

SIMGPU_EXPORT int nvmlDeviceGetHandleByIndex_v2(unsigned index, Device* device) {
  if (references == 0) return uninitialized;
  const auto cards = in_pci_order(&Card::nvml);
  if (!device || index >= cards.size()) return invalid_argument;
  if (is_lost(*cards[index])) return gpu_is_lost;
  *device = cards[index];
  return success;
}

SIMGPU_EXPORT int nvmlDeviceGetHandleByUUID(const char* uuid, Device* device) {
  return find_device(device, uuid, [&](const Card& card) { return card.uuid_text() == uuid; });
}

SIMGPU_EXPORT int nvmlDeviceGetHandleByPciBusId_v2(const char* address, Device* device) {
  return find_device(device, address, [&](const Card& card) {
    return card.mig_parent.empty() && card.pci == parse_pci(address);
  });
}

SIMGPU_EXPORT int nvmlDeviceGetIndex(Device device, unsigned* index) {
  return report_whole(device, index, [](const Card& card) {
    const auto cards = in_pci_order(&Card::nvml);
    return std::ranges::find(cards, &card) - cards.begin();
  });
}

SIMGPU_ALIAS(nvmlInit, nvmlInit_v2);
SIMGPU_ALIAS(nvmlSystemGetCudaDriverVersion, nvmlSystemGetCudaDriverVersion_v2);
SIMGPU_ALIAS(nvmlDeviceGetCount, nvmlDeviceGetCount_v2);
SIMGPU_ALIAS(nvmlDeviceGetHandleByIndex, nvmlDeviceGetHandleByIndex_v2);
SIMGPU_ALIAS(nvmlDeviceGetHandleByPciBusId, nvmlDeviceGetHandleByPciBusId_v2);
