// libnvidia-ml: readings that change. Each call reads rig.json afresh.
#include <chrono>

#include "nvml_state.h"
#include "occupancy.h"

using namespace simgpu;
using namespace simgpu::nvml;

struct Memory {
  unsigned long long total, free, used;
};

struct MemoryV2 {
  unsigned version;
  unsigned long long total, reserved, free, used;
};

struct Utilization {
  unsigned gpu, memory;
};

struct ProcessV1 {
  unsigned pid;
  unsigned long long memory_bytes;
};

struct ProcessV2 {
  unsigned pid;
  unsigned long long memory_bytes;
  unsigned gpu_instance = ~0u, compute_instance = ~0u;
};

namespace {

constexpr unsigned memory_v2_tag = sizeof(MemoryV2) | 2 << 24;

template <class Answer>
int with_latest(Device device, const void* output, Answer answer) {
  return with_card(device, output, [&](const Card& known) -> int {
    const Rig latest = read_rig();
    for (const Card& card : latest.cards)
      if (card.id == known.id) return answer(card);
    return gpu_is_lost;
  });
}

template <class T, class Read>
int sense(Device device, T* output, Read read) {
  return with_latest(device, output, [&](const Card& card) {
    *output = read(card);
    return success;
  });
}

template <class Info>
int list_processes(Device device, unsigned* count, Info* infos) {
  return with_latest(device, count, [&](const Card& card) {
    std::vector<Process> processes = card.processes;
    for (const unsigned pid : Occupancy::holders(card)) processes.push_back({pid, rig().context_bytes});
    const unsigned capacity = *count;
    *count = processes.size();
    if (capacity < *count) return insufficient_size;
    if (!infos && *count > 0) return invalid_argument;
    for (const Process& process : processes) *infos++ = Info{process.pid, process.memory_bytes};
    return success;
  });
}

}  // namespace

// NVML's total includes memory the driver reserves; CUDA's and OpenCL's do not.
SIMGPU_EXPORT int nvmlDeviceGetMemoryInfo(Device device, Memory* memory) {
  return sense(device, memory, [](const Card& card) {
    return Memory{card.memory_bytes + card.reserved_bytes, card.memory_bytes - card.used_bytes(),
                  card.used_bytes() + card.reserved_bytes};
  });
}

SIMGPU_EXPORT int nvmlDeviceGetMemoryInfo_v2(Device device, MemoryV2* memory) {
  if (memory && memory->version != memory_v2_tag) return argument_version_mismatch;
  return sense(device, memory, [](const Card& card) {
    return MemoryV2{memory_v2_tag, card.memory_bytes + card.reserved_bytes, card.reserved_bytes,
                    card.memory_bytes - card.used_bytes(), card.used_bytes()};
  });
}

SIMGPU_EXPORT int nvmlDeviceGetTemperature(Device device, int sensor, unsigned* celsius) {
  if (sensor != 0) return invalid_argument;
  return sense(device, celsius, [](const Card& card) { return card.temperature_c; });
}

SIMGPU_EXPORT int nvmlDeviceGetTemperatureThreshold(Device device, int threshold, unsigned* celsius) {
  enum { shutdown, slowdown };
  if (threshold != shutdown && threshold != slowdown) return not_supported;
  return report_whole(device, celsius, [&](const Card&) { return threshold == shutdown ? 95 : 92; });
}

SIMGPU_EXPORT int nvmlDeviceGetFanSpeed(Device device, unsigned* percent) {
  return with_card(device, percent, [](const Card&) { return not_supported; });
}

SIMGPU_EXPORT int nvmlDeviceGetTotalEnergyConsumption(Device device, unsigned long long* millijoules) {
  return with_latest(device, millijoules, [&](const Card& card) -> int {
    if (!card.energy_counter) return not_supported;
    *millijoules = card.power_watts *
                   (std::chrono::steady_clock::now().time_since_epoch() / std::chrono::milliseconds{1});
    return success;
  });
}

SIMGPU_EXPORT int nvmlDeviceGetPowerUsage(Device device, unsigned* milliwatts) {
  return sense(device, milliwatts, [](const Card& card) { return card.power_watts * 1000; });
}

SIMGPU_EXPORT int nvmlDeviceGetPowerManagementLimit(Device device, unsigned* milliwatts) {
  return sense(device, milliwatts, [](const Card& card) { return card.power_limit_watts * 1000; });
}

SIMGPU_EXPORT int nvmlDeviceGetUtilizationRates(Device device, Utilization* rates) {
  return sense(device, rates, [](const Card& card) {
    return Utilization{card.utilization_percent, card.utilization_percent / 2};
  });
}

SIMGPU_EXPORT int nvmlDeviceGetComputeRunningProcesses(Device device, unsigned* count, ProcessV1* infos) {
  return list_processes(device, count, infos);
}

SIMGPU_EXPORT int nvmlDeviceGetComputeRunningProcesses_v3(Device device, unsigned* count, ProcessV2* infos) {
  return list_processes(device, count, infos);
}

SIMGPU_EXPORT int nvmlDeviceGetGraphicsRunningProcesses_v3(Device device, unsigned* count, void*) {
  return report(device, count, [](const Card&) { return 0; });
}

SIMGPU_ALIAS(nvmlDeviceGetEnforcedPowerLimit, nvmlDeviceGetPowerManagementLimit);
SIMGPU_ALIAS(nvmlDeviceGetComputeRunningProcesses_v2, nvmlDeviceGetComputeRunningProcesses_v3);
SIMGPU_ALIAS(nvmlDeviceGetGraphicsRunningProcesses, nvmlDeviceGetGraphicsRunningProcesses_v3);
SIMGPU_ALIAS(nvmlDeviceGetGraphicsRunningProcesses_v2, nvmlDeviceGetGraphicsRunningProcesses_v3);
