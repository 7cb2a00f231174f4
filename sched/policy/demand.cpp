#include "sched/policy/demand.h"

#include <cmath>

#include "sched/policy/estimate.h"
#include "sched/policy/pauses.h"
#include "sched/policy/room.h"

namespace stoker::sched::policy {
namespace {

constexpr Seconds kLeastBuffer{180};
constexpr Seconds kDownloadPatience{120};

/// Whether a download that has not stalled, or a task that only waits for its turn, will take the room.
bool task_is_coming(const World& world, const Reservations& reserved, const Card* card) {
  if (reserved.holder(card) != nullptr) return true;
  return std::ranges::any_of(world.queues.all(), [&](const auto& one) {
    const Queue& queue = one.second;
    const Offer* offer = queue.at_home_on(card);
    if (offer == nullptr || queue.project->facts.suspended) return false;
    if (!queue.ready.empty()) {
      const auto reason = Room{world, reserved}.barrier(queue.head(), *offer);
      return !reason || reason->cause == Cause::kCpuBacklog;
    }
    return queue.downloading > 0 &&
           world.now() - queue.download_began.value_or(world.now()) < kDownloadPatience;
  });
}

/// Unless it is too small for another task.
double idle_part(const Card& card) {
  const double free = 1 - share_in_use(card);
  double least = 0.5;
  for (const Process* resident : card.residents) {
    if (resident->computes && !resident->tuned) least = std::min(least, resident->share());
  }
  return free >= least - kSlack ? free : 0;
}

std::vector<Consumer> list_consumers(const World& world) {
  std::vector<Consumer> consumers;
  const double cpus = cpus_for_cpu_work(world);
  if (cpus >= 1) {
    const double idle = std::floor(std::max(cpus - world.bookings.cpus_in_cpu_work(), 0.0));
    consumers.push_back({.instances = cpus, .idle = idle, .rate = cpus * world.host.flops_per_cpu});
  }
  for (const Card& card : world.bookings.cards()) {
    const auto resource = resource_of(card.device);
    if (!resource || !card.device.usable()) continue;
    consumers.push_back({&card, card.id(), *resource, kGpuSide, 1, idle_part(card),
                         card_charge_rate(card.device.peak_fp32_flops)});
  }
  std::ranges::stable_sort(consumers, [](const Consumer& one, const Consumer& other) {
    return other.card != nullptr &&
           (one.card == nullptr || is_better_card(one.card->device, other.card->device));
  });
  return consumers;
}

/// The forecast leaves out a card that is paused by itself. This is its part of the queues, once it is back.
Seconds work_awaiting(const World& world, const Card& card) {
  Seconds work{};
  for (const auto& [key, queue] : world.queues.all()) {
    const Version* version = key.version ? world.catalog.version(*key.version) : nullptr;
    const Offer* offer = version != nullptr ? version->on(&card) : nullptr;
    if (offer == nullptr || offer->refusal) continue;
    const double each = pace(world, *offer, key.sized).value_or(kLeastBuffer.count()) * offer->share();
    work += Seconds{each * (queue.ready_work + queue.downloading_work + queue.postponed_work)} /
            static_cast<double>(1 + queue.on_cards.size() - queue.as_guest.size());
  }
  return work;
}

/// The forecast spreads the queue over everything that could run it. Under a process limit fewer tasks run at
/// once, so the queue lasts longer, and less fills the buffer.
void heed_process_limit(const World& world, const Room& room, std::vector<Consumer>& consumers) {
  double cards = 0;
  double cards_in_use = 0;
  Seconds on_cards{};
  for (const Consumer& consumer : consumers) {
    if (consumer.card == nullptr) continue;
    cards += 1;
    cards_in_use += consumer.card->residents.empty() ? 0 : 1;
    on_cards += consumer.queued;
  }
  const double most = world.process_limit->most;
  const double unclaimed = most - cards_in_use;
  for (Consumer& consumer : consumers) {
    const auto lack = room.lack_of_process(consumer.card);
    consumer.idle = lack ? 0 : std::min(consumer.idle, unclaimed);
    const bool in_use = consumer.card != nullptr && !consumer.card->residents.empty();
    if (most <= 0 || (unclaimed <= 0 && !in_use)) {
      consumer.shortage = lack;
    } else if (consumer.card == nullptr) {
      const double instances =
          std::min(consumer.instances, std::max(unclaimed, world.bookings.cpus_in_cpu_work()));
      consumer.queued *= consumer.instances / instances;
      consumer.queued_soon *= consumer.instances / instances;
      consumer.instances = instances;
    } else if (most < cards) {
      consumer.queued = consumer.queued_soon = on_cards / most;
      consumer.instances = most / (unclaimed > 0 ? cards : cards_in_use);
    }
  }
}

}  // namespace

bool has_task_held_up(const World& world, ProjectId project, const Consumer& consumer) {
  return std::ranges::any_of(world.queues.all(), [&](const auto& one) {
    const Queue& queue = one.second;
    const Offer* offer = queue.key.project == project ? queue.at_home_on(consumer.card) : nullptr;
    if (offer == nullptr) return false;
    // One download may have stalled. Behind two, a third is not likely to do better.
    if (queue.ready.empty()) return queue.postponed > 0 || queue.downloading > 1;
    const auto reason = Room{world, {}}.barrier(queue.head(), *offer);
    // These hold for one app or one task, and the project may have others.
    return reason && reason->cause != Cause::kLimit && reason->cause != Cause::kCardLimit &&
           reason->cause != Cause::kTooSlow;
  });
}

Demand find_demand(const World& world, const Reservations& reserved) {
  Demand demand;
  for (const Side side : {kCpuSide, kGpuSide}) {
    const double part = world.fetch_history.availability(side);
    demand.low[side] = std::max(part * world.rules.min_buffer, kLeastBuffer);
    demand.full[side] =
        std::max(part * (world.rules.min_buffer + world.rules.extra_buffer), demand.low[side]);
    demand.near[side] = forecast(world, side, Order::kFewestCardsFirst, demand.low[side]);
    demand.far[side] = forecast(world, side, Order::kFewestCardsFirst, demand.full[side]);
  }
  demand.consumers = list_consumers(world);
  for (Consumer& consumer : demand.consumers) {
    if (pause_on(world, consumer.card) != nullptr || task_is_coming(world, reserved, consumer.card))
      consumer.idle = 0;
    const Seconds awaiting =
        withdrawn(world, consumer.card) ? work_awaiting(world, *consumer.card) : Seconds{};
    consumer.queued = demand.far[consumer.side].busy[consumer.id] + awaiting;
    consumer.queued_soon = demand.near[consumer.side].busy[consumer.id] + awaiting;
  }
  if (world.process_limit) heed_process_limit(world, {world, reserved}, demand.consumers);
  for (Consumer& consumer : demand.consumers) {
    // Otherwise the first project to answer would end the round, and the others never get their part.
    const bool refilling =
        world.fetch_history.refilling(consumer.id) && consumer.queued < 0.9 * demand.full[consumer.side];
    consumer.low = refilling || consumer.queued_soon < demand.low[consumer.side] * (1 - kSlack);
  }
  return demand;
}

std::vector<Supply> supplies(const World& world, const Reservations& reserved) {
  const Demand demand = find_demand(world, reserved);
  std::vector<Supply> all;
  for (const Consumer& one : demand.consumers) {
    all.push_back({one.card != nullptr ? coproc::label(one.card->device) : "the CPUs", one.queued,
                   one.queued >= demand.low[one.side] * (1 - kSlack)});
  }
  return all;
}

}  // namespace stoker::sched::policy
