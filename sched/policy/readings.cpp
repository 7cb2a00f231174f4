#include "sched/policy/readings.h"

#include "sched/policy/main_memory.h"
#include "sched/policy/strays.h"
#include "sched/policy/video_need.h"

namespace stoker::sched::policy {
namespace {

/// No context is smaller, so a card that has lost less has not been opened, or does not tell.
constexpr Bytes kLeastTelling = mib(64);

/// Since it runs all the same, its app makes do with what is free.
bool is_thought_not_to_fit(const World& world, const Card& card, const Process& process) {
  const Bytes known = world.statistics.of(process.version).gpu_ram;
  return known <= card.device.memory && known > video_memory_for_tasks(world, card);
}

void learn_told_need(World& world, const Card& card, const Process& process, Bytes held) {
  const Seconds age = world.now() - process.since;
  if (age < kTimeToOpenCard) return;
  const bool settled = age >= kTimeToSettle && process.phase == Phase::kRunning;
  world.statistics.note_video_memory(process.version, held, settled);
  if (process.phase != Phase::kRunning) return;
  Bytes& peak = world.bookings.memory_use(process).video_peak;
  peak = std::max(peak, held);
  if (settled && is_thought_not_to_fit(world, card, process))
    world.statistics.replace_video_memory(process.version, peak);
}

/// `used` is what has been taken of the card since our tasks came.
void infer_need(World& world, const Card& card, const Process& process, Bytes used) {
  const auto is_settled = [&](const Process* one) {
    return one->phase == Phase::kRunning && !one->adopted && world.now() - one->since >= kTimeToSettle;
  };
  if (used < kLeastTelling || !std::ranges::all_of(card.residents, is_settled)) return;
  const auto alike = std::ranges::count(card.residents, process.version, &Process::version);
  world.statistics.infer_video_memory(process.version, Bytes{used.count / alike});
}

}  // namespace

void take_readings(World& world, std::span<const coproc::Reading> readings) {
  world.video_memory.note_readings();
  for (const coproc::Reading& reading : readings) {
    const Card* card = world.bookings.card(reading.device);
    if (card == nullptr) continue;
    if (world.heat_and_yield.note_reading(*card, reading, world.owners.explains_load(card->id()), world.plan))
      world.queues.forget_routes();
    if (reading.free_memory) measure_memory(world, *card, *reading.free_memory, reading.users);
    if (reading.utilisation.value_or(0) < 0.05) continue;
    for (const Process* resident : card->residents) {
      if (!resident->released_at) world.bookings.note_sign_of_life(*resident);
    }
  }
  for (const Card& card : world.bookings.cards()) {
    const auto own = std::ranges::find(readings, card.id(), &coproc::Reading::device);
    const coproc::Reading quiet{card.id()};
    const coproc::Reading* seen = own != readings.end() ? &*own : nullptr;
    world.loads.note_reading(card, world.owners.explains_load(card.id()) ? &quiet : seen);
  }
  for (const auto& [id, process] : world.bookings.processes()) {
    if (process.phase == Phase::kRunning && !process.cpu_work) catch_stray(world, process, readings);
    if (process.phase == Phase::kRunning && !process.cpu_work)
      world.card_checks.judge(process, readings, world.plan);
  }
}

void measure_memory(World& world, const Card& card, Bytes free, std::span<const coproc::CardUser> users) {
  // Where the driver does not say what one of our tasks holds, the rest is known only within bounds.
  Bytes most = card.device.memory - free;
  Bytes least = most;
  bool any_told = false;
  for (const Process* resident : card.residents) {
    const coproc::CardUser* user = user_of(users, *resident);
    if (user != nullptr && user->memory) {
      any_told = true;
      most -= *user->memory;
      least -= *user->memory;
      continue;
    }
    const Bytes declared = resident->usage.gpu_ram_is_guess ? Bytes{} : resident->usage.gpu_ram;
    least -=
        declared > Bytes{} ? footprint(world, resident->version, resident->usage, card) : card.device.memory;
    if (world.now() - resident->spawned > kFreshReading) most -= declared;
  }
  world.video_memory.narrow(card, least, most);
  for (const Process* resident : card.residents) {
    const coproc::CardUser* user = user_of(users, *resident);
    const bool told = user != nullptr && user->memory;
    // Where the driver names none of our tasks, all that has been taken since they came is put down to them.
    if (!told && any_told) continue;
    const Bytes used = card.device.memory - free - world.video_memory.taken(card);
    told ? learn_told_need(world, card, *resident, *user->memory) : infer_need(world, card, *resident, used);
    if (!resident->tuned) continue;
    Bytes& need = resident->tuned->study->needs().gpu_ram;
    need = std::max(need, told ? *user->memory : Bytes{used.count / std::ssize(card.residents)});
  }
}

bool needs_reading(const World& world, const Offer& offer) {
  const Bytes need = video_memory_needed(world, offer.version->facts.id, offer.fit.usage);
  return !offer.card->is_cpu() && need.count >= offer.card->device.memory.count / 4;
}

void ask_for_video_need(World& world, const Process& process) {
  const Usage& usage = process.usage;
  const bool matters =
      (usage.gpu_ram_is_guess && usage.gpu_ram > Bytes{}) || (process.share() < 1 && !process.tuned);
  const VersionStatistics& known = world.statistics.of(process.version);
  const Card* card = world.bookings.card(process.place());
  if (card == nullptr) return;
  const bool unmeasured = !known.gpu_ram_settled && known.gpu_ram_inferred == Bytes{};
  if ((matters && unmeasured) || is_thought_not_to_fit(world, *card, process))
    world.video_memory.await_reading_at(*card, process.since + kTimeToSettle, world.plan);
}

}  // namespace stoker::sched::policy
