#include "sched/fit.h"

#include <regex.h>

#include <algorithm>
#include <charconv>
#include <cmath>

#include "base/text.h"
#include "sched/fetch.h"

namespace stoker::sched {
namespace {

using coproc::Device;
using coproc::DeviceKind;

/// Keeps the first requirement that is not met.
class Checklist {
 public:
  using Show = std::string (*)(double);

  explicit Checklist(const PlanClass& plan_class) : class_(plan_class) {}

  void require(bool met, std::string need, std::string have) {
    if (met || refusal) return;
    refusal = Reason{Cause::kRequirement, class_.name.empty() ? "the app" : "class " + class_.name,
                     std::move(need), std::move(have), class_.where};
  }

  void within(std::string_view element, std::string_view what, double value, double min, double max,
              Show show) {
    const auto need = [&](std::string_view side, std::string_view prefix, double bound) {
      return fmt::format("{} of at {} {} ({}_{})", what, side, show(bound), prefix, element);
    };
    if (value < min)
      require(false, need("least", "min", min), value > 0 ? show(value) : "none that is known");
    if (max > 0 && value > max) require(false, need("most", "max", max), show(value));
  }

  void pattern(std::string_view element, const std::string& regex, const std::string& text) {
    if (regex.empty()) return;
    require(search_pattern(regex, text).value_or(false), fmt::format("a match for {} ({})", regex, element),
            fmt::format("\"{}\"", text));
  }

  std::optional<Reason> refusal;

 private:
  const PlanClass& class_;
};

std::string show_count(double value) { return fmt::format("{}", value); }
std::string show_mib(double value) { return fmt::format("{:.0f} MiB", std::floor(value)); }
std::string show_flops(double value) { return fmt::format("{:.0f} GFLOPS", value / 1e9); }
std::string show_dotted(double value) {
  return fmt::format("{:.0f}.{:.0f}", std::floor(value / 100), std::fmod(value, 100));
}
std::string show_cuda(double value) {
  return fmt::format("{:.0f}.{:.0f}", std::floor(value / 1000), std::fmod(value, 1000) / 10);
}
std::string show_kernel(double value) {
  return fmt::format("{}.{:.0f}", show_dotted(std::floor(value / 100)), std::fmod(value, 100));
}

/// BOINC's packing of "6.1.0" into 60100, with two digits for each later part. 0 if there is no number.
double packed_version(std::string_view text, int parts) {
  double packed = 0;
  for (int part = 0; part < parts; ++part) {
    int number = 0;
    const char* end = std::from_chars(text.begin(), text.end(), number).ptr;
    packed = packed * 100 + (part == 0 ? number : std::min(number, 99));
    text = end != text.end() && *end == '.' ? std::string_view{end + 1, text.end()} : "";
  }
  return packed;
}

std::string_view text_after(std::string_view text, std::string_view mark) {
  const auto at = text.rfind(mark);
  return at == std::string_view::npos ? "" : text.substr(at + mark.size());
}

void check_host(const PlanClass& c, const Host& host, Checklist& list) {
  list.require(c.unsupported.empty(), c.unsupported, "no support for it");
  list.within("ncpus", "a CPU count", host.cpus, c.min_ncpus, 0, show_count);
  const std::string features = " " + lower_case(host.cpu_features) + " ";
  for (const std::string& feature : c.cpu_features) {
    list.require(features.find(" " + lower_case(feature) + " ") != std::string::npos,
                 fmt::format("a CPU with {} (cpu_feature)", feature), "one without");
  }
  list.pattern("cpu_vendor_regex", c.cpu_vendor_regex, host.cpu_vendor);
  list.pattern("cpu_model_regex", c.cpu_model_regex, host.cpu_model);
  list.pattern("os_regex", c.os_regex, host.os_version);
  const std::string_view kernel = text_after(host.os_version, "[");
  list.within("os_version", "a kernel", packed_version(kernel.empty() ? host.os_version : kernel, 3),
              c.min_os_version, c.max_os_version, show_kernel);
  list.within("libc_version", "a C library", packed_version(text_after(host.os_version, "|libc "), 2),
              c.min_libc_version, 0, show_dotted);
}

bool has_usable_gpu(std::span<const Device> all) {
  return std::ranges::any_of(all, [](const Device& d) { return d.kind != DeviceKind::kCpu && d.usable(); });
}

void check_kind(const PlanClass& c, const Device& card, std::span<const Device> all, Checklist& list) {
  const bool cpu = card.kind == DeviceKind::kCpu;
  const bool cpu_wanted =
      c.devices == Devices::kCpus || (c.devices != Devices::kGpus && !has_usable_gpu(all));
  list.require(cpu == cpu_wanted, cpu ? "a GPU" : device_wanted(c), cpu ? "only CPU cores" : "a GPU");
  list.require(!c.vendor || c.vendor == card.vendor, device_wanted(c), "another maker's chip");
  list.require(c.api != Api::kCuda || card.cuda, "CUDA", "no CUDA driver");
  list.require(c.api != Api::kOpenCl || !card.opencl.empty(), "OpenCL", "no OpenCL driver");
  const auto resource = resource_of(card);
  list.pattern("gpu_type_regex", c.gpu_type_regex, resource ? std::string{name_of(*resource)} : card.name);
}

void check_nvidia(const PlanClass& c, const Device& card, Checklist& list) {
  const auto capability = card.compute_capability.value_or(coproc::Version{});
  list.within("nvidia_compcap", "a compute capability", 100 * capability.major + capability.minor,
              c.min_nvidia_compcap, c.max_nvidia_compcap, show_dotted);
  if (const double driver = packed_version(card.driver_version, 2); driver > 0) {
    list.within("driver_version", "a driver", driver, c.min_driver_version, c.max_driver_version,
                show_dotted);
  }
  if (c.api == Api::kCuda && card.cuda) {
    list.within("cuda_version", "a driver for a CUDA version", card.cuda->driver_cuda_version,
                c.min_cuda_version, c.max_cuda_version, show_cuda);
  }
}

void check_card(const PlanClass& c, const Device& card, Checklist& list) {
  list.require(c.only_cards.empty() || std::ranges::count(c.only_cards, card.id) > 0, "a place in --cards",
               "none");
  const double memory = static_cast<double>(card.memory.count) / (1 << 20);
  list.within("gpu_ram_mb", "video memory", memory, c.min_gpu_ram_mb, 0, show_mib);
  list.require(memory >= c.gpu_ram_used_mb, to_string(mib(c.gpu_ram_used_mb)) + " of video memory",
               to_string(card.memory));
  list.within("gpu_peak_flops", "a peak speed", card.peak_fp32_flops, c.min_gpu_peak_flops,
              c.max_gpu_peak_flops, show_flops);
  const double ratio = card.fp32_to_fp64_ratio.value_or(0);
  list.within("gpu_fp64_flops", "an FP64 speed", ratio > 0 ? card.peak_fp32_flops / ratio : 0,
              c.min_gpu_fp64_flops, 0, show_flops);
  list.require(!c.gpudirect_rdma || card.gpudirect_rdma, "GPUDirect RDMA (gpudirect_rdma)", "none");
  if (card.vendor == coproc::Vendor::kNvidia) check_nvidia(c, card, list);
}

std::optional<Reason> check_route(const PlanClass& c, const coproc::OpenClRoute& route) {
  Checklist list{c};
  list.require(route.available, "OpenCL", "a driver that calls the device unavailable");
  const auto words = split(route.device_version, ' ');
  if (const double version = words.size() > 1 ? packed_version(words[1], 2) : 0; version > 0) {
    list.within("opencl_version", "an OpenCL version", version, c.min_opencl_version, c.max_opencl_version,
                show_dotted);
  }
  const auto revision = parse_real(split(text_after(route.device_version, "("), ')').front());
  list.within("opencl_driver_revision", "an OpenCL driver revision", std::round(100 * revision.value_or(0)),
              c.min_opencl_driver_revision, c.max_opencl_driver_revision, show_count);
  list.require(!c.double_precision_fp || route.double_fp_config != 0,
               "double precision (double_precision_fp)", "none");
  return list.refusal;
}

/// The first platform that passes, or why the preferred one does not.
tl::expected<std::size_t, Reason> choose_route(const PlanClass& c, const Device& card) {
  if (c.api != Api::kOpenCl) return 0;
  for (std::size_t route = 0; route < card.opencl.size(); ++route) {
    if (!check_route(c, card.opencl[route])) return route;
  }
  return tl::unexpected{*check_route(c, card.opencl.front())};
}

double card_share(const PlanClass& c, const Device& card, Bytes gpu_ram) {
  if (c.ngpus > 0) return c.ngpus > 1 ? cards_needed(c.ngpus) : c.ngpus;
  if (c.ngpus == 0 || gpu_ram == Bytes{}) return 1;
  const std::int64_t tasks = card.memory.count / gpu_ram.count;
  return 1 / static_cast<double>(tasks);
}

bool grow_team(std::span<const std::size_t> rest, std::size_t count, std::vector<std::size_t>& team,
               const std::function<bool(std::size_t, std::size_t)>& together) {
  if (team.size() == count) return true;
  std::vector<std::size_t> able;
  for (const std::size_t card : rest) {
    if (team.empty() || together(team.back(), card)) able.push_back(card);
  }
  for (std::size_t next = 0; team.size() + able.size() - next >= count; ++next) {
    team.push_back(able[next]);
    if (grow_team(std::span{able}.subspan(next + 1), count, team, together)) return true;
    team.pop_back();
  }
  return false;
}

std::optional<Reason> check_team(const PlanClass& c, std::span<const std::size_t> able,
                                 std::span<const Device> devices) {
  const int count = cards_needed(c.ngpus);
  const auto need = static_cast<double>(count);
  if (std::ssize(able) < count)
    return Reason{Cause::kTooFewCards, "", need, static_cast<double>(able.size())};
  const auto together = [&](std::size_t a, std::size_t b) {
    return can_team_up(devices[a], devices[b]) && (!c.peer_access || are_peers(devices[a], devices[b]));
  };
  if (!pick_team(able, count, together).empty()) return std::nullopt;
  return Reason{Cause::kNoPeers,
                c.peer_access ? "reach each other's memory" : "one process can use together",
                need,
                {},
                c.where};
}

}  // namespace

tl::expected<Fit, Reason> fit_cpus(const PlanClass& plan_class, const Host& host) {
  Checklist list{plan_class};
  check_host(plan_class, host, list);
  Fit fit;
  fit.usage.cpus =
      plan_class.avg_ncpus > 0 ? plan_class.avg_ncpus : std::min(plan_class.max_threads, host.cpus);
  if (plan_class.avg_ncpus == 0 && plan_class.mem_usage_per_cpu_mb > 0) {
    const auto memory = [&] {
      return mib(plan_class.mem_usage_base_mb + fit.usage.cpus * plan_class.mem_usage_per_cpu_mb);
    };
    const auto too_much = [&] { return host.memory > Bytes{} && memory() > host.memory; };
    while (fit.usage.cpus > std::max(plan_class.min_ncpus, 1) && too_much()) --fit.usage.cpus;
    list.require(!too_much(), to_string(memory()) + " of main memory", to_string(host.memory));
    fit.memory = memory();
    fit.usage.arguments = {"--memory_size_mb", std::to_string(fit.memory.count >> 20)};
  }
  if (list.refusal) return tl::unexpected{*list.refusal};
  if (plan_class.nthreads_cmdline) {
    fit.usage.arguments.insert(fit.usage.arguments.begin(),
                               {"--nthreads", std::to_string(std::max(std::lround(fit.usage.cpus), 1L))});
  }
  fit.flops = host.flops_per_cpu * fit.usage.cpus * plan_class.projected_flops_scale;
  return fit;
}

tl::expected<Fit, Reason> fit_card(const PlanClass& plan_class, const Host& host, const Device& card,
                                   std::span<const Device> all) {
  if (!card.usable()) return tl::unexpected{Reason{Cause::kUnusable, card.unusable_because}};
  if (card.compute_mode == coproc::ComputeMode::kProhibited) {
    return tl::unexpected{Reason{Cause::kUnusable, "its compute mode is \"prohibited\""}};
  }
  Checklist list{plan_class};
  check_kind(plan_class, card, all, list);
  check_host(plan_class, host, list);
  check_card(plan_class, card, list);
  if (list.refusal) return tl::unexpected{*list.refusal};
  const auto route = choose_route(plan_class, card);
  if (!route) return tl::unexpected{route.error()};

  Fit fit{.opencl_route = *route};
  fit.usage.gpu_ram =
      mib(plan_class.gpu_ram_used_mb > 0 ? plan_class.gpu_ram_used_mb : plan_class.min_gpu_ram_mb);
  fit.usage.gpu_ram_is_guess = plan_class.from_server;
  fit.usage.cpus_are_stated = !plan_class.from_server && plan_class.avg_ncpus > 0;
  fit.usage.gpus = card_share(plan_class, card, fit.usage.gpu_ram);
  const double peak = card.peak_fp32_flops > 0 ? card.peak_fp32_flops : 1e11;
  const double gpu_flops = plan_class.gpu_peak_flops_scale * fit.usage.gpus * peak;
  const double blend = plan_class.cpu_frac * gpu_flops + (1 - plan_class.cpu_frac) * host.flops_per_cpu;
  fit.usage.cpus = plan_class.avg_ncpus > 0 ? plan_class.avg_ncpus : plan_class.cpu_frac * gpu_flops / blend;
  if (card.kind == DeviceKind::kCpu) {
    fit.usage.cpus =
        std::clamp(card.compute_units, 1, std::max(host.cpus, 1)) * std::min(fit.usage.gpus, 1.0);
  }
  // BOINC's projection blends in the CPU's part, and so comes out alike for all fast cards and versions.
  fit.flops = plan_class.projected_flops_scale * gpu_flops;
  return fit;
}

int cards_needed(double gpus) { return static_cast<int>(std::clamp(std::ceil(gpus - 1e-6), 1.0, 1e6)); }

std::string device_wanted(const PlanClass& plan_class) {
  if (plan_class.devices == Devices::kCpus) return "an OpenCL driver for the CPU";
  const std::string_view api = plan_class.api == Api::kCuda ? "CUDA" : "OpenCL";
  if (plan_class.vendor == coproc::Vendor::kNvidia) return fmt::format("an NVIDIA card with {}", api);
  if (plan_class.vendor == coproc::Vendor::kAmd) return fmt::format("an AMD card with {}", api);
  if (plan_class.vendor == coproc::Vendor::kIntel) return fmt::format("an Intel GPU with {}", api);
  return fmt::format("a device with {}", api);
}

bool can_team_up(const Device& one, const Device& other) {
  return one.vendor == other.vendor && one.slice_of.empty() && other.slice_of.empty();
}

bool are_peers(const Device& one, const Device& other) {
  return std::ranges::count(one.peers, other.id, &coproc::Peer::id) > 0 &&
         std::ranges::count(other.peers, one.id, &coproc::Peer::id) > 0;
}

std::vector<std::size_t> pick_team(std::span<const std::size_t> candidates, int count,
                                   const std::function<bool(std::size_t, std::size_t)>& together) {
  std::vector<std::size_t> team;
  grow_team(candidates, static_cast<std::size_t>(count), team, together);
  return team;
}

std::optional<bool> search_pattern(const std::string& pattern, const std::string& text) {
  regex_t compiled;
  if (regcomp(&compiled, pattern.c_str(), REG_EXTENDED | REG_NOSUB) != 0) return std::nullopt;
  const bool found = regexec(&compiled, text.c_str(), 0, nullptr, 0) == 0;
  regfree(&compiled);
  return found;
}

std::vector<std::string> why_never(const PlanClass& plan_class, const Host& host,
                                   std::span<const Device> devices) {
  if (plan_class.api == Api::kNone) {
    const auto fit = fit_cpus(plan_class, host);
    if (fit) return {};
    return {"this host: " + to_string(fit.error())};
  }
  const auto about_class = [&](const Reason& reason) {
    return fmt::format("class {} {}", plan_class.name, to_string(reason));
  };
  if (devices.empty()) return {about_class({Cause::kNoCard, device_wanted(plan_class)})};
  std::vector<std::string> lines;
  std::vector<std::size_t> able;
  for (std::size_t index = 0; index < devices.size(); ++index) {
    const auto fit = fit_card(plan_class, host, devices[index], devices);
    if (fit) able.push_back(index);
    if (!fit) lines.push_back(fmt::format("{}: {}", label(devices[index]), to_string(fit.error())));
  }
  if (able.empty()) return lines;
  const auto refusal = check_team(plan_class, able, devices);
  if (!refusal) return {};
  lines.insert(lines.begin(), about_class(*refusal));
  return lines;
}

}  // namespace stoker::sched
