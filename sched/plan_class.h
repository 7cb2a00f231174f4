// A plan class says what an app version needs. BOINC's server tests it against "the host's best GPU";
// here it is tested against one card at a time.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/result.h"
#include "base/units.h"
#include "coproc/device.h"

namespace stoker::sched {

/// The machine apart from its cards.
struct Host {
  int cpus = 1;  ///< Those that tasks may use.
  Bytes memory;  ///< What tasks may use together.
  double flops_per_cpu = 1e9;
  std::string cpu_vendor;
  std::string cpu_model;
  std::string cpu_features;  ///< The flags of /proc/cpuinfo.
  std::string os_version;    ///< "Debian GNU/Linux 12 (bookworm) [6.1.0-9-amd64|libc 2.36]"
};

/// Which numbering a task's `--device` refers to.
enum class Api { kNone, kCuda, kOpenCl };

struct PlanClass {
  std::string name;
  Api api = Api::kNone;
  double ngpus = 1;
};

/// What one task takes where it runs.
struct Usage {
  double cpus = 1;
  double gpus = 0;                     ///< A fraction of one card, or a number of whole ones.
  Bytes gpu_ram;                       ///< On each card.
  std::vector<std::string> arguments;  ///< What the class or a rule adds, such as `--nthreads 8`.
};

/// `cpu`, `mt`, `cuda`, `opencl`, `opencl_nvidia`, `opencl_ati` and `opencl_intel_gpu`.
[[nodiscard]] const std::vector<PlanClass>& built_in_classes();

/// The classes in the text of a `plan_class_spec.xml`, or every mistake in it. `file` is for messages.
[[nodiscard]] Result<std::vector<PlanClass>> read_plan_classes(std::string_view text, std::string_view file);

/// Looks in `own`, then among the built-in classes. The error lists the names that exist.
[[nodiscard]] Result<PlanClass> find_class(std::string_view name, std::span<const PlanClass> own);

/// Why a task of this class could never start on this host: a line for each card, naming the requirement
/// and the card's value. Empty if it could.
[[nodiscard]] std::vector<std::string> why_never(const PlanClass& plan_class, const Host& host,
                                                 std::span<const coproc::Device> devices);

}  // namespace stoker::sched
