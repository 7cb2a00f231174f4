// The classes that need no file: Stoker's own, and those that a server's words imply.
#include <algorithm>

#include "base/text.h"
#include "sched/plan_class.h"

namespace stoker::sched {
namespace {

using coproc::Vendor;

/// The scales are BOINC's, and make CUDA the choice where an app has both.
PlanClass gpu_class(std::string name, Api api, std::optional<Vendor> vendor) {
  return {.name = std::move(name),
          .api = api,
          .vendor = vendor,
          .devices = vendor ? Devices::kGpus : Devices::kGpusElseCpus,
          .cpu_frac = 0.01,
          .gpu_peak_flops_scale = api == Api::kCuda ? 0.2 : 0.14,
          // A build for one vendor is taken to beat the one for all.
          .projected_flops_scale = vendor ? 1 : 0.99};
}

std::optional<Vendor> vendor_of_type(std::string_view type) {
  if (type == "NVIDIA" || type == "CUDA") return Vendor::kNvidia;
  if (type == "ATI") return Vendor::kAmd;
  if (type == "intel_gpu") return Vendor::kIntel;
  return std::nullopt;
}

/// The 102 of "opencl_nvidia_102". Projects also end names in numbers that mean something else.
double opencl_version_in(std::string_view name) {
  const auto number = parse_integer(split(name, '_').back()).value_or(0);
  return number >= 100 && number <= 300 && number % 100 <= 2 ? static_cast<double>(number) : 0;
}

}  // namespace

const std::vector<PlanClass>& built_in_classes() {
  static const std::vector<PlanClass> classes{
      {.name = "cpu"},
      {.name = "mt", .max_threads = 64, .nthreads_cmdline = true},
      gpu_class("cuda", Api::kCuda, Vendor::kNvidia),
      gpu_class("opencl", Api::kOpenCl, std::nullopt),
      gpu_class("opencl_nvidia", Api::kOpenCl, Vendor::kNvidia),
      gpu_class("opencl_ati", Api::kOpenCl, Vendor::kAmd),
      gpu_class("opencl_intel_gpu", Api::kOpenCl, Vendor::kIntel),
  };
  return classes;
}

Result<PlanClass> find_class(std::string_view name, std::span<const PlanClass> own) {
  std::vector<std::string> names;
  for (const auto classes : {own, std::span{built_in_classes()}}) {
    for (const PlanClass& plan_class : classes) {
      if (plan_class.name == name) return plan_class;
      if (std::ranges::count(names, plan_class.name) == 0) names.push_back(plan_class.name);
    }
  }
  return fail("there is no plan class \"{}\"; choose one of {}", name, join(names, ", "));
}

PlanClass stated_class(const StatedClass& stated) {
  PlanClass made{.name = stated.name};
  const bool opencl = stated.name.find("opencl") != std::string::npos;
  if (const auto vendor = vendor_of_type(stated.coproc_type)) {
    made = gpu_class(stated.name, vendor == Vendor::kNvidia && !opencl ? Api::kCuda : Api::kOpenCl, vendor);
    made.ngpus = stated.coproc_count > 0 ? stated.coproc_count : 1;
    made.gpu_ram_used_mb = static_cast<double>(std::max(stated.gpu_ram, Bytes{}).count) / (1 << 20);
    if (opencl) made.min_opencl_version = opencl_version_in(stated.name);
  } else if (!stated.coproc_type.empty()) {
    made.unsupported = fmt::format("a coprocessor of type {}", stated.coproc_type);
  }
  made.avg_ncpus = stated.avg_ncpus > 0 ? stated.avg_ncpus : 1;
  made.from_server = true;
  return made;
}

}  // namespace stoker::sched
