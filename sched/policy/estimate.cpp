#include "sched/policy/estimate.h"

#include <algorithm>
#include <cmath>

namespace stoker::sched::policy {
namespace {

/// Below this, progress says more about start-up than about speed.
constexpr double kTellingFraction = 0.02;
constexpr Seconds kReportingTime{120};
/// As in BOINC's client, a shorter bound is taken for a server's mistake, and replaced.
constexpr Seconds kShortestBound{120};
constexpr Seconds kBoundAfterMistake{12 * 3600};
constexpr double kEstimatesInBound = 10;

std::optional<Seconds> left_by_progress(const Process& process, Instant now) {
  const double done = std::min(process.progress.fraction_done, 1.0);
  if (done < kTellingFraction || process.progress.run_time <= Seconds{}) return std::nullopt;
  return std::max(
      (process.progress.run_time + process.stretch) / done - process.run_time(now) - process.stretch,
      Seconds{});
}

}  // namespace

std::optional<double> pace(const World& world, const Offer& offer, bool sized) {
  if (const auto known = world.statistics.pace(offer.version->facts.id, offer.place(), offer.peak, sized)) {
    return known->mean * offer.slowdown();
  }
  return sized ? std::optional{offer.first_pace} : std::nullopt;
}

std::optional<Seconds> duration(const World& world, const Entry& entry, const Offer& offer) {
  const auto each = pace(world, offer, entry.queue->key.sized);
  return each ? std::optional{Seconds{*each * entry.work_left()}} : std::nullopt;
}

std::optional<Seconds> time_left(const World& world, const Process& process) {
  if (process.phase == Phase::kFinished) return Seconds{};
  const auto by_progress = left_by_progress(process, world.now());
  // What is learnt of a version ends with the release.
  if (process.released_at) return by_progress.value_or(Seconds{});
  const Offer* offer = world.catalog.offer(process.version, process.place());
  const auto each = offer != nullptr ? pace(world, *offer, process.entry->queue->key.sized) : std::nullopt;
  if (!each) return by_progress;
  const Seconds whole{*each / offer->slowdown() * process.slowdown * process.entry->size()};
  const Seconds run = process.run_time(world.now()) + process.stretch;
  // A task that overruns without a word is taken to be nine tenths done.
  if (!by_progress) return std::max(whole - run, run / 9);
  const double done = std::min(process.progress.fraction_done, 1.0);
  const double trust = std::sqrt(done);
  return trust * *by_progress + (1 - trust) * (1 - done) * whole;
}

std::optional<Seconds> shortest_run(const World& world, const Process& process) {
  const auto known =
      world.statistics.pace(process.version, process.place(), process.peak, process.entry->queue->key.sized);
  if (!known) return std::nullopt;
  return Seconds{known->shortest * process.entry->size() * process.slowdown};
}

Seconds least_time_left(const World& world, const Process& process) {
  if (const auto by_progress = left_by_progress(process, world.now())) return 0.8 * *by_progress;
  const Seconds shortest = shortest_run(world, process).value_or(Seconds{});
  return std::max(0.9 * shortest - process.run_time(world.now()) - process.stretch, Seconds{});
}

Seconds with_margin(Seconds duration) { return 1.15 * duration; }

bool is_in_time(Seconds needed, Seconds available) {
  return with_margin(needed) + kReportingTime <= available;
}

std::optional<Seconds> time_limit(const World& world, const Entry& entry,
                                  std::span<const Offer* const> team) {
  const Offer& lead = *team.front();
  // A task that hardly computes runs for as long as it likes, whatever its operations.
  if (!entry.task.fpops_bound || (lead.card == nullptr && counted_cpus(lead.fit.usage.cpus) == 0))
    return std::nullopt;
  double slowest = 0;
  for (const Offer* offer : team) {
    // What is learnt only ever loosens the bound: a run of quick tasks must not kill a slow one.
    const double learnt = entry.queue->key.sized ? pace(world, *offer, true).value_or(0) : 0;
    slowest = std::max({slowest, offer->bound_pace, learnt});
  }
  const double bound = *entry.task.fpops_bound;
  const double estimate = entry.task.fpops_estimate.value_or(0);
  const double told_pace = 1 / std::max(lead.version->facts.flops.value_or(lead.fit.flops), 1.0);
  if (Seconds{bound * told_pace} >= kShortestBound && bound >= estimate) return Seconds{bound * slowest};
  return std::max(kBoundAfterMistake * (slowest / told_pace),
                  Seconds{kEstimatesInBound * estimate * slowest});
}

}  // namespace stoker::sched::policy
