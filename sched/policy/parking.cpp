#include "sched/policy/parking.h"

#include <fmt/format.h>

#include "sched/policy/orders.h"
#include "sched/policy/parked.h"
#include "sched/policy/pauses.h"
#include "sched/policy/room.h"
#include "sched/policy/video_need.h"

namespace stoker::sched::policy {
namespace {

constexpr int kCudaWithCheckpoints = 12080;
constexpr const char* kWouldNotFit = "its video memory would not fit into the main memory that tasks may use";

/// Whether the user could expect it. Of any other task, nothing is said.
bool is_candidate(const World& world, const Process& process) {
  const auto nvidia = [&](DeviceId id) {
    const Card* card = world.bookings.card(id);
    return card != nullptr && card->device.cuda && world.catalog.offer(process.version, id) != nullptr;
  };
  const bool at_work = process.phase == Phase::kRunning || process.phase == Phase::kSuspended;
  return world.rules.tune && world.rules.park && at_work && !process.cpu_work &&
         !saves_when_stopped(world, process) && std::ranges::all_of(process.cards, nvidia);
}

/// For each of its cards.
Bytes main_memory_free(const World& world, const Process& process, Bytes kept) {
  const Bytes most = world.host.memory > Bytes{} ? world.host.memory : gib(1 << 20);
  return {std::max(most - world.bookings.memory() - kept, Bytes{}).count / std::ssize(process.cards)};
}

/// Empty if there is none.
std::string parking_obstacle(const World& world, const Process& process, Bytes kept) {
  if (world.catalog.version(process.version)->facts.plan_class.api != Api::kCuda)
    return "NVIDIA's driver parks no OpenCL program";
  if (process.mps_percent > 0) return "NVIDIA's driver parks no program that runs under MPS";
  for (const DeviceId id : process.cards) {
    const coproc::Device& device = world.bookings.card(id)->device;
    if (!device.slice_of.empty()) return "NVIDIA's driver parks nothing on a MIG slice";
    if (device.cuda->driver_cuda_version < kCudaWithCheckpoints)
      return "that takes NVIDIA's driver 570 or later";
  }
  if (!process.parking.refusal.empty()) return process.parking.refusal;
  if (std::string known = world.parking_history.obstacle(process.version); !known.empty()) return known;
  return process.parking.size > main_memory_free(world, process, kept) ? kWouldNotFit : "";
}

void tell_of_obstacle(World& world, const Process& process, const std::string& why) {
  if (!world.parking_history.take_turn_to_tell(process.version, why)) return;
  world.plan.notify(fmt::format(
      "Task {} cannot be parked: {}. Such a task is stopped, and goes back to its last checkpoint.",
      process.entry->task.name, why));
}

Bytes on_all_cards(const Process& process, Bytes each) { return {each.count * std::ssize(process.cards)}; }

void note_parked(World& world, const Process& process, Bytes size) {
  // Of a task that an earlier client had parked, the probe knows only an upper bound.
  if (process.parking.inherited) {
    const Bytes seen = world.statistics.of(process.version).gpu_ram;
    if (seen > Bytes{}) size = std::min(size, seen);
    if (const Card* card = world.bookings.card(process.place()))
      size = std::min(size, Bytes{card->device.memory.count / 10 * 9});
  } else {
    world.statistics.note_video_memory(process.version, size);
  }
  world.bookings.set_parking(
      process, Phase::kParked,
      {.size = size, .booked = on_all_cards(process, size), .off_cards = true, .since = world.now()});
}

void note_no_room(World& world, const Process& process, const ParkingNews& news) {
  Parking parking = process.parking;
  const int neighbours = count_neighbours(world, process);
  const int times_alone = neighbours > 0 ? 0 : 1 + (parking.no_room ? parking.no_room->times_alone : 0);
  const Instant since = parking.no_room ? parking.no_room->since : world.now();
  parking.no_room = {world.now(), news.size, news.why, neighbours, times_alone, since};
  parking.off_cards = true;
  world.bookings.set_parking(process, Phase::kParked, std::move(parking));
}

void note_failure_to_park(World& world, const Process& process, const ParkingNews& news) {
  if (news.lasting) world.parking_history.bar(process.version, news.why);
  if (news.kind == ParkingNews::Kind::kRefused) {
    tell_of_obstacle(world, process, news.why);
    return world.bookings.set_parking(process, Phase::kSuspended, {.refusal = news.why});
  }
  world.bookings.stop(process, news.why);
  if (!world.parking_history.take_turn_to_tell(process.version, news.why)) return;
  world.plan.notify(fmt::format(
      "Parking task {} failed: {}. It goes back to its last checkpoint{}.", process.entry->task.name,
      news.why, news.lasting ? ", and the app's other tasks are stopped instead of parked" : ""));
}

}  // namespace

bool would_park(const World& world, const Process& process, Bytes kept) {
  return is_candidate(world, process) && parking_obstacle(world, process, kept).empty();
}

void park(World& world, const Process& process, std::string reason, Bytes kept) {
  const Bytes known = process.parking.size;
  const Bytes guess = footprint(world, process.version, process.usage, *world.bookings.card(process.place()));
  // It may have grown since it was measured.
  const Bytes most = std::min(std::max(guess, known + known), main_memory_free(world, process, kept));
  const bool again = process.phase == Phase::kSuspended && known > Bytes{} && process.stop_reason == reason;
  world.bookings.note_reason(process, reason);
  world.bookings.set_parking(process, Phase::kParking,
                             {.size = known, .booked = on_all_cards(process, most)});
  world.plan.add(Park{process.id(), std::move(reason), most, again});
}

void leave_cards(World& world, const Process& process, std::string reason) {
  const bool wanted = is_candidate(world, process) && !should_move(world, {}, process);
  const std::string why = wanted ? parking_obstacle(world, process, {}) : "";
  // Those on their way may take less than has been booked for them.
  if (why == kWouldNotFit && any_in_phase(world, Phase::kParking)) return;
  const bool parks = wanted && why.empty();
  if (process.tuned && process.phase == Phase::kRunning)
    process.tuned->study->interruptions().note(process.share(), parks || process.mps_percent > 0);
  if (parks) return park(world, process, std::move(reason), {});
  if (wanted) tell_of_obstacle(world, process, why);
  stop(world, process, std::move(reason));
}

void note_parking(World& world, const Process& process, const ParkingNews& news) {
  using Kind = ParkingNews::Kind;
  const Phase phase = process.phase;
  if (news.kind == Kind::kAdopted && phase == Phase::kRunning && !process.cards.empty()) {
    world.bookings.note_reason(process, "it was parked before Stoker started again");
    world.bookings.set_parking(process, Phase::kParking, {.inherited = true});
  } else if (news.kind == Kind::kParked && phase == Phase::kParking) {
    note_parked(world, process, news.size);
  } else if (news.kind == Kind::kTooLarge && phase == Phase::kParking) {
    world.bookings.set_parking(process, Phase::kSuspended, {.size = news.size});
  } else if (news.kind == Kind::kRestored && phase == Phase::kRestoring) {
    world.bookings.set_parking(process, Phase::kRunning, {.size = process.parking.size, .restored = true});
  } else if (news.kind == Kind::kNoRoom && phase == Phase::kRestoring) {
    note_no_room(world, process, news);
  } else if ((news.kind == Kind::kRefused && phase == Phase::kParking) ||
             (news.kind == Kind::kRuined && process.in_transit())) {
    note_failure_to_park(world, process, news);
  }
}

bool any_in_phase(const World& world, Phase phase) {
  return std::ranges::any_of(world.bookings.processes(),
                             [phase](const auto& one) { return one.second.phase == phase; });
}

int count_neighbours(const World& world, const Process& process) {
  std::ptrdiff_t count = 0;
  for (const Card& card : world.bookings.cards()) {
    if (process.is_on(card.id()))
      count += std::ssize(card.residents) - std::ranges::count(card.residents, &process);
  }
  return static_cast<int>(count);
}

}  // namespace stoker::sched::policy
