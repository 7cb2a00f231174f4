// What the cards' live state is needed for. Readings cost a resident probe, so each is asked for when a
// decision hangs on it, and the asking ends with the answer.
#include <algorithm>

#include "sched/policy/care.h"
#include "sched/policy/process.h"
#include "sched/policy/room.h"
#include "sched/policy/stages.h"

namespace stoker::sched::policy {
namespace {

constexpr Seconds kFreshReading{60};
/// How long a card, or the check of a task's card, waits for a reading that may never come.
constexpr Seconds kReadingWait{3};
constexpr Seconds kCardCheckDelay{5};
constexpr Seconds kWatchBeforeHung{60};
constexpr int kCardCheckTries = 3;

const coproc::CardUser* user_of(std::span<const coproc::CardUser> users, const Process& process) {
  const auto found = std::ranges::find(users, process.pid, &coproc::CardUser::pid);
  return process.pid != 0 && found != users.end() ? &*found : nullptr;
}

void end_card_check(World& world, Process& process, bool settled) {
  int& tries = world.card_checks[{process.version, process.place()}];
  tries = settled ? kCardCheckTries : tries + 1;
  process.check_card_at = world.now() + kFreshReading;
}

void check_card(World& world, Process& process, std::span<const coproc::Reading> readings) {
  const Card* stray = nullptr;
  bool on_own = false;
  for (const coproc::Reading& reading : readings) {
    if (user_of(reading.users, process) == nullptr) continue;
    const bool own = std::ranges::count(process.cards, reading.device) > 0;
    on_own = on_own || own;
    if (!own) stray = world.card(reading.device);
  }
  const Card* given = world.card(process.place());
  const bool settled = on_own || stray != nullptr;
  if (on_own) process.wrong_card.reset();
  if (!on_own && stray != nullptr && given != nullptr && !process.wrong_card) {
    process.wrong_card =
        Reason{Cause::kWrongCard, "", coproc::label(given->device), coproc::label(stray->device)};
    if (world.card_checks[{process.version, process.place()}] < kCardCheckTries) {
      world.notify(
          fmt::format("{} {}. <isolate_cards>1</isolate_cards> in stoker.xml hides the other cards from it.",
                      label(world, process.version), to_string(*process.wrong_card)));
    }
  }
  if (settled || (process.check_card_at && *process.check_card_at <= world.now())) {
    end_card_check(world, process, settled);
  }
}

void ask_for_card_check(World& world, Process& process) {
  const auto gpus = std::ranges::count_if(world.cards, [](const Card& card) { return !card.is_cpu(); });
  if (gpus < 2 || process.cpu_work || world.rules.isolate) return;
  if (world.card_checks[{process.version, process.place()}] >= kCardCheckTries) return;
  const Time due = process.check_card_at.value_or(process.since + kCardCheckDelay);
  process.check_card_at = due;
  if (world.now() >= due + kReadingWait) return end_card_check(world, process, false);
  world.plan.wants_readings = world.plan.wants_readings || world.now() >= due;
  world.wake_at(world.now() >= due ? due + kReadingWait : due);
}

void watch_for_hang(World& world, Process& process) {
  if (process.hung || world.rules.hung_after <= Seconds{} ||
      counted_cpus(process.cpus + process.usage.gpus) == 0) {
    return;
  }
  const Time due = process.active_at + world.rules.hung_after;
  if (world.now() < due) {
    const Time watch_from = process.cpu_work ? due : due - kWatchBeforeHung;
    world.plan.wants_readings = world.plan.wants_readings || world.now() >= watch_from;
    world.wake_at(world.now() >= watch_from ? due : watch_from);
    return;
  }
  process.hung = true;
  const std::string finding = to_string(Reason{Cause::kHung, "", {}, world.now() - process.active_at});
  world.notify(fmt::format("Task {} {}. {}", process.entry->task.name, finding,
                           world.rules.restart_hung
                               ? "It is restarted from its last checkpoint."
                               : "<restart_hung>1</restart_hung> in stoker.xml restarts such tasks."));
  if (world.rules.restart_hung) stop(world, process, finding);
}

}  // namespace

void measure_memory(World& world, Card& card, Bytes free, std::span<const coproc::CardUser> users) {
  // Where the driver does not say what one of our tasks holds, the rest is known only within bounds.
  Bytes most = card.device.memory - free;
  Bytes least = most;
  for (const Process* resident : card.residents) {
    const coproc::CardUser* user = user_of(users, *resident);
    if (user != nullptr && user->memory) {
      Bytes& seen = world.experience.habits[resident->version].gpu_ram;
      if (world.now() - resident->since >= kCardCheckDelay) seen = std::max(seen, *user->memory);
      most -= *user->memory;
      least -= *user->memory;
      continue;
    }
    const Bytes declared = resident->usage.gpu_ram;
    least -=
        declared > Bytes{} ? footprint(world, resident->version, resident->usage, card) : card.device.memory;
    if (world.now() - resident->spawned > kFreshReading) most -= declared;
  }
  card.taken = std::max(std::clamp(card.taken, least, most), Bytes{});
}

void take_readings(World& world, std::span<const coproc::Reading> readings) {
  for (Card& card : world.cards) {
    card.measured_at = world.now();
    card.measure_until.reset();
  }
  for (const coproc::Reading& reading : readings) {
    Card* card = world.card(reading.device);
    if (card == nullptr) continue;
    note_care_reading(world, *card, reading);
    if (reading.free_memory) measure_memory(world, *card, *reading.free_memory, reading.users);
    if (reading.utilisation.value_or(0) < 0.05) continue;
    for (Process* resident : card->residents) {
      resident->active_at = world.now();
      resident->hung = false;
    }
  }
  for (auto& [id, process] : world.processes) {
    if (process.phase == Phase::kRunning && !process.cpu_work) check_card(world, process, readings);
  }
}

bool await_reading(World& world, Card& card) {
  const Time due =
      card.measured_at.value_or(world.now()) + (others_hold_memory(card) ? 0.25 : 1) * kFreshReading;
  if (world.now() < due) {
    if (others_hold_memory(card)) world.wake_at(due);
    return false;
  }
  if (!card.measure_until) card.measure_until = world.now() + kReadingWait;
  return true;
}

bool needs_reading(const Offer& offer) {
  return !offer.card->is_cpu() && offer.fit.usage.gpu_ram.count >= offer.card->device.memory.count / 4;
}

void watch_tasks(World& world) {
  for (auto& [id, process] : world.processes) {
    if (process.phase != Phase::kRunning) continue;
    ask_for_card_check(world, process);
    watch_for_hang(world, process);
  }
  for (const Card& card : world.cards) {
    if (!card.measure_until) continue;
    world.plan.wants_readings = true;
    world.wake_at(*card.measure_until);
  }
}

}  // namespace stoker::sched::policy
