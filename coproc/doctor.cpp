#include "coproc/doctor.h"

#include <algorithm>
#include <set>

#include "coproc/icd.h"

namespace stoker::coproc {
namespace {

using Troubles = std::vector<Trouble>;

bool has_cause(const Troubles& found, Cause cause) {
  return std::ranges::count(found, cause, &Trouble::cause) > 0;
}

std::string registration_mend(const std::string& library, Vendor vendor) {
  const std::string name = to_string(vendor);
  return fmt::format(
      "register it: `echo {} | sudo tee /etc/OpenCL/vendors/{}.icd` (or in the folder that OCL_ICD_VENDORS "
      "names)",
      library, library.starts_with("libRusticl") ? "rusticl" : name);
}

/// Only some loaders read OCL_ICD_FILENAMES, and a service does not inherit it.
bool registered_for_all(const Report& icd) {
  return std::ranges::any_of(icd.icd_files, [](const std::string& file) { return file != kIcdFilenames; });
}

void check_registrations(const Sightings& sightings, Troubles& found) {
  std::set<std::string> settled;
  for (const Report& report : sightings.reports) {
    if (!registered_for_all(report)) continue;
    for (const Listing& platform : report.listings) settled.insert(platform.file);
  }
  for (const Report& report : sightings.reports) {
    if (report.source != Source::kOpenCl) continue;
    for (const Listing& platform : report.listings) {
      const auto card = std::ranges::find(platform.devices, DeviceKind::kGpu, &Sighting::kind);
      if (card == platform.devices.end() || !settled.insert(platform.file).second) continue;
      const char* caveat =
          report.icd_files.empty()
              ? ""
              : " (only OCL_ICD_FILENAMES names it, which services and some loaders do not see)";
      found.push_back(
          {Cause::kIcdNotRegistered,
           fmt::format("the OpenCL driver {} is installed and sees {}, but no ICD file registers it{}",
                       report.library, card->name, caveat),
           registration_mend(report.library, card->vendor)});
    }
  }
}

/// Stoker reads an .icd file as it was meant. The loaders take a space or a carriage return as part of the
/// name.
void check_loader(const Sightings& sightings, Troubles& found) {
  const Report& loader = sightings.from(Source::kLoader);
  if (loader.source != Source::kLoader || loader.outcome != Outcome::kAnswered) return;
  for (const Report& icd : sightings.reports) {
    const auto is_skipped = [&](const Listing& platform) {
      return !platform.devices.empty() &&
             std::ranges::count(loader.listings, platform.file, &Listing::file) == 0;
    };
    if (!registered_for_all(icd) || std::ranges::none_of(icd.listings, is_skipped)) continue;
    found.push_back(
        {Cause::kIcdNotRegistered,
         fmt::format("the OpenCL loader skips {}, so other programs do not see it", icd.library),
         fmt::format("make {} hold that name alone, with a Unix line end", icd.icd_files.back())});
  }
}

void check_nvidia_opencl(const Sightings& sightings, const std::vector<Device>& devices, Troubles& found) {
  const auto speaks_for_it = [](const Report& icd) {
    if (icd.source != Source::kOpenCl) return false;
    const bool nvidias = icd.library.find("nvidia") != std::string::npos;
    return icd.icd_files.empty() ? nvidias && !icd.listings.empty()
                                 : nvidias && icd.outcome != Outcome::kAnswered;
  };
  const auto with_cuda =
      std::ranges::find_if(devices, [](const Device& device) { return device.cuda.has_value(); });
  const auto has_both = [](const Device& device) { return device.cuda && !device.opencl.empty(); };
  if (with_cuda == devices.end() || std::ranges::any_of(devices, has_both) ||
      std::ranges::any_of(sightings.reports, speaks_for_it))
    return;
  found.push_back(
      {Cause::kIcdNotRegistered,
       fmt::format("{} runs CUDA but not OpenCL: no working ICD is registered for it", label(*with_cuda)),
       "install NVIDIA's OpenCL driver and " + registration_mend("libnvidia-opencl.so.1", Vendor::kNvidia)});
}

void check_access(const Report& host, Troubles& found) {
  const bool told_of_nvidia = has_cause(found, Cause::kNoPermission);
  std::vector<std::string> groups;
  for (const ClosedNode& node : host.closed_nodes) {
    if ((told_of_nvidia && node.path.starts_with("/dev/nvidia")) ||
        std::ranges::count(groups, node.group) > 0)
      continue;
    groups.push_back(node.group);
    found.push_back(
        {Cause::kNoPermission, fmt::format("no permission to open {}", node.path), access_mend(node)});
  }
}

std::string compute_driver_mend(Vendor vendor) {
  if (vendor == Vendor::kAmd)
    return "install ROCm's OpenCL, or Mesa's (Debian: mesa-opencl-icd) with RUSTICL_ENABLE=radeonsi; "
           "ROCR_VISIBLE_DEVICES and GPU_DEVICE_ORDINAL also hide cards";
  if (vendor == Vendor::kIntel)
    return "install Intel's OpenCL driver (Debian: intel-opencl-icd); ZE_AFFINITY_MASK also hides cards";
  return "install NVIDIA's driver with its CUDA library, and pass the card to the container if this is one";
}

void check_bus(const Sightings& sightings, const std::vector<Device>& devices, Troubles& found) {
  const bool cuda_failed = diagnose(sightings.from(Source::kCuda), sightings).has_value();
  const bool locked_out = has_cause(found, Cause::kNoPermission);
  for (const BusDevice& card : sightings.from(Source::kHost).bus) {
    const auto may_be_it = [&](const Device& device) {
      return device.pci ? device.pci == card.pci : device.vendor == card.vendor;
    };
    if (card.vendor == Vendor::kOther || std::ranges::any_of(devices, may_be_it)) continue;
    const std::string subject = fmt::format("the {} card at {}",
                                            card.vendor == Vendor::kNvidia ? "NVIDIA"
                                            : card.vendor == Vendor::kAmd  ? "AMD"
                                                                           : "Intel",
                                            to_string(card.pci));
    if (card.kernel_driver.empty()) {
      found.push_back({Cause::kNoKernelDriver, subject + " has no kernel driver",
                       "install or load it; `dmesg` says why it did not bind"});
    } else if (card.kernel_driver == "nouveau" || card.kernel_driver == "vfio-pci") {
      found.push_back({Cause::kNoKernelDriver, fmt::format("{} is held by {}", subject, card.kernel_driver),
                       "bind the vendor's kernel driver to it instead"});
    } else if (!locked_out && !(cuda_failed && card.vendor == Vendor::kNvidia)) {
      found.push_back(
          {Cause::kNoDevice,
           fmt::format("{} runs under {}, but no compute driver shows it", subject, card.kernel_driver),
           compute_driver_mend(card.vendor)});
    }
  }
}

void check_devices(const std::vector<Device>& devices, Troubles& found) {
  for (const Device& device : devices) {
    const bool told = std::ranges::any_of(
        found, [&](const Trouble& trouble) { return to_string(trouble) == device.unusable_because; });
    const bool cut_up =
        !device.uuid.empty() && std::ranges::count(devices, device.uuid, &Device::slice_of) > 0;
    if (device.usable() || told || cut_up) continue;
    const std::string& reason = device.unusable_because;
    const auto cut = reason.find("; ");
    found.push_back({Cause::kUnusable,
                     fmt::format("{} is unusable: {}", label(device), reason.substr(0, cut)),
                     cut == std::string::npos ? "check its driver's set-up" : reason.substr(cut + 2)});
  }
}

/// Within a major version, a newer runtime runs on an older driver.
void check_runtime(const Report& cuda, int runtime, Troubles& found) {
  if (cuda.outcome != Outcome::kAnswered || cuda.cuda_version == 0 ||
      cuda.cuda_version / 1000 >= runtime / 1000)
    return;
  found.push_back(
      {Cause::kDriverTooOld,
       fmt::format("the driver is too old for this CUDA runtime: it supports CUDA {}, and the runtime is {}",
                   cuda_version_text(cuda.cuda_version), cuda_version_text(runtime)),
       fmt::format("install a driver for CUDA {}, or build apps with CUDA {}", runtime / 1000,
                   cuda.cuda_version / 1000)});
}

}  // namespace

int built_cuda_runtime() { return STOKER_CUDA_RUNTIME; }

std::vector<Trouble> examine(const Sightings& sightings, int cuda_runtime) {
  const std::vector<Device> devices = reconcile(sightings).devices;
  Troubles found = troubles(sightings);
  check_access(sightings.from(Source::kHost), found);
  check_registrations(sightings, found);
  check_loader(sightings, found);
  check_nvidia_opencl(sightings, devices, found);
  check_bus(sightings, devices, found);
  check_devices(devices, found);
  check_runtime(sightings.from(Source::kCuda), cuda_runtime, found);
  const bool no_gpu = std::ranges::count(devices, DeviceKind::kCpu, &Device::kind) == std::ssize(devices);
  if (no_gpu && found.empty()) {
    found.push_back({Cause::kNoDevice, "no device: neither the PCI bus nor any driver shows a GPU",
                     "if this is a container or a virtual machine, pass it the card"});
  }
  return found;
}

}  // namespace stoker::coproc
