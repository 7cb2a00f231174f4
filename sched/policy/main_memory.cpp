#include "sched/policy/main_memory.h"

namespace stoker::sched::policy {
namespace {

/// A task that saves this much before it grows too large, as by a leak, gets done by being started again.
constexpr Seconds kWorthAnotherTry{600};

Bytes expected_memory(const World& world, const Entry& entry, VersionId version, Bytes stated) {
  const Task& task = entry.task;
  const Bytes most = most_memory(world.host);
  const auto within_limit = [&](Bytes size) {
    return most > Bytes{} ? std::min(size, world.host.memory) : size;
  };
  if (entry.project().facts.traits.strict_memory) stated = std::max(stated, task.memory);

  // Neither a guess nor one outsize task may keep a task from ever being measured: it runs by itself.
  const auto seen = world.statistics.memory(version, task);
  const Bytes usual = seen && *seen <= most ? *seen : within_limit(seen.value_or(task.memory));
  const Outgrowth& own = entry.outgrowth;
  const bool tried_again = own.need > most && world.now() >= own.next_try;
  return std::max({stated, usual, tried_again ? within_limit(own.need) : own.need});
}

void book_again(World& world, VersionId version) {
  for (const auto& [id, process] : world.bookings.processes()) {
    if (process.version == version) book_memory(world, process);
  }
}

}  // namespace

Bytes memory_needed(const World& world, const Entry& entry, const Offer& offer) {
  return expected_memory(world, entry, offer.version->facts.id, offer.fit.memory);
}

bool may_be_tried(const World& world, const Entry& entry, const Offer& offer) {
  if (offer.card == nullptr || !offer.card->residents.empty() || offer.fit.memory > Bytes{} ||
      entry.outgrowth.need > Bytes{} || entry.project().facts.traits.strict_memory ||
      world.statistics.memory(offer.version->facts.id, entry.task))
    return false;
  Bytes taken;
  for (const auto& [id, process] : world.bookings.processes()) {
    if (!world.statistics.memory(process.version, process.entry->task)) return false;
    taken += process.memory + process.parking.booked;
  }
  return taken + taken <= world.host.memory;
}

Bytes most_memory(const Host& host) { return std::max(host.memory, host.most_memory); }

Bytes memory_held(const World& world) {
  Bytes held;
  for (const auto& [id, process] : world.bookings.processes())
    held += process.memory_held() + process.parking.booked;
  return held;
}

bool is_on_last_try(const Entry& entry) {
  const auto& saved = entry.outgrowth.too_large_at;
  return saved && entry.task.checkpoint.run_time < *saved + kWorthAnotherTry;
}

void book_memory(World& world, const Process& process) {
  const MemoryUse& use = process.use;
  world.bookings.book_memory(
      process, std::max(use.peak, expected_memory(world, *process.entry, process.version, use.stated)));
}

void note_memory(World& world, const Process& process, Bytes held) {
  // A parked process holds its video memory too, and a halted one may have been swapped out.
  const bool halted = process.phase == Phase::kSuspended || process.phase == Phase::kReleasedSuspended;
  if (halted ? process.use.held.has_value() : !process.works() || process.phase == Phase::kStopping) return;
  if (process.tuned) {
    Bytes& most = process.tuned->study->needs().memory;
    most = std::max(most, held);
  }
  MemoryUse& use = world.bookings.memory_use(process);
  const bool grows = held > use.peak + Bytes{use.peak.count / 10};
  use.settled = use.settled || (!halted && !grows && world.now() - process.since >= kTimeToSettle);
  use.held = held;
  use.peak = std::max(use.peak, held);

  const Task& task = process.entry->task;
  const bool telling =
      use.settled || held > world.statistics.memory(process.version, task).value_or(task.memory);
  if (telling && world.statistics.note_memory(process, use.peak)) return book_again(world, process.version);
  book_memory(world, process);
}

void learn_memory(World& world, const Process& process, const Exit& exit) {
  // The kernel's figure misses nothing of a short task, but counts shared pages in full.
  world.statistics.note_peaks(
      process, process.use.settled ? process.use.peak : std::max(process.use.peak, exit.peak_memory));
  book_again(world, process.version);
}

}  // namespace stoker::sched::policy
