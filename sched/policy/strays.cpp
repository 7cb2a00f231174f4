#include "sched/policy/strays.h"

#include <fmt/format.h>

#include "sched/policy/orders.h"

namespace stoker::sched::policy {

void catch_stray(World& world, const Process& process, std::span<const coproc::Reading> readings) {
  const Card* used = nullptr;
  for (const coproc::Reading& reading : readings) {
    if (user_of(reading.users, process) == nullptr) continue;
    if (process.is_on(reading.device)) return world.strays.note_on_own_card(process);
    used = world.bookings.card(reading.device);
  }
  const Card* given = world.bookings.card(process.place());
  const bool known = world.strays.isolates(process.version);
  if (used == nullptr || given == nullptr || !world.strays.note_astray(process)) return;
  const std::string finding =
      to_string(Reason{Cause::kWrongCard, "", coproc::label(given->device), coproc::label(used->device)});
  if (!known) {
    world.plan.notify(
        fmt::format("Task {} {}. It starts again and sees only its own card, as the rest of its batch will; "
                    "--isolate does that from the start.",
                    process.entry->task.name, finding));
  }
  stop(world, process, "it " + finding);
}

}  // namespace stoker::sched::policy
