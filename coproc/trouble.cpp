#include "coproc/trouble.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "coproc/probe/cuda_abi.h"
#include "coproc/probe/nvml_abi.h"

namespace stoker::coproc {
namespace {

std::string driver_title(const Report& report) {
  switch (report.source) {
    case Source::kCuda: return fmt::format("CUDA ({})", report.library);
    case Source::kNvml: return fmt::format("NVML ({})", report.library);
    case Source::kLoader: return fmt::format("the OpenCL loader ({})", report.library);
    case Source::kHost: return "the survey of the PCI bus";
    case Source::kOpenCl: break;
  }
  const std::string platform = report.listings.empty() ? "" : report.listings.front().name + ", ";
  return fmt::format("the OpenCL driver {} ({}registered in {})", report.library, platform,
                     join(report.icd_files, " and "));
}

std::string general_mend(const Report& report) {
  switch (report.source) {
    case Source::kOpenCl: return "update that driver, or remove its .icd file";
    case Source::kLoader:
      return "other OpenCL programs will fail too, but Stoker's tasks load only their own driver";
    case Source::kHost: return "the cards' NUMA nodes and RDMA adapters are unknown";
    default: return "look for NVRM lines in `dmesg`, then reboot or reinstall the NVIDIA driver";
  }
}

Cause cuda_cause(int code) {
  switch (code) {
    case cuda::kNoDevice: return Cause::kNoDevice;
    case cuda::kNotPermitted: return Cause::kNoPermission;
    case cuda::kInsufficientDriver:
    case cuda::kCallRequiresNewerDriver: return Cause::kDriverTooOld;
    case cuda::kSystemDriverMismatch:
    case cuda::kCompatNotSupportedOnDevice: return Cause::kVersionMismatch;
    case cuda::kSystemNotReady: return Cause::kNotReady;
    case cuda::kStubLibrary: return Cause::kBadLibrary;
    default: return Cause::kDriverFault;
  }
}

Cause nvml_cause(int code) {
  switch (code) {
    case nvml::kNoPermission:
    case nvml::kOperatingSystem: return Cause::kNoPermission;
    case nvml::kDriverNotLoaded: return Cause::kNoKernelDriver;
    case nvml::kVersionMismatch: return Cause::kVersionMismatch;
    default: return Cause::kDriverFault;
  }
}

const ClosedNode* closed_nvidia_node(const Sightings& sightings) {
  const auto& nodes = sightings.from(Source::kHost).closed_nodes;
  const auto found = std::ranges::find_if(
      nodes, [](const ClosedNode& node) { return node.path.starts_with("/dev/nvidia"); });
  return found == nodes.end() ? nullptr : &*found;
}

Cause nvidia_cause(const Report& report, const Sightings& sightings) {
  const Cause own = report.source == Source::kCuda ? cuda_cause(report.code) : nvml_cause(report.code);
  if (own != Cause::kNoDevice && own != Cause::kDriverFault) return own;
  // CUDA gives these two answers for many reasons, and NVML is more exact.
  const Report& nvml = sightings.from(Source::kNvml);
  if (nvml.outcome == Outcome::kError && nvml_cause(nvml.code) != Cause::kDriverFault)
    return nvml_cause(nvml.code);
  const bool shows_cards = !report.listings.empty() && !report.listings.front().devices.empty();
  return !shows_cards && closed_nvidia_node(sightings) != nullptr ? Cause::kNoPermission : own;
}

std::string both_versions(const Report& report, const Sightings& sightings) {
  const std::string& module = sightings.from(Source::kHost).nvidia_module_version;
  if (module.empty() || report.listings.empty()) return {};
  return fmt::format(" ({} against {})", report.listings.front().file, module);
}

Trouble nvidia_trouble(const Report& report, const Sightings& sightings, const std::string& failure) {
  const Cause cause = nvidia_cause(report, sightings);
  const auto trouble = [&](const std::string& problem, const std::string& mend) {
    return Trouble{cause, fmt::format("{}: {}", failure, problem), mend};
  };
  const ClosedNode* node = closed_nvidia_node(sightings);
  const auto& filter = sightings.cuda_visible_devices;
  switch (cause) {
    case Cause::kNoDevice:
      return trouble(
          "no device",
          filter ? fmt::format("CUDA_VISIBLE_DEVICES={} names no card here, so unset or correct it", *filter)
                 : "check that `lspci` lists the card, and that a container was given it");
    case Cause::kNoPermission:
      return trouble("no permission to use the card",
                     node != nullptr ? access_mend(*node)
                                     : "add this user to the group that owns /dev/nvidia*, usually video");
    case Cause::kDriverTooOld:
      return trouble("the driver is too old for this CUDA runtime", "install a newer NVIDIA driver");
    case Cause::kVersionMismatch:
      return trouble("the library and the kernel module differ" + both_versions(report, sightings),
                     "reboot if the driver was just updated, else remove the stray or cuda-compat library");
    case Cause::kNoKernelDriver:
      return trouble("the kernel module is not loaded",
                     "run `modprobe nvidia` as root; under Secure Boot it must be signed");
    case Cause::kNotReady: return trouble("the system is not ready", "start nvidia-fabricmanager");
    case Cause::kBadLibrary:
      return trouble("this is the toolkit's stub and no driver",
                     "take the stubs folder out of LD_LIBRARY_PATH");
    default: return {cause, failure, general_mend(report)};
  }
}

}  // namespace

std::optional<Trouble> diagnose(const Report& report, const Sightings& sightings) {
  const bool nvidia = report.source == Source::kCuda || report.source == Source::kNvml;
  if (report.source == Source::kOpenCl && report.icd_files.empty()) return std::nullopt;
  const std::string title = driver_title(report);
  switch (report.outcome) {
    case Outcome::kAnswered: return std::nullopt;
    case Outcome::kNotLoadable:
      if (nvidia && report.detail.starts_with(report.library + ": cannot open")) return std::nullopt;
      return Trouble{Cause::kBadLibrary, fmt::format("{} cannot be loaded: {}", title, report.detail),
                     report.source == Source::kOpenCl ? "reinstall that driver, or remove its .icd file"
                     : nvidia                         ? "reinstall the NVIDIA driver"
                                                      : "install it (Debian: ocl-icd-libopencl1)"};
    case Outcome::kCrash:
      if (report.detail.starts_with("cannot start"))
        return Trouble{Cause::kBadLibrary, report.detail, "reinstall Stoker"};
      return Trouble{Cause::kDriverFault, fmt::format("{} crashed ({})", title, report.detail),
                     general_mend(report)};
    case Outcome::kHang:
      return Trouble{Cause::kDriverFault, fmt::format("{} hung: no answer in {}", title, report.detail),
                     general_mend(report)};
    case Outcome::kError: break;
  }
  // That is how Intel's driver says that it has no device. Whether it should have one is for the bus to tell.
  constexpr int kOutOfHostMemory = -6;
  if (report.library.find("libigdrcl") != std::string::npos && report.code == kOutOfHostMemory &&
      report.detail == "clIcdGetPlatformIDsKHR")
    return std::nullopt;
  const std::string failure = fmt::format("{} gave error {} in {}", title, report.code, report.detail);
  return nvidia ? nvidia_trouble(report, sightings, failure)
                : Trouble{Cause::kDriverFault, failure, general_mend(report)};
}

std::vector<Trouble> troubles(const Sightings& sightings) {
  const auto cuda = diagnose(sightings.from(Source::kCuda), sightings);
  std::vector<Trouble> found;
  for (const Report& report : sightings.reports) {
    const auto trouble = diagnose(report, sightings);
    if (!trouble || std::ranges::count(found, *trouble) > 0) continue;
    const bool told_by_cuda = report.source == Source::kNvml && report.outcome == Outcome::kError && cuda &&
                              cuda->cause == trouble->cause && cuda->cause != Cause::kDriverFault;
    if (!told_by_cuda) found.push_back(*trouble);
  }
  return found;
}

std::string access_mend(const ClosedNode& node) {
  if (node.group.empty()) return fmt::format("give this user, service or container access to {}", node.path);
  return fmt::format("{} belongs to the group {}, so run `sudo usermod -aG {} $USER` and log in again",
                     node.path, node.group, node.group);
}

std::string to_string(const Trouble& trouble) { return trouble.problem + "; " + trouble.mend; }

std::string cuda_version_text(int version) {
  return fmt::format("{}.{}", version / 1000, version % 1000 / 10);
}

}  // namespace stoker::coproc
