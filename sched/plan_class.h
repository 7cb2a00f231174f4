// A plan class says what an app version needs. BOINC's server tests it against "the host's best GPU";
// here it is tested against one card at a time.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/diagnostic.h"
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
  Bytes most_memory;  ///< What `memory` is at best, with the computer in use or not. 0 if it is always the
                      ///< same.
};

/// Which numbering a task's `--device` refers to.
enum class Api { kNone, kCuda, kOpenCl };

/// Which kinds of device a CUDA or OpenCL class runs on.
enum class Devices { kGpus, kCpus, kGpusElseCpus };

/// Members are named after the elements of `plan_class_spec.xml`. For a bound, 0 means none.
struct PlanClass {
  std::string name;
  Api api = Api::kNone;
  double ngpus = 1;  ///< Ignored without an API. If negative, as many tasks share a card as fit its memory.
  std::optional<coproc::Vendor> vendor;
  Devices devices = Devices::kGpus;
  std::optional<SourceLine> where;
  std::string unsupported;  ///< What it needs that Stoker cannot offer, such as "VirtualBox".

  // What a task takes, and how fast it is expected to be.
  double avg_ncpus = 0;
  int max_threads = 1;
  bool nthreads_cmdline = false;
  double mem_usage_base_mb = 0;
  double mem_usage_per_cpu_mb = 0;
  double gpu_ram_used_mb = 0;
  double cpu_frac = 0.1;
  double gpu_peak_flops_scale = 1;
  double projected_flops_scale = 1;
  bool from_server = false;  ///< Its CPUs and video memory are first guesses, which measurement replaces.

  // What the host must have.
  int min_ncpus = 0;
  std::vector<std::string> cpu_features;
  std::string cpu_vendor_regex;
  std::string cpu_model_regex;
  std::string os_regex;
  double min_os_version = 0, max_os_version = 0;
  double min_libc_version = 0;

  // What each card must have.
  std::string gpu_type_regex;
  double min_gpu_ram_mb = 0;
  double min_gpu_peak_flops = 0, max_gpu_peak_flops = 0;
  double min_driver_version = 0, max_driver_version = 0;
  double min_nvidia_compcap = 0, max_nvidia_compcap = 0;
  double min_cuda_version = 0, max_cuda_version = 0;
  double min_opencl_version = 0, max_opencl_version = 0;
  double min_opencl_driver_revision = 0, max_opencl_driver_revision = 0;
  bool double_precision_fp = false;

  // Stoker's own.
  double min_gpu_fp64_flops = 0;
  bool gpudirect_rdma = false;
  bool peer_access = false;  ///< Each of a task's cards must reach the memory of each other one.
  std::vector<coproc::DeviceId> only_cards;  ///< The user's `--cards`; none for all.
};

/// What one task takes where it runs.
struct Usage {
  double cpus = 1;
  double gpus = 0;                     ///< A fraction of one card, or a number of whole ones.
  Bytes gpu_ram;                       ///< On each card.
  std::vector<std::string> arguments;  ///< What the class or a rule adds, such as `--nthreads 8`.
  std::optional<std::string> cmdline;  ///< From app_config.xml: replaces the app version's own.
  bool gpu_ram_is_guess = false;
  bool cpus_are_stated = false;  ///< By the user, so that they count whatever the task really uses.
};

/// `cpu`, `mt`, `cuda`, `opencl`, `opencl_nvidia`, `opencl_ati` and `opencl_intel_gpu`.
[[nodiscard]] const std::vector<PlanClass>& built_in_classes();

/// The classes in the text of a `plan_class_spec.xml`, or every mistake in it. `file` is for messages.
[[nodiscard]] Result<std::vector<PlanClass>> read_plan_classes(std::string_view text, std::string_view file);

/// Looks in `own`, then among the built-in classes. The error lists the names that exist.
[[nodiscard]] Result<PlanClass> find_class(std::string_view name, std::span<const PlanClass> own);

/// What a server, or `app_info.xml`, says about an app version. The rules behind it stay on the server.
struct StatedClass {
  std::string name;
  std::string coproc_type;  ///< "NVIDIA", "CUDA", "ATI" or "intel_gpu"; empty for a CPU version.
  double coproc_count = 1;
  Bytes gpu_ram;
  double avg_ncpus = 1;
};

/// The API, and for OpenCL its least version, are read from the name. No card meets an unknown type.
[[nodiscard]] PlanClass stated_class(const StatedClass& stated);

/// Why a task of this class could never start on this host: a line for each card, naming the requirement
/// and the card's value. Empty if it could.
[[nodiscard]] std::vector<std::string> why_never(const PlanClass& plan_class, const Host& host,
                                                 std::span<const coproc::Device> devices);

}  // namespace stoker::sched
