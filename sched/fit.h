// Tests one plan class against the host, or against one card. Private to sched/.
#pragma once

#include <functional>

#include "sched/plan_class.h"
#include "sched/reason.h"

namespace stoker::sched {

/// What a class comes to on one card, or on the CPUs.
struct Fit {
  Usage usage;
  std::size_t opencl_route = 0;
  double flops = 0;  ///< Projected.
  Bytes memory;      ///< Of the host, if the class states it.
};

[[nodiscard]] tl::expected<Fit, Reason> fit_cpus(const PlanClass& plan_class, const Host& host);

/// `all` is there because class `opencl` takes a CPU device only on a host without a GPU.
[[nodiscard]] tl::expected<Fit, Reason> fit_card(const PlanClass& plan_class, const Host& host,
                                                 const coproc::Device& card,
                                                 std::span<const coproc::Device> all);

[[nodiscard]] int cards_needed(double gpus);

/// "an NVIDIA card with CUDA"
[[nodiscard]] std::string device_wanted(const PlanClass& plan_class);

/// Whether one process can have both. CUDA shows it only one MIG slice.
[[nodiscard]] bool can_team_up(const coproc::Device& one, const coproc::Device& other);
/// Whether each card reaches the other's memory.
[[nodiscard]] bool are_peers(const coproc::Device& one, const coproc::Device& other);

/// The first `count` of `candidates`, in their order, of which every two go `together`. Empty if none do.
[[nodiscard]] std::vector<std::size_t> pick_team(
    std::span<const std::size_t> candidates, int count,
    const std::function<bool(std::size_t, std::size_t)>& together);

/// Whether `pattern`, a POSIX extended expression, occurs in `text`. Nothing if it is ill-formed.
[[nodiscard]] std::optional<bool> search_pattern(const std::string& pattern, const std::string& text);

}  // namespace stoker::sched
