// The first half of work fetch: how much work each card, and the CPUs, have before them, and which run low.
#pragma once

#include "sched/policy/forecast.h"
#include "sched/policy/reservations.h"

namespace stoker::sched::policy {

/// A card, or all the CPUs, as something to be kept busy.
struct Consumer {
  const Card* card = nullptr;
  DeviceId id = kCpuId;
  Resource resource = Resource::kCpu;
  Side side = kCpuSide;
  double instances = 1;
  double idle = 0;
  double rate = 0;  ///< The charge for each second of all its instances.
  Seconds queued{};
  Seconds queued_soon{};  ///< Without what lies beyond the low mark.
  bool low = false;
  std::optional<Reason> shortage;  ///< Set if the process limit leaves it nothing.
};

struct Demand {
  // In computing time, which is less than the buffer on a host that is often off or paused.
  PerSide<Seconds> low{};   ///< Work is fetched when less than this is queued...
  PerSide<Seconds> full{};  ///< ...up to this.
  PerSide<Forecast> near;
  PerSide<Forecast> far;
  std::vector<Consumer> consumers;  ///< The CPUs, and then the cards, the best first.
};

/// Whether the project has a task here that waits for something which its next one would wait for too.
[[nodiscard]] bool has_task_held_up(const World& world, ProjectId project, const Consumer& consumer);

[[nodiscard]] Demand find_demand(const World& world, const Reservations& reserved);
[[nodiscard]] std::vector<Supply> supplies(const World& world, const Reservations& reserved);

}  // namespace stoker::sched::policy
