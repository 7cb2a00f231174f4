// A card is a physical thing, known by its UUID and PCI address. CUDA's and OpenCL's numbers for it are
// ways to reach it today: they shift with the environment, and are never stored.
#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/ids.h"
#include "base/units.h"

namespace stoker::coproc {

enum class DeviceId : std::uint32_t {};     // Ours: survives reboots and renumbering.
enum class CudaOrdinal : int {};            // Shifts with CUDA_VISIBLE_DEVICES.
enum class OpenClIndex : std::uint32_t {};  // Counts within one platform.

enum class Vendor { kNvidia, kAmd, kIntel, kOther };
enum class DeviceKind { kGpu, kCpu, kAccelerator };
enum class ComputeMode { kDefault, kExclusiveProcess, kProhibited };

struct PciAddress {
  std::uint32_t domain = 0;
  std::uint8_t bus = 0;
  std::uint8_t device = 0;
  std::uint8_t function = 0;
  auto operator<=>(const PciAddress&) const = default;
};

struct Version {
  int major = 0;
  int minor = 0;
  auto operator<=>(const Version&) const = default;
};

/// How a task reaches a card through CUDA.
struct CudaRoute {
  CudaOrdinal ordinal{};
  int driver_cuda_version = 0;  ///< 1000 * major + 10 * minor: the newest runtime that the driver takes.
  bool operator==(const CudaRoute&) const = default;
};

/// Answers of an OpenCL driver that Stoker only passes on to project servers.
struct OpenClDetails {
  std::uint32_t vendor_id = 0;
  std::uint64_t half_fp_config = 0;
  std::uint64_t single_fp_config = 0;
  std::uint64_t execution_capabilities = 0;
  Bytes local_memory;
  int compute_units = 0;  ///< As this driver counts them.
  int amd_simd_per_compute_unit = 0;
  int amd_simd_width = 0;
  int amd_simd_instruction_width = 0;
  bool operator==(const OpenClDetails&) const = default;
};

/// How a task reaches a card through one OpenCL platform.
struct OpenClRoute {
  std::string icd_library;     ///< The line of the platform's .icd file.
  int platform_index = 0;      ///< Among all platforms, for a program that sees every ICD.
  OpenClIndex device_index{};  ///< Among the platform's devices of any type.
  OpenClIndex gpu_index{};     ///< Among the platform's GPUs, which is how BOINC's library counts.
  std::string platform_name;
  std::string platform_version;
  std::string device_name;
  std::string device_vendor;
  std::string device_version;  ///< "OpenCL 3.0 CUDA"
  std::string driver_version;
  std::string extensions;
  Bytes global_memory;
  std::uint64_t double_fp_config = 0;
  /// Among the platforms of its own ICD, with OCL_ICD_PLATFORM_SORT=none. Intel's ICD may have several.
  int icd_platform_index = 0;
  bool available = true;  ///< Routes that their driver calls unavailable come last.
  OpenClDetails details;
  /// Among its maker's GPUs in all the platforms of its ICD, which is how BOINC's files count.
  std::optional<int> device_num;
  /// Where its ICD has several platforms: a ZE_AFFINITY_MASK that has been seen to leave only its own.
  std::string affinity_mask;
  OpenClIndex masked_index{};  ///< Its index under that mask.
  bool operator==(const OpenClRoute&) const = default;
};

/// A card whose memory this one can reach directly.
struct Peer {
  DeviceId id{};
  bool atomics = false;
  int performance_rank = 0;  ///< Lower is faster.
  int nvlinks = 0;           ///< Between the two, directly or through switches.
  bool operator==(const Peer&) const = default;
};

enum class Distance { kSameSwitch, kSameNode, kOtherNode };

/// What is near the card.
struct Locality {
  std::optional<int> numa_node;
  std::vector<int> cpus;  ///< In the kernel's numbering. Empty if unknown.
  std::string rdma_adapter;
  Distance rdma_adapter_distance = Distance::kSameNode;
  bool operator==(const Locality&) const = default;
};

/// Why one driver's device was taken for this card.
enum class Evidence {
  kAlone,
  kUuid,
  kAddress,
  kAddressWithoutDomain,
  kHostCpu,
  kModelName,
  kUnitsAndClock,
  kBusCount,
  kListOrder
};

struct Match {
  std::string driver;  ///< "CUDA", "NVML", "OpenCL (rusticl)"
  Evidence by = Evidence::kAlone;
  [[nodiscard]] bool guess() const { return by >= Evidence::kModelName; }
  bool operator==(const Match&) const = default;
};

struct Device {
  DeviceId id{};
  std::optional<PciAddress> pci;
  std::string uuid;  ///< As nvidia-smi writes it, "GPU-1e743481-...". Empty if no driver tells one.
  Vendor vendor = Vendor::kOther;
  DeviceKind kind = DeviceKind::kGpu;
  std::string name;
  std::string driver_version;
  std::string unusable_because;  ///< Empty if tasks can run on it.

  Bytes memory;
  std::optional<Bytes> free_memory;           ///< At the time of the probe.
  std::optional<Version> compute_capability;  ///< NVIDIA only.
  int compute_units = 0;
  int clock_mhz = 0;
  double peak_fp32_flops = 0;
  std::optional<double> fp32_to_fp64_ratio;
  bool integrated = false;
  ComputeMode compute_mode = ComputeMode::kDefault;
  bool gpudirect_rdma = false;

  std::optional<CudaRoute> cuda;
  std::vector<OpenClRoute> opencl;  ///< The preferred platform first.

  std::vector<Peer> peers;  ///< Access need not be transitive.
  std::optional<int> peer_island;
  Locality locality;

  Bytes reserved_memory;  ///< The driver's own, which nvidia-smi adds to `memory`.
  std::optional<int> copy_engines;
  std::optional<bool> kernel_timeout;  ///< Long kernels are killed, because a display is attached.
  bool drives_display = false;         ///< At the time of the probe.
  std::optional<bool> maps_host_memory;
  std::optional<bool> pageable_memory_access;
  bool dma_buf = false;
  std::string slice_of;  ///< For a MIG slice, the UUID of the whole card.
  /// A slice that CUDA shows only once CUDA_VISIBLE_DEVICES names it alone, and then as device 0. The numbers
  /// in its routes lie beyond the real ones: they keep it distinct, and lead nowhere.
  bool needs_isolation = false;
  std::vector<Match> matches;

  [[nodiscard]] bool usable() const { return unusable_because.empty(); }
  bool operator==(const Device&) const = default;
};

/// A program that has a context on a card.
struct CardUser {
  int pid = 0;
  std::optional<Bytes> memory;
  bool operator==(const CardUser&) const = default;
};

/// A card's state at one moment. Whatever its driver does not tell is left out.
struct Reading {
  DeviceId device{};
  std::optional<double> temperature_celsius;
  std::optional<double> power_watts;
  std::optional<double> utilisation;  ///< From 0 to 1.
  std::optional<Bytes> free_memory;
  std::vector<CardUser> users;
  std::optional<double> energy_joules;  ///< A counter, which starts again when the driver does.
  bool operator==(const Reading&) const = default;
};

/// Eight hex digits, which is how users see and write an id.
[[nodiscard]] std::string to_string(DeviceId id);
[[nodiscard]] std::optional<DeviceId> parse_device_id(std::string_view text);

/// "0000:65:00.0". The parser also takes upper case, nvidia-smi's long domain, and no domain for 0.
[[nodiscard]] std::string to_string(const PciAddress& address);
[[nodiscard]] std::optional<PciAddress> parse_pci_address(std::string_view text);

/// "nvidia", "amd", "intel" or "other".
[[nodiscard]] std::string to_string(Vendor vendor);

/// How a message names a card: "NVIDIA GeForce RTX 3080 at 0000:17:00.0".
[[nodiscard]] std::string label(const Device& device);

}  // namespace stoker::coproc
