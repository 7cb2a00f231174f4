// Plays the queue forward, to find the deadlines that would be missed and the cards that would run dry.
//
// A card, the CPUs and a limit are all things of which a task takes a share for a time. The front of
// a queue is played task by task and the rest in a few lumps, so that the cost does not grow with the queue.
#pragma once

#include "sched/state/world.h"

namespace stoker::sched::policy {

enum class Order { kByShare, kByDeadline, kFewestCardsFirst };

struct Forecast {
  std::map<DeviceId, Seconds> busy;  ///< For how long each card, or all the CPUs, have work.
  std::map<std::pair<ProjectId, DeviceId>, Seconds> held;        ///< Each project's part of that.
  std::map<std::pair<const Limit*, DeviceId>, Seconds> limited;  ///< Its card is kCpuId for a host's limit.
  std::map<ProjectId, Seconds> reach;                            ///< When its last task ends.
  Seconds slack = Seconds::max();  ///< The least time that any task has to spare.
  std::optional<Time> latest_missed;
  std::map<ProjectId, std::size_t> missed;
};

/// With a `horizon`, what a limit or its own length puts off beyond it does not count as keeping a card busy,
/// and tasks that are being downloaded, or are postponed, do.
[[nodiscard]] Forecast forecast(const World& world, Side side, Order order,
                                std::optional<Seconds> horizon = {});

[[nodiscard]] std::pair<const Limit*, DeviceId> limit_key(const Limit& limit, DeviceId place);

}  // namespace stoker::sched::policy
