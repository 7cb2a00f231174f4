#include <algorithm>

#include "base/text.h"
#include "coproc/probe/nvml_abi.h"
#include "coproc/probe/probes.h"

namespace stoker::coproc {
namespace {

Bytes nvml_bytes(unsigned long long count) { return {static_cast<std::int64_t>(count)}; }

void read_nvml_memory(const Driver& driver, nvml::Card* card, Sighting& seen) {
  if (nvml::MemoryV2 memory; STOKER_CALL(driver, nvml, nvmlDeviceGetMemoryInfo_v2, card, &memory)) {
    seen.memory = nvml_bytes(memory.total - memory.reserved);
    seen.reserved_memory = nvml_bytes(memory.reserved);
    seen.free_memory = nvml_bytes(memory.free);
  } else if (nvml::Memory old{}; STOKER_CALL(driver, nvml, nvmlDeviceGetMemoryInfo, card, &old)) {
    seen.memory = nvml_bytes(old.total);
    seen.free_memory = nvml_bytes(old.free);
  }
}

/// What a whole card and a MIG slice both answer.
bool read_nvml_identity(const Driver& driver, nvml::Card* card, Sighting& seen, Report& report) {
  std::array<char, 96> uuid{};
  std::array<char, 96> name{};
  if (!require(STOKER_CALL(driver, nvml, nvmlDeviceGetUUID, card, uuid.data(), uuid.size() - 1), report))
    return false;
  seen.uuid = lower_case(uuid.data() + std::string_view{"GPU-"}.size());
  if (STOKER_CALL(driver, nvml, nvmlDeviceGetName, card, name.data(), name.size() - 1))
    seen.name = name.data();
  read_nvml_memory(driver, card, seen);
  return true;
}

void read_whole_card(const Driver& driver, nvml::Card* card, Sighting& seen) {
  nvml::PciInfo pci{};
  if (STOKER_CALL(driver, nvml, nvmlDeviceGetPciInfo_v3, card, &pci))
    seen.pci = parse_pci_address(pci.bus_id.data());
  Version capability;
  if (STOKER_CALL(driver, nvml, nvmlDeviceGetCudaComputeCapability, card, &capability.major,
                  &capability.minor)) {
    seen.compute_capability = capability;
  }
  int mode = 0;
  int display = 0;
  unsigned cores = 0;
  unsigned mhz = 0;
  unsigned mig = 0;
  unsigned pending_mig = 0;
  STOKER_CALL(driver, nvml, nvmlDeviceGetComputeMode, card, &mode);
  STOKER_CALL(driver, nvml, nvmlDeviceGetDisplayActive, card, &display);
  STOKER_CALL(driver, nvml, nvmlDeviceGetNumGpuCores, card, &cores);
  STOKER_CALL(driver, nvml, nvmlDeviceGetMaxClockInfo, card, nvml::kSmClock, &mhz);
  STOKER_CALL(driver, nvml, nvmlDeviceGetMigMode, card, &mig, &pending_mig);
  seen.compute_mode = nvidia_compute_mode(mode);
  seen.display_active = display != 0;
  seen.cores = static_cast<int>(cores);
  seen.clock_mhz = static_cast<int>(mhz);
  seen.cut_into_slices = mig != 0;
}

void read_nvlinks(const Driver& driver, nvml::Card* card, Sighting& seen) {
  for (unsigned link = 0; link < nvml::kMostNvLinks; ++link) {
    int active = 0;
    if (!STOKER_CALL(driver, nvml, nvmlDeviceGetNvLinkState, card, link, &active) || active == 0) continue;
    nvml::PciInfo far{};
    STOKER_CALL(driver, nvml, nvmlDeviceGetNvLinkRemotePciInfo_v2, card, link, &far);
    seen.nvlinks.push_back(parse_pci_address(far.bus_id.data()));
  }
}

void add_slices(const Driver& driver, nvml::Card* card, const Sighting& whole, Report& report) {
  unsigned most = 0;
  STOKER_CALL(driver, nvml, nvmlDeviceGetMaxMigDeviceCount, card, &most);
  for (unsigned index = 0; index < most; ++index) {
    nvml::Card* slice = nullptr;
    if (!STOKER_CALL(driver, nvml, nvmlDeviceGetMigDeviceHandleByIndex, card, index, &slice)) continue;
    Sighting seen{.index = static_cast<int>(index),
                  .name = whole.name,
                  .vendor = Vendor::kNvidia,
                  .pci = whole.pci,
                  .slice_of = whole.uuid,
                  .compute_capability = whole.compute_capability,
                  .clock_mhz = whole.clock_mhz};
    if (!read_nvml_identity(driver, slice, seen, report)) continue;
    nvml::SliceAttributes attributes{};
    STOKER_CALL(driver, nvml, nvmlDeviceGetAttributes_v2, slice, &attributes);
    seen.compute_units = static_cast<int>(attributes.multiprocessors);
    report.listings.front().devices.push_back(std::move(seen));
  }
}

/// False if the driver lacks the function or refuses it.
template <class Process>
bool add_card_users(const Driver& driver, const char* function, nvml::Card* card,
                    std::vector<CardUser>& users) {
  std::vector<Process> list(64);
  const auto fetch = [&] {
    auto count = static_cast<unsigned>(list.size());
    const auto call =
        driver.call<nvml::Status(nvml::Card*, unsigned*, Process*)>(function, card, &count, list.data());
    list.resize(call ? count : 2 * count);
    return call.status;
  };
  int status = fetch();
  if (status == nvml::kInsufficientSize) status = fetch();
  if (status != nvml::kSuccess) return false;
  for (const Process& process : list) {
    CardUser user{.pid = static_cast<int>(process.pid)};
    if (process.memory != nvml::kNotAvailable) user.memory = nvml_bytes(process.memory);
    const auto known = std::ranges::find(users, user.pid, &CardUser::pid);
    if (known == users.end()) {
      users.push_back(user);
    } else if (user.memory > known->memory) {
      known->memory = user.memory;
    }
  }
  return true;
}

}  // namespace

Report probe_nvml(const std::string& library) {
  Report report;
  const Driver driver{library, report};
  if (!driver) return report;
  Listing& listing = report.listings.emplace_back(Listing{.file = driver.file(), .name = "NVML"});
  unsigned count = 0;
  if (!require(STOKER_CALL(driver, nvml, nvmlInit_v2), report) ||
      !require(STOKER_CALL(driver, nvml, nvmlDeviceGetCount_v2, &count), report)) {
    return report;
  }
  std::array<char, 96> version{};
  STOKER_CALL(driver, nvml, nvmlSystemGetDriverVersion, version.data(), version.size() - 1);
  listing.version = version.data();

  for (unsigned index = 0; index < count; ++index) {
    nvml::Card* card = nullptr;
    Sighting seen{.index = static_cast<int>(index), .vendor = Vendor::kNvidia};
    if (!require(STOKER_CALL(driver, nvml, nvmlDeviceGetHandleByIndex_v2, index, &card), report) ||
        !read_nvml_identity(driver, card, seen, report)) {
      continue;
    }
    read_whole_card(driver, card, seen);
    if (count > 1) read_nvlinks(driver, card, seen);
    listing.devices.push_back(seen);
    if (seen.cut_into_slices) add_slices(driver, card, seen, report);
  }
  return report;
}

Reading read_nvml(const Driver& driver, const std::string& uuid) {
  Reading reading;
  nvml::Card* card = nullptr;
  if (!STOKER_CALL(driver, nvml, nvmlDeviceGetHandleByUUID, uuid.c_str(), &card)) return reading;
  // A MIG slice has no sensors of its own.
  nvml::Card* whole = card;
  if (uuid.starts_with("MIG-"))
    STOKER_CALL(driver, nvml, nvmlDeviceGetDeviceHandleFromMigDeviceHandle, card, &whole);

  unsigned value = 0;
  if (STOKER_CALL(driver, nvml, nvmlDeviceGetTemperature, whole, nvml::kGpuSensor, &value))
    reading.temperature_celsius = value;
  if (STOKER_CALL(driver, nvml, nvmlDeviceGetPowerUsage, whole, &value)) reading.power_watts = value / 1000.0;
  unsigned long long millijoules = 0;
  if (STOKER_CALL(driver, nvml, nvmlDeviceGetTotalEnergyConsumption, whole, &millijoules))
    reading.energy_joules = static_cast<double>(millijoules) / 1000;
  nvml::Utilisation rates{};
  if (STOKER_CALL(driver, nvml, nvmlDeviceGetUtilizationRates, card, &rates))
    reading.utilisation = rates.gpu / 100.0;
  Sighting seen;
  read_nvml_memory(driver, card, seen);
  reading.free_memory = seen.free_memory;
  for (const std::string function :
       {"nvmlDeviceGetComputeRunningProcesses", "nvmlDeviceGetGraphicsRunningProcesses",
        "nvmlDeviceGetMPSComputeRunningProcesses"}) {
    if (!add_card_users<nvml::Process>(driver, (function + "_v3").c_str(), card, reading.users)) {
      add_card_users<nvml::ProcessV1>(driver, function.c_str(), card, reading.users);
    }
  }
  return reading;
}

}  // namespace stoker::coproc
