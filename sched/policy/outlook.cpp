#include "sched/policy/outlook.h"

#include <algorithm>
#include <cmath>

#include "sched/policy/estimate.h"
#include "sched/policy/routes.h"

namespace stoker::sched::policy {
namespace {

/// Either is enough for a task's own progress to replace what was expected of it.
struct Evidence {
  Seconds span;
  double covered = 0;
};
constexpr Evidence kAgainstGuess{Seconds{20}, 0.02};
constexpr Evidence kAgainstFinishedTasks{Seconds{120}, 0.1};
/// From this on, the tasks that wait go by the progress of one that runs.
constexpr double kTrustToShare = 0.5;

bool has_been_timed(const World& world, VersionId version, DeviceId place, double peak, const Entry& entry) {
  return world.statistics.pace(version, place, peak, entry.queue->key.sized).has_value();
}

bool shows_headway(const Process& process) {
  return process.headway.known() && process.phase != Phase::kFinished && !process.released_at;
}

/// From 0 to 1. Some apps race through a first stage, and then stand still for hours.
double trust_in_headway(const World& world, const Process& process) {
  if (!shows_headway(process)) return 0;
  const Headway& seen = process.headway;
  const bool timed = has_been_timed(world, process.version, process.place(), process.peak, *process.entry);
  const Evidence& enough = timed ? kAgainstFinishedTasks : kAgainstGuess;
  const double evidence = std::min(std::max(seen.span() / enough.span, seen.covered() / enough.covered), 1.0);
  return evidence * seen.span() / (seen.span() + seen.stall(process.worked(world.now())));
}

/// Where its tasks will run, or else would, if no card were paused or set aside.
const Offer* likely_offer(const World& world, const Queue& queue) {
  const auto likelihood = [&](const Offer* one) { return std::pair{!queue.is_guest(*one), one->peak}; };
  if (!queue.on_cards.empty()) return std::ranges::max(queue.on_cards, {}, likelihood);
  if (queue.on_cpus != nullptr) return queue.on_cpus;
  std::vector<const Offer*> fitting;
  for (const Version* version : versions_for(world.catalog, queue.key)) {
    for (const Offer& offer : version->offers) {
      if (!offer.refusal) fitting.push_back(&offer);
    }
  }
  const auto merit = [](const Offer* one) { return std::pair{!one->foreign, one->peak}; };
  return fitting.empty() ? nullptr : std::ranges::max(fitting, {}, merit);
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

std::optional<Seconds> outlook(const World& world, const Entry& entry) {
  const Offer* offer = likely_offer(world, *entry.queue);
  if (offer == nullptr) return std::nullopt;
  const VersionId version = offer->version->facts.id;
  const std::optional<Glimpse>& glimpse = world.statistics.of(version).glimpse;
  if (!glimpse || glimpse->pace.sized != entry.queue->key.sized ||
      has_been_timed(world, version, offer->place(), offer->peak, entry))
    return duration(world, entry, *offer);
  const double slower = glimpse->pace.peak > 0 && offer->peak > 0 ? glimpse->pace.peak / offer->peak : 1;
  return Seconds{glimpse->pace.mean * slower * offer->slowdown() * entry.work_left()};
}

void take_glimpse(World& world, const Process& process) {
  if (!shows_headway(process)) return;
  const Entry& entry = *process.entry;
  if (trust_in_headway(world, process) >= kTrustToShare) {
    const Seconds whole = process.worked(world.now()) + *outlook(world, process) / process.slowdown;
    const Pace pace{
        .mean = whole.count() / entry.size(), .peak = process.peak, .sized = entry.queue->key.sized};
    world.statistics.note_glimpse(process.version, Glimpse{entry.task.id, pace});
  } else if (const auto& last = world.statistics.of(process.version).glimpse;
             last && last->task == entry.task.id) {
    world.statistics.note_glimpse(process.version, std::nullopt);
  }
}

}  // namespace stoker::sched::policy
