#include "sched/policy/readings.h"

#include "sched/policy/room.h"
#include "sched/policy/strays.h"

namespace stoker::sched::policy {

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
      if (world.now() - resident->since >= kTimeToOpenCard)
        world.statistics.note_video_memory(resident->version, *user->memory);
      any_told = true;
      most -= *user->memory;
      least -= *user->memory;
      continue;
    }
    const Bytes declared = resident->usage.gpu_ram;
    least -=
        declared > Bytes{} ? footprint(world, resident->version, resident->usage, card) : card.device.memory;
    if (world.now() - resident->spawned > kFreshReading) most -= declared;
  }
  world.video_memory.narrow(card, least, most);
  for (const Process* resident : card.residents) {
    if (!resident->tuned) continue;
    const coproc::CardUser* user = user_of(users, *resident);
    const bool told = user != nullptr && user->memory;
    // Where the driver names none of our tasks, all that has been taken since they came is put down to them.
    if (!told && any_told) continue;
    const Bytes used = card.device.memory - free - world.video_memory.taken(card);
    Bytes& need = resident->tuned->study->needs().gpu_ram;
    need = std::max(need, told ? *user->memory : Bytes{used.count / std::ssize(card.residents)});
  }
}

bool needs_reading(const Offer& offer) {
  return !offer.card->is_cpu() && offer.fit.usage.gpu_ram.count >= offer.card->device.memory.count / 4;
}

}  // namespace stoker::sched::policy
