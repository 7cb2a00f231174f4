// The few parts of NVML that the probe uses. Where nvml.h is installed, a test holds these against it.
#pragma once

#include <array>

namespace stoker::coproc::nvml {

enum Status : int {
  kSuccess = 0,
  kNoPermission = 4,
  kInsufficientSize = 7,
  kDriverNotLoaded = 9,
  kTimeout = 10,
  kCardIsLost = 15,
  kResetRequired = 16,
  kOperatingSystem = 17,
  kVersionMismatch = 18,
};

constexpr int kSmClock = 1;
constexpr int kGpuSensor = 0;
constexpr unsigned kMostNvLinks = 18;
constexpr unsigned long long kNotAvailable = ~0ULL;

constexpr unsigned long long kDoubleBitError = 0x2;
constexpr unsigned long long kXid = 0x8;
constexpr unsigned long long kSingleBitStorm = 0x200;
constexpr unsigned long long kRetirementFailure = 0x800;
constexpr unsigned long long kNonFatalPoison = 0x1000;
constexpr unsigned long long kFatalPoison = 0x2000;
constexpr unsigned long long kUnavailable = 0x4000;
constexpr unsigned long long kRecoveryAction = 0x8000;

constexpr unsigned kRecoveryActionField = 230;
enum Recovery : unsigned { kNoRecovery, kReset, kReboot, kDrainPeers, kDrainAndReset };

struct Card;
struct EventSet;

struct Event {
  Card* card;
  unsigned long long type, xid;
  unsigned gpu_instance, compute_instance;
};

struct FieldValue {
  unsigned field, scope;
  long long time, latency;
  int type;
  Status status;
  alignas(8) unsigned value;  ///< One member of a union.
};

struct PciInfo {
  std::array<char, 16> short_bus_id;
  unsigned domain, bus, device, device_id, subsystem_id;
  std::array<char, 32> bus_id;
};

struct Memory {
  unsigned long long total, free, used;
};

struct MemoryV2 {
  unsigned version = sizeof(MemoryV2) | 2U << 24U;
  unsigned long long total = 0, reserved = 0, free = 0, used = 0;
};

struct Utilisation {
  unsigned gpu, memory;
};

struct ProcessV1 {
  unsigned pid;
  unsigned long long memory;
};

struct Process {
  unsigned pid;
  unsigned long long memory;
  unsigned gpu_instance, compute_instance;
};

struct SliceAttributes {
  unsigned multiprocessors;
  std::array<unsigned, 7> engines_and_slices;
  unsigned long long memory_mib;
};

// Each is named after the symbol that it is the type of.
using nvmlInit_v2 = Status();
using nvmlSystemGetDriverVersion = Status(char* text, unsigned size);
using nvmlDeviceGetCount_v2 = Status(unsigned* count);
using nvmlDeviceGetHandleByIndex_v2 = Status(unsigned index, Card** card);
using nvmlDeviceGetHandleByUUID = Status(const char* uuid, Card** card);
using nvmlDeviceGetName = Status(Card* card, char* text, unsigned size);
using nvmlDeviceGetUUID = Status(Card* card, char* text, unsigned size);
using nvmlDeviceGetPciInfo_v3 = Status(Card* card, PciInfo* info);
using nvmlDeviceGetMemoryInfo = Status(Card* card, Memory* memory);
using nvmlDeviceGetMemoryInfo_v2 = Status(Card* card, MemoryV2* memory);
using nvmlDeviceGetComputeMode = Status(Card* card, int* mode);
using nvmlDeviceGetDisplayActive = Status(Card* card, int* active);
using nvmlDeviceGetCudaComputeCapability = Status(Card* card, int* major, int* minor);
using nvmlDeviceGetNumGpuCores = Status(Card* card, unsigned* cores);
using nvmlDeviceGetMaxClockInfo = Status(Card* card, int clock, unsigned* mhz);
using nvmlDeviceGetMigMode = Status(Card* card, unsigned* current, unsigned* pending);
using nvmlDeviceGetMaxMigDeviceCount = Status(Card* card, unsigned* count);
using nvmlDeviceGetMigDeviceHandleByIndex = Status(Card* card, unsigned index, Card** slice);
using nvmlDeviceGetDeviceHandleFromMigDeviceHandle = Status(Card* slice, Card** card);
using nvmlDeviceGetAttributes_v2 = Status(Card* slice, SliceAttributes* attributes);
using nvmlDeviceGetNvLinkState = Status(Card* card, unsigned link, int* active);
using nvmlDeviceGetNvLinkRemotePciInfo_v2 = Status(Card* card, unsigned link, PciInfo* info);
using nvmlDeviceGetTemperature = Status(Card* card, int sensor, unsigned* celsius);
using nvmlDeviceGetPowerUsage = Status(Card* card, unsigned* milliwatts);
using nvmlDeviceGetTotalEnergyConsumption = Status(Card* card, unsigned long long* millijoules);
using nvmlDeviceGetUtilizationRates = Status(Card* card, Utilisation* rates);
using nvmlDeviceGetComputeRunningProcesses = Status(Card* card, unsigned* count, ProcessV1* list);
using nvmlDeviceGetGraphicsRunningProcesses = Status(Card* card, unsigned* count, ProcessV1* list);
using nvmlDeviceGetComputeRunningProcesses_v3 = Status(Card* card, unsigned* count, Process* list);
using nvmlDeviceGetGraphicsRunningProcesses_v3 = Status(Card* card, unsigned* count, Process* list);
using nvmlDeviceGetMPSComputeRunningProcesses_v3 = Status(Card* card, unsigned* count, Process* list);
using nvmlDeviceGetFieldValues = Status(Card* card, int count, FieldValue* values);
using nvmlEventSetCreate = Status(EventSet** set);
using nvmlDeviceGetSupportedEventTypes = Status(Card* card, unsigned long long* types);
using nvmlDeviceRegisterEvents = Status(Card* card, unsigned long long types, EventSet* set);
using nvmlEventSetWait_v2 = Status(EventSet* set, Event* event, unsigned milliseconds);

}  // namespace stoker::coproc::nvml
