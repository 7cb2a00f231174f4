// The simulated machine, as read from the rig.json beside this library.
#pragma once

#include <array>
#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#define SIMGPU_EXPORT extern "C" __attribute__((visibility("default")))
// NOLINTNEXTLINE(bugprone-macro-parentheses): it declares the name.
#define SIMGPU_ALIAS(name, target) SIMGPU_EXPORT decltype(target) name __attribute__((alias(#target)))

namespace simgpu {

using Uuid = std::array<unsigned char, 16>;

struct PciAddress {
  unsigned domain = 0, bus = 0, device = 0, function = 0;
  auto operator<=>(const PciAddress&) const = default;
};

// CUDA and NVML use the same numbers.
enum class ComputeMode { normal = 0, prohibited = 2, exclusive_process = 3 };

struct Process {
  unsigned pid = 0;
  std::uint64_t memory_bytes = 0;
};

struct Card {
  std::string id, vendor, kind, name;
  std::string mig_parent;  // id of the card this is a MIG slice of, or empty
  PciAddress pci;
  Uuid uuid{};
  std::uint64_t memory_bytes = 0, reserved_bytes = 0;
  unsigned vendor_id = 0, pci_device_id = 0;
  unsigned compute_units = 0, lanes_per_unit = 0, clock_mhz = 0;
  int cc_major = 0, cc_minor = 0, peer_island = -1;
  bool cuda = false, nvml = false, integrated = false, gpudirect_rdma = false, ecc = false;
  bool display_active = false, kernel_timeout = false, energy_counter = false, miscomputes = false;
  ComputeMode compute_mode = ComputeMode::normal;
  unsigned minor_number = 0, temperature_c = 0, power_watts = 0, power_limit_watts = 0;
  unsigned utilization_percent = 0;
  std::vector<Process> processes;

  double peak_flops() const { return 2e6 * compute_units * lanes_per_unit * clock_mhz; }
  std::uint64_t used_bytes() const;
  std::string uuid_text() const;  // "GPU-..." or "MIG-..."
};

enum class Stage { init, enumerate, query, launch, lock, checkpoint, restore };

struct Fault {
  enum class Kind { none, crash, hang, error } kind = Kind::none;
  Stage at = Stage::init;
  int code = 0;

  // Crashes, hangs or yields the error code if set for this stage; otherwise yields 0.
  int strike(Stage stage) const;
};

// How one OpenCL platform presents a card.
struct ClDevice {
  std::string card, name, board_name, vendor;
  std::uint64_t memory_bytes = 0;
  unsigned compute_units = 0, clock_mhz = 0, simd_per_unit = 0, simd_width = 0;
  Uuid uuid{};
  bool available = true;
};

struct Platform {
  std::string driver, name, vendor, version, icd_suffix, device_version, driver_version;
  bool pci_bus_info = false, device_uuid = false, amd_attributes = false;
  bool nv_attributes = false, nv_domain = false, nv_slot_is_devfn = false, shares_icd = false;
  Fault fault;
  std::vector<ClDevice> devices;
};

struct Rig {
  std::string driver_version;
  int cuda_version = 0;
  std::vector<std::string> cuda_order;
  std::uint64_t context_bytes = 0;
  Fault cuda_fault, nvml_fault, checkpoint_fault;
  std::vector<Card> cards;
  std::vector<Platform> platforms;

  const Card& card(const std::string& id) const;
  std::vector<const Card*> slices_of(const Card& parent) const;
};

std::string library_path();
std::string library_directory();
Rig read_rig();    // the file as it is now
const Rig& rig();  // the file as it was at first use

// Accepts "domain:bus:device.function", "domain:bus:device" and "bus:device.function".
std::optional<PciAddress> parse_pci(const char* text);
std::string format_pci(const PciAddress& address, int domain_digits);

}  // namespace simgpu
