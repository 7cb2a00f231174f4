#include "sched/policy/tuning_deadlines.h"

#include "sched/policy/estimate.h"
#include "sched/policy/room.h"

namespace stoker::sched::policy {
namespace {

/// More sharing needs this much to spare, or it would be taken back at once.
constexpr double kToSpare = 1.1;
/// Of the time that a project allows. The rest is for waiting in the queue, and for tasks that run long.
constexpr double kPartOfTime = 2.0 / 3;

struct DueTask {
  Seconds left;  ///< With a card to itself.
  Seconds available;
  std::optional<Seconds> allowed_at_first;  ///< What its project gives a new task.
};

std::vector<DueTask> due_tasks(const World& world, const Offer& offer) {
  std::vector<DueTask> tasks;
  const auto add = [&](const Entry& entry, std::optional<Seconds> left, double slowdown) {
    if (!entry.task.deadline || !left || entry.alone) return;
    tasks.push_back({*left / slowdown, entry.deadline() - world.clock.date(),
                     world.fetch_history.deadline_span(entry.task.project)});
  };
  for (const Process* resident : offer.card->residents) {
    if (resident->version == offer.version->facts.id && !resident->released_at)
      add(*resident->entry, time_left(world, *resident), resident->slowdown);
  }
  for (const auto& [key, queue] : world.queues.all()) {
    if (!queue.ready.empty() && queue.on(offer.card) == &offer)
      add(queue.head(), duration(world, queue.head(), offer), offer.slowdown());
  }
  return tasks;
}

/// Of any task for a card. Those that are overdue already do not count.
std::optional<Seconds> time_to_first_deadline(const World& world) {
  Time first = kNever;
  const auto consider = [&](const Entry& entry) {
    if (entry.deadline() > world.clock.date()) first = std::min(first, entry.deadline());
  };
  for (const auto& [id, process] : world.bookings.processes()) {
    if (process.side() == kGpuSide && !process.released_at) consider(*process.entry);
  }
  for (const auto& [key, queue] : world.queues.all()) {
    if (!queue.ready.empty() && !queue.on_cards.empty()) consider(queue.head());
  }
  return first == kNever ? std::nullopt : std::optional{first - world.clock.date()};
}

}  // namespace

MostInTime most_in_time(const World& world, const Offer& offer) {
  MostInTime most;
  const auto first_deadline = time_to_first_deadline(world);
  if (!first_deadline) return most;
  const tuner::Study& study = *offer.tuned->study;
  // A trial is taken to waste half of its time. The forecast leaves a margin of an eighth, unless it has
  // found tasks that are urgent.
  const Seconds spare = *first_deadline / (world.deadlines.forecast().urgent_until[kGpuSide] ? 50 : 8);
  while (most.on_trial > 1 && study.trial_length(most.on_trial) / 2 > spare) --most.on_trial;

  // The tasks that a trial starts, or fetches, have to be finished even if it gains nothing: in rounds of the
  // chosen number.
  const tuner::Results& results = study.record().results;
  const Sharing& chosen = study.record().chosen;
  const double gain = results.gain(chosen).value_or(1);
  const auto bound_trials = [&](Seconds length, Seconds available) {
    const auto places = [&] {
      return (most.on_trial + chosen.at_once - 1) / chosen.at_once * chosen.at_once;
    };
    while (most.on_trial > chosen.at_once && !is_in_time(length * places() / gain, available))
      --most.on_trial;
  };
  std::optional<Seconds> allowed_at_first;
  for (const DueTask& task : due_tasks(world, offer)) {
    if (task.left <= task.available) bound_trials(task.left, task.available);
    if (task.allowed_at_first) allowed_at_first = task.allowed_at_first;
  }
  const Seconds length = study.task_length();
  if (!allowed_at_first || length > *allowed_at_first) return most;
  bound_trials(length, *allowed_at_first);
  const auto too_slow = [&](int at_once, double own_gain) {
    return length * at_once / std::max(own_gain, gain) >
           kPartOfTime / (at_once > chosen.at_once ? kToSpare : 1) * *allowed_at_first;
  };
  for (const auto& [sharing, finding] : results.all()) {
    const double own = results.gain(sharing).value_or(0);
    if (sharing.at_once > 1 && own > 0 && too_slow(sharing.at_once, own))
      most.kept = std::min(most.kept, sharing.at_once - 1);
  }
  most.on_trial = std::min(most.on_trial, most.kept);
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
