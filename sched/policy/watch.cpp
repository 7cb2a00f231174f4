// The stages that only watch: for heat, for other programs, for hung tasks and for tasks on the wrong card.
#include <fmt/format.h>

#include "sched/policy/orders.h"
#include "sched/policy/readings.h"
#include "sched/policy/routes.h"
#include "sched/policy/stages.h"

namespace stoker::sched::policy {
namespace {

constexpr Seconds kWatchBeforeHung{60};

bool has_work(const World& world, const Card& card) {
  const auto stopped = [](const std::optional<Pause>& pause) {
    return pause && pause->manner != Pause::Manner::kHold;
  };
  if (!card.residents.empty()) return true;
  if (stopped(world.pauses.all) || stopped(world.pauses.gpus)) return false;
  const auto is_here = [&](const auto& one) { return one.second.is_on(card.id()); };
  if (std::ranges::any_of(world.bookings.processes(), is_here)) return true;  // It is parked.
  return std::ranges::any_of(world.queues.all(), [&](const auto& one) {
    return !one.second.ready.empty() && one.second.on(&card) != nullptr;
  });
}

void watch_for_hang(World& world, const Process& process) {
  if (process.hung || world.rules.hung_after <= Seconds{} ||
      counted_cpus(process.cpus + process.usage.gpus) == 0) {
    return;
  }
  const Instant due = process.active_at + world.rules.hung_after;
  if (world.now() < due) {
    const Instant watch_from = process.cpu_work || process.released() ? due : due - kWatchBeforeHung;
    if (world.now() >= watch_from) world.plan.want_readings();
    world.plan.wake_at(world.now() >= watch_from ? due : watch_from);
    return;
  }
  world.bookings.note_hang(process);
  const std::string finding = to_string(Reason{Cause::kHung, "", {}, world.now() - process.active_at});
  world.plan.notify(fmt::format("Task {} {}. {}", process.entry->task.name, finding,
                                world.rules.restart_hung
                                    ? "It is restarted from its last checkpoint."
                                    : "<restart_hung>1</restart_hung> in stoker.xml restarts such tasks."));
  if (world.rules.restart_hung) stop(world, process, finding);
}

}  // namespace

void watch_heat_and_yield(World& world) {
  HeatAndYield& policy = world.heat_and_yield;
  if (policy.review(world.plan)) {
    world.queues.forget_routes();
    refresh_routes(world);
  }
  for (const Card& card : world.bookings.cards()) {
    if (!policy.watches(card) || (policy.pause(card) == nullptr && !has_work(world, card))) continue;
    world.plan.want_readings();
    policy.look_before_use(card, world.plan);
  }
}

void watch_tasks(World& world) {
  const bool can_stray =
      !world.rules.isolate && std::ranges::count(world.bookings.cards(), false, &Card::is_cpu) > 1;
  for (const auto& [id, process] : world.bookings.processes()) {
    if (process.phase == Phase::kRunning && can_stray && !process.cpu_work) {
      world.card_checks.ask(process, world.plan);
      world.strays.ask(process, world.plan);
    }
    if (process.phase == Phase::kRunning && !process.cpu_work) ask_for_video_need(world, process);
    if (process.phase == Phase::kRunning || process.phase == Phase::kReleased) watch_for_hang(world, process);
  }
  world.video_memory.ask_for_readings(world.plan);
  world.breaker.plan_wakes(world.plan);
  if (const auto back = world.queues.next_return()) world.plan.wake_at(*back);
}

}  // namespace stoker::sched::policy
