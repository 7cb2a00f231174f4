#include "sched/policy/outlook.h"

#include <algorithm>
#include <cmath>

#include "sched/policy/estimate.h"

namespace stoker::sched::policy {
namespace {

/// Either is enough for a task's own progress to replace what was expected of it.
struct Evidence {
  Seconds span;
  double covered = 0;
};
constexpr Evidence kAgainstGuess{Seconds{20}, 0.02};
constexpr Evidence kAgainstFinishedTasks{Seconds{120}, 0.1};

bool has_been_timed(const World& world, VersionId version, DeviceId place, double peak, const Entry& entry) {
  return world.statistics.pace(version, place, peak, entry.queue->key.sized).has_value();
}

/// From 0 to 1. Some apps race through a first stage, and then stand still for hours.
double trust_in_headway(const World& world, const Process& process) {
  const Headway& seen = process.headway;
  if (!seen.known() || process.phase == Phase::kFinished || process.released_at) return 0;
  const bool timed = has_been_timed(world, process.version, process.place(), process.peak, *process.entry);
  const Evidence& enough = timed ? kAgainstFinishedTasks : kAgainstGuess;
  const double evidence = std::min(std::max(seen.span() / enough.span, seen.covered() / enough.covered), 1.0);
  return evidence * seen.span() / (seen.span() + seen.stall(process.worked(world.now())));
}

}  // namespace

std::optional<Seconds> outlook(const World& world, const Process& process) {
  const auto expected = time_left(world, process);
  const double trust = trust_in_headway(world, process);
  if (trust <= 0) return expected;
  const Seconds seen = process.headway.left(process.worked(world.now())) * process.slowdown;
  if (!expected || *expected <= Seconds{}) return seen;
  // A server's guess is wrong by a factor, so it is the factor that shrinks.
  return *expected * std::pow(seen / *expected, trust);
}

std::optional<Seconds> outlook(const World& world, const Entry& entry, const Offer& offer) {
  if (!has_been_timed(world, offer.version->facts.id, offer.place(), offer.peak, entry)) {
    for (const auto& [id, other] : world.bookings.processes()) {
      if (other.entry->queue != entry.queue || trust_in_headway(world, other) < 0.5) continue;
      const Seconds whole = other.worked(world.now()) + *outlook(world, other) / other.slowdown;
      const double slower = other.peak > 0 && offer.peak > 0 ? other.peak / offer.peak : 1;
      return whole * slower * offer.slowdown() * entry.work_left() / other.entry->size();
    }
  }
  return duration(world, entry, offer);
}

}  // namespace stoker::sched::policy
