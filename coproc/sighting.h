// What the drivers said, before anything is concluded from it. Probes only record and reconcile() only
// reasons, so a dump of these replays a stranger's machine. Letting each probe fill in Devices was turned
// down: it takes all the drivers together to tell which cards there are.
//
// The member names are the keys of `stoker devices --dump`.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/result.h"
#include "coproc/device.h"

namespace stoker::coproc {

struct PeerSighting {
  int index = 0;
  bool atomics = false;
  int performance_rank = 0;
};

/// One device as one driver shows it. What the driver does not tell is empty or 0.
struct Sighting {
  int index = 0;  ///< The driver's own number for it.
  std::string name;
  std::string board_name;  ///< ROCm's `name` is the chip's, "gfx1030".
  Vendor vendor = Vendor::kOther;
  DeviceKind kind = DeviceKind::kGpu;

  std::string uuid;  ///< Lower case with dashes, without a prefix.
  std::optional<PciAddress> pci;
  bool pci_domain_known = true;
  std::optional<int> nvidia_slot;  ///< If set, stands for the device and function of `pci`.
  bool cut_into_slices = false;
  std::string slice_of;  ///< The whole card's `uuid`.

  Bytes memory;
  Bytes reserved_memory;
  std::optional<Bytes> free_memory;
  std::optional<Version> compute_capability;
  int compute_units = 0;
  int lanes_per_unit = 0;
  int cores = 0;
  int clock_mhz = 0;
  std::optional<double> fp32_to_fp64_ratio;
  bool integrated = false;
  std::optional<int> copy_engines;
  std::optional<bool> kernel_timeout;
  bool display_active = false;
  std::optional<bool> maps_host_memory;
  std::optional<bool> pageable_memory_access;
  ComputeMode compute_mode = ComputeMode::kDefault;
  bool gpudirect_rdma = false;
  bool dma_buf = false;
  std::vector<PeerSighting> peers;
  std::vector<std::optional<PciAddress>> nvlinks;  ///< The far end of each active link.

  // OpenCL only.
  bool available = true;
  std::string device_vendor;
  std::string device_version;
  std::string driver_version;
  std::string extensions;
  std::uint64_t double_fp_config = 0;
  OpenClDetails details;
  std::string affinity_mask;  ///< With the next, as in OpenClRoute.
  int masked_index = 0;
};

/// One numbering: CUDA's, NVML's, or an OpenCL platform's. No two of its devices are the same card.
struct Listing {
  std::string file;  ///< The library that serves it, with links resolved.
  int position = 0;  ///< Among that library's platforms. An ICD may pass on several libraries'.
  std::string name;
  std::string version;
  std::vector<Sighting> devices;
};

/// A graphics card or accelerator on the PCI bus, whether or not any driver shows it.
struct BusDevice {
  PciAddress pci;
  Vendor vendor = Vendor::kOther;
  std::string kernel_driver;
  Locality locality;
  bool display_connected = false;
};

/// A file in /dev that a GPU driver needs and that this user cannot open.
struct ClosedNode {
  std::string path;
  std::string group;  ///< Empty if no group has access either.
};

enum class Source {
  kCuda,
  kNvml,
  kOpenCl,  ///< One ICD.
  kLoader,  ///< The OpenCL loader with every ICD, asked only for the order of the platforms.
  kHost,
};

enum class Outcome { kAnswered, kNotLoadable, kError, kCrash, kHang };

/// All that one probe found.
struct Report {
  Source source = Source::kHost;
  std::string library;                 ///< As the probe was told to load it.
  std::vector<std::string> icd_files;  ///< Where an ICD is registered. Empty if nowhere.
  Outcome outcome = Outcome::kAnswered;
  std::string detail;                   ///< The call that failed, the signal, or the dynamic linker's words.
  int code = 0;                         ///< What that call returned.
  Shortage shortage = Shortage::kNone;  ///< What kept the probe from starting. No dump has it.
  int cuda_version = 0;
  std::vector<Listing> listings;  ///< After an error, whatever could still be read.
  /// Of the trial kernel's result. None if it was not run, or the driver has no way to compile it.
  std::optional<int> wrong_words;

  // The host only.
  std::vector<BusDevice> bus;
  std::vector<ClosedNode> closed_nodes;
  std::string nvidia_module_version;
};

struct Sightings {
  std::vector<Report> reports;
  std::optional<std::string> cuda_visible_devices;

  /// The first report from `source`, or an empty one.
  [[nodiscard]] const Report& from(Source source) const {
    static const Report none;
    for (const Report& report : reports) {
      if (report.source == source) return report;
    }
    return none;
  }
};

}  // namespace stoker::coproc
