#include "sched/policy/orders.h"

#include "sched/policy/estimate.h"
#include "sched/policy/main_memory.h"
#include "sched/policy/tuning_limits.h"

namespace stoker::sched::policy {
namespace {

constexpr Seconds kSmallLoss{120};

std::vector<int> cpus_near(std::span<const Offer* const> team) {
  std::set<int> cpus;
  for (const Offer* offer : team) {
    if (offer->card == nullptr || offer->card->device.locality.cpus.empty()) return {};
    cpus.insert(offer->card->device.locality.cpus.begin(), offer->card->device.locality.cpus.end());
  }
  return {cpus.begin(), cpus.end()};
}

}  // namespace

Start book(World& world, const Entry& entry, std::span<const Offer* const> team, Bookings::Arrival arrival,
           int mps_percent) {
  const Offer& lead = *team.front();
  const VersionId version = lead.version->facts.id;
  world.queues.take(entry.task.id);
  const double cpus = lead.tuned && lead.share() < 1 ? lead.tuned->study->record().needs.cpus
                                                     : world.statistics.of(version).cpus;
  const Process& process = world.bookings.book(entry, team, arrival, cpus, mps_percent);
  book_memory(world, process);
  world.shares.count(process);

  Start order{.task = entry.task.id,
              .version = version,
              .usage = lead.fit.usage,
              .standby = arrival == Bookings::Arrival::kOnStandby,
              .mps_percent = mps_percent};
  if (const auto limit = time_limit(world, entry, team))
    order.time_limit = world.queues.raise_time_limit(order.task, *limit);
  for (const Offer* offer : team) {
    if (offer->card != nullptr) order.cards.push_back({offer->place(), offer->fit.opencl_route});
  }
  if (world.rules.pin_cpus) order.pinned_cpus = cpus_near(team);
  order.isolate =
      lead.card != nullptr && (world.rules.isolate || lead.version->facts.isolate ||
                               world.strays.isolates(version) || !lead.card->device.slice_of.empty());
  const bool sees_others =
      lead.card != nullptr && lead.card->device.cuda && !order.isolate && mps_percent == 0;
  if (sees_others && entry.project().facts.traits.own_work)
    world.strays.watch(*world.bookings.find(order.task));
  return order;
}

void start(World& world, const Entry& entry, std::span<const Offer* const> team, bool standby) {
  world.plan.add(book(world, entry, team,
                      standby ? Bookings::Arrival::kOnStandby : Bookings::Arrival::kStarted,
                      mps_percent_for(world, entry, *team.front())));
}

void promote(World& world, const Process& process) {
  world.bookings.let_run(process);
  world.plan.add(Promote{process.id()});
}

void stop(World& world, const Process& process, std::string reason) {
  world.bookings.stop(process, reason);
  world.plan.add(Stop{process.id(), std::move(reason)});
}

void suspend(World& world, const Process& process, std::string reason) {
  world.bookings.suspend(process, reason);
  world.plan.add(Suspend{process.id(), std::move(reason)});
}

void resume(World& world, const Process& process) {
  world.bookings.let_run(process);
  world.plan.add(Resume{process.id()});
}

void give_way(World& world, const Process& process, std::string reason) {
  const std::optional<bool>& leave = world.rules.leave_in_memory;
  const bool saved = process.just_checkpointed(world.now()) ||
                     (may_not_stay(world, process) && loses_little(world, process));
  if (process.cards.empty() && (leave == true || !saved)) {
    suspend(world, process, std::move(reason));
  } else {
    stop(world, process, std::move(reason));
  }
}

bool may_not_stay(const World& world, const Process& process) {
  return world.rules.leave_in_memory == false && process.entry->task.checkpoint.run_time > Seconds{};
}

bool loses_little(const World& world, const Process& process) {
  return process.just_checkpointed(world.now()) || process.unsaved_work(world.now()) <= kSmallLoss;
}

}  // namespace stoker::sched::policy
