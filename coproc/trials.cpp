#include "coproc/trials.h"

#include <algorithm>

#include "coproc/probe/cuda_abi.h"
#include "coproc/probe/trial_kernel.h"

namespace stoker::coproc {
namespace {

struct Way {
  const Device* device = nullptr;
  std::string driver;
  std::vector<std::string> arguments;  ///< The first lacks its "-context" or "-kernel".
};

std::vector<Way> ways_to(const Device& device) {
  std::vector<Way> ways;
  if (!device.usable()) return ways;
  const auto number = [&](auto index) {
    return device.needs_isolation ? device.uuid : std::to_string(raw(index));
  };
  if (device.cuda) ways.push_back({&device, "CUDA", {"cuda", number(device.cuda->ordinal)}});
  for (const OpenClRoute& route : device.opencl) {
    const bool masked = !route.affinity_mask.empty();
    const Way way{&device,
                  fmt::format("OpenCL ({})", route.platform_name),
                  {"opencl", route.icd_library, std::to_string(masked ? 0 : route.icd_platform_index),
                   number(masked ? route.masked_index : route.device_index), route.affinity_mask}};
    if (std::ranges::count(ways, way.arguments, &Way::arguments) == 0) ways.push_back(way);
  }
  return ways;
}

std::vector<Report> go_along(const ProbeOptions& options, const std::vector<Way>& ways,
                             std::string_view step) {
  std::vector<std::vector<std::string>> requests;
  for (const Way& way : ways) requests.emplace_back(way.arguments).front() += step;
  return run_probes(options, requests);
}

bool is_busy(const Way& way, const Report& report) {
  constexpr int kOpenClNotAvailable = -2;
  constexpr int kOpenClInvalidDevice = -33;
  return way.device->compute_mode == ComputeMode::kExclusiveProcess &&
         (report.code == cuda::kDeviceUnavailable || report.code == kOpenClNotAvailable ||
          report.code == kOpenClInvalidDevice);
}

std::string failure_of(const Report& report) {
  if (report.outcome == Outcome::kError) return fmt::format("error {} in {}", report.code, report.detail);
  return report.outcome == Outcome::kHang ? "no answer in " + report.detail : report.detail;
}

RouteTrial judge_refusal(const Way& way, const Report& report) {
  RouteTrial judged{way.device->id, way.driver};
  if (is_busy(way, report)) return judged;
  judged.trouble = {
      Cause::kNoContext,
      fmt::format("{} cannot make a context on {}: {}", way.driver, label(*way.device), failure_of(report)),
      "check that the card has free memory, and look in `dmesg` for a fault"};
  return judged;
}

RouteTrial judge_kernel(const Way& way, const Report& report) {
  using enum RouteTrial::Kernel;
  RouteTrial judged{way.device->id, way.driver, true};
  const char* mend = way.arguments.front() == "cuda" ? "reinstall the NVIDIA driver"
                                                     : "update that driver, or remove its .icd file";
  if (report.wrong_words == 0) {
    judged.kernel = kRight;
  } else if (report.wrong_words) {
    judged.kernel = kWrong;
    judged.trouble = {Cause::kWrongResult,
                      fmt::format("{} computes wrongly on {}: {} of a test kernel's {} results are wrong",
                                  way.driver, label(*way.device), *report.wrong_words, trial::kItems),
                      fmt::format("trust nothing that it has computed; {}, and undo any overclocking", mend)};
  } else if (report.outcome != Outcome::kAnswered && !is_busy(way, report)) {
    judged.kernel = kFailed;
    judged.trouble = {
        Cause::kKernelFailed,
        fmt::format("{} cannot run a kernel on {}: {}", way.driver, label(*way.device), failure_of(report)),
        mend};
  }
  return judged;
}

}  // namespace

std::vector<RouteTrial> try_routes(const ProbeOptions& options, const std::vector<Device>& devices) {
  std::vector<RouteTrial> trials;
  // Cards go side by side but a card's drivers in turn, since an exclusive card takes one context.
  for (std::size_t turn = 0;; ++turn) {
    std::vector<Way> ways;
    for (const Device& device : devices) {
      const std::vector<Way> all = ways_to(device);
      if (turn < all.size()) ways.push_back(all[turn]);
    }
    if (ways.empty()) return trials;
    const std::vector<Report> contexts = go_along(options, ways, "-context");
    std::vector<Way> open;
    for (std::size_t i = 0; i < ways.size(); ++i) {
      if (contexts[i].outcome == Outcome::kAnswered) open.push_back(ways[i]);
    }
    const std::vector<Report> kernels = go_along(options, open, "-kernel");
    auto kernel = kernels.begin();
    for (std::size_t i = 0; i < ways.size(); ++i) {
      trials.push_back(contexts[i].outcome == Outcome::kAnswered ? judge_kernel(ways[i], *kernel++)
                                                                 : judge_refusal(ways[i], contexts[i]));
    }
  }
}

}  // namespace stoker::coproc
