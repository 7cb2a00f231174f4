// Parking: a CUDA task that has to leave its cards moves its video memory into its main memory, and later
// goes on where it was. parked.h has what becomes of it meanwhile.
//
// Only the driver knows what a task holds, and several may be parked at once. So each order names a size,
// which is booked as main memory, and a task that turns out larger is ordered again if that still fits.
// Parking one task at a time was turned down: eight cards would take eight times as long to come free.
#pragma once

#include "sched/state/world.h"

namespace stoker::sched::policy {

/// Whether it is worth a try, and nothing is known to stand in the way. `kept` is main memory that must stay
/// free.
[[nodiscard]] bool would_park(const World& world, const Process& process, Bytes kept = {});
void park(World& world, const Process& process, std::string reason, Bytes kept);
/// Parks the task if it can, and otherwise stops it and says why.
void leave_cards(World& world, const Process& process, std::string reason);
void note_parking(World& world, const Process& process, const ParkingNews& news);

[[nodiscard]] bool any_in_phase(const World& world, Phase phase);
/// The other processes that hold memory on its cards.
[[nodiscard]] int count_neighbours(const World& world, const Process& process);

}  // namespace stoker::sched::policy
