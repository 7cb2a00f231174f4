#include "sched/policy/tuning_deadlines.h"

#include "sched/policy/estimate.h"
#include "sched/policy/room.h"

namespace stoker::sched::policy {
namespace {

/// A hurried task shares its card again only with this much to spare, or that would be taken back at once.
constexpr double kToSpare = 1.1;
/// Of the time that a project allows. Work fetch lets a task wait for the other half.
constexpr double kPartOfTime = 0.5;
/// More tasks at once are taken on only within this part of a bound. Going back to fewer slows a card whose
/// queue was fetched for more, which a wavering length must not bring about.
constexpr double kForMore = 0.5;
/// A trial that loses takes this many times as long as was planned.
constexpr double kOverrun = 2;

double chosen_gain(const tuner::Record& record) { return record.results.gain(record.chosen).value_or(1); }

/// The longest that sharing may make a task of this offer.
std::optional<Seconds> longest_run(const World& world, const Offer& offer) {
  std::map<ProjectId, Seconds> spans;
  for (const auto& [id, version] : world.catalog.versions()) {
    const auto span = world.fetch_history.deadline_span(version.facts.project);
    if (span && *span > Seconds{} && world.catalog.offer(id, offer.place()) != nullptr)
      spans[version.facts.project] = *span;
  }
  // Projects take turns on the card, and a task that makes no checkpoints keeps the others waiting.
  std::optional<Seconds> longest;
  for (const auto& [project, span] : spans) {
    if (project != offer.version->facts.project && offer.tuned->study->record().needs.checkpoints) continue;
    const Seconds part = kPartOfTime * span / static_cast<double>(spans.size());
    longest = std::min(longest.value_or(part), part);
  }
  return longest;
}

/// The most that other tasks could be put back by a trial of that many.
Seconds delay_by_trial(const tuner::Study& study, int at_once) {
  const tuner::Record& record = study.record();
  // With no checkpoints, only the end of its tasks ends a trial of MPS, and the card empties before and
  // after.
  const bool outlasts = record.by_progress && !record.needs.checkpoints;
  const Seconds emptying = outlasts ? study.task_length() * at_once / chosen_gain(record) : Seconds{};
  return kOverrun * (study.trial_length(at_once) + emptying);
}

}  // namespace

MostInTime most_within(const tuner::Study& study, Seconds longest) {
  const tuner::Record& record = study.record();
  const double gain = chosen_gain(record);
  const auto too_slow = [&](int at_once, double own_gain) {
    return study.task_length() * at_once / std::max(own_gain, gain) >
           longest * (at_once > record.chosen.at_once ? kForMore : 1);
  };
  MostInTime most;
  for (const auto& [sharing, finding] : record.results.all()) {
    const double own = record.results.gain(sharing).value_or(0);
    if (sharing.at_once > 1 && own > 0 && too_slow(sharing.at_once, own))
      most.kept = std::min(most.kept, sharing.at_once - 1);
  }
  most.on_trial = most.kept;
  while (most.on_trial > 1 && too_slow(most.on_trial, gain)) --most.on_trial;
  return most;
}

MostInTime most_in_time(const World& world, const Offer& offer) {
  const tuner::Study& study = *offer.tuned->study;
  const auto longest = longest_run(world, offer);
  MostInTime most = longest ? most_within(study, *longest) : MostInTime{};
  const Seconds slack = world.deadlines.forecast().slack;
  while (most.on_trial > 1 && delay_by_trial(study, most.on_trial) > slack) --most.on_trial;
  most.may_try = delay_by_trial(study, study.record().chosen.at_once) <= slack;
  return most;
}

void review_hurry(World& world, const Process& process, const Card& card) {
  const Entry& entry = *process.entry;
  if (!entry.task.deadline || entry.alone != entry.hurried || !(process.tuned || entry.hurried)) return;
  const Offer* shared = world.catalog.offer(process.version, card.id());
  const auto left = time_left(world, process);
  if (shared == nullptr || !shared->tuned || shared->slowdown() <= 1 || !left)
    return world.queues.hurry(process.id(), false);

  const Seconds alone = *left / process.slowdown;
  const Seconds available = entry.deadline() - world.clock.date();
  if (is_in_time(alone * shared->slowdown() * (entry.hurried ? kToSpare : 1), available))
    return world.queues.hurry(process.id(), false);
  const auto can_wait = [&](const Process* other) {
    if (other == &process || other->released_at) return true;
    const Seconds needed = alone + time_left(world, *other).value_or(Seconds{});
    return !other->entry->hurried && is_in_time(needed, other->entry->deadline() - world.clock.date());
  };
  if (alone <= available && std::ranges::all_of(card.residents, can_wait))
    world.queues.hurry(process.id(), true);
}

}  // namespace stoker::sched::policy
