// When a card is to be shared in another way, by tuning or by the user's word, the tasks that are on it
// follow. A task is halted in memory, or stopped just after a checkpoint. Only one that MPS holds back
// against the user's word may lose a little work.
#include <fmt/format.h>

#include <cmath>

#include "sched/policy/estimate.h"
#include "sched/policy/orders.h"
#include "sched/policy/room.h"
#include "sched/policy/stages.h"
#include "sched/policy/tuning_deadlines.h"
#include "sched/policy/tuning_limits.h"

namespace stoker::sched::policy {
namespace {

/// A surplus task that will be done within this time is left to finish. The user is kept waiting less.
constexpr Seconds kSoonForTuning{60};
constexpr Seconds kSoonForUser{2};

bool holds_place(const Process* process) {
  return process->cards.size() == 1 && !process->released_at && process->phase != Phase::kStopping;
}

/// Tasks with MPS and without never compute together, so those of the old kind keep the card until they have
/// gone. They all run if that takes only a checkpoint, and else in the best way known for their kind.
int at_once_on_the_way_out(const Process& process, const Card& card) {
  const tuner::Record& record = process.tuned->study->record();
  const auto alike = [&](const Process* other) {
    return holds_place(other) && conflict_free(other->tenancy(), process.tenancy());
  };
  if (record.needs.checkpoints || !record.by_progress)
    return std::max(static_cast<int>(std::ranges::count_if(card.residents, alike)), 1);
  std::pair best{record.results.speed({}).value_or(0), 1};
  for (const auto& [sharing, finding] : record.results.all()) {
    if (finding.fresh() && (sharing.mps_percent > 0) == (process.mps_percent > 0))
      best = std::max(best, {finding.tally.speed(), sharing.at_once});
  }
  return best.second;
}

/// Whether a new process would run in another way. On a card that is not full, only a far larger share
/// counts.
bool is_outdated(const World& world, const Process& process, const Offer& offer) {
  const int wanted = mps_percent_for(world, *process.entry, offer);
  return wanted == offer.mps_percent() ? process.mps_percent != wanted : 2 * process.mps_percent < wanted;
}

void rebook(World& world, const Process& process, const Offer& offer) {
  const bool other_kind =
      process.tuned && offer.tuned && (process.mps_percent > 0) != (offer.mps_percent() > 0);
  const double share = other_kind ? 1.0 / at_once_on_the_way_out(process, *offer.card) : offer.share();
  if (share == process.share() && offer.tuned == process.tuned) return;
  const auto limit = time_limit(world, *process.entry, std::array{&offer});
  // A process that MPS holds to a part of the card gains little from more room.
  const double capped = process.mps_percent > 0 ? std::min(process.slowdown, 100.0 / process.mps_percent) : 1;
  const double slowdown = other_kind ? process.slowdown : offer.slowdown();
  world.bookings.reshare(process, offer, share, offer.tuned ? slowdown : std::max(slowdown, capped));
  if (limit) world.queues.raise_time_limit(process.id(), *limit);
}

/// Why a new process should take this one's place now, if it should.
std::optional<std::string> why_restart(const World& world, const Process& process, const Offer& offer) {
  if (process.phase == Phase::kStandby && is_outdated(world, process, offer))
    return "its card is now shared in another way";
  const bool on_card = process.phase == Phase::kRunning || process.phase == Phase::kSuspended;
  const bool held_back = process.mps_percent < 100 * offer.share() && !offer.tuned && !process.entry->alone;
  if (on_card && process.mps_percent > 0 && (held_back || !world.rules.mps) && loses_little(world, process) &&
      time_left(world, process).value_or(Seconds::max()) > kSoonForUser)
    return held_back ? "it starts again without MPS, which would hold it to a part of the card"
                     : "it starts again, since MPS is switched off";
  if (process.phase != Phase::kRunning || !process.just_checkpointed(world.now()) ||
      time_left(world, process).value_or(Seconds::max()) <= kSoonForTuning)
    return std::nullopt;
  if (is_outdated(world, process, offer))
    return "it goes on from its checkpoint, with the card shared in another way";
  if (offer.tuned &&
      std::ranges::count_if(offer.card->residents, holds_place) > most_resident(world, offer).first)
    return "fewer tasks now fit in memory";
  return std::nullopt;
}

void follow_offer(World& world, const Process& process, const Card& card) {
  review_hurry(world, process, card);
  const Offer* offer = world.catalog.offer(process.version, card.id(), process.entry->alone);
  if (offer == nullptr || offer->cards() != 1) return;
  rebook(world, process, *offer);
  if (const auto why = why_restart(world, process, *offer)) stop(world, process, *why);
}

/// The earliest deadline stays, and then the task that was there first.
void shed_surplus(World& world, const Card& card) {
  std::vector<const Process*> running;
  for (const Process* resident : card.residents) {
    if (resident->phase == Phase::kRunning || claims_whole_card(world, *resident))
      running.push_back(resident);
  }
  std::ranges::sort(running, {}, [](const Process* one) {
    return std::tuple{!one->entry->alone, one->entry->deadline(), one->entry->order};
  });
  double taken = 0;
  for (const Process* process : running) {
    const bool fits = taken == 0 || (taken + process->share() <= 1 + kSlack &&
                                     conflict_free(process->tenancy(), running.front()->tenancy()));
    const bool by_tuning = process->tuned && running.front()->tuned;
    if (fits) {
      taken += process->share();
    } else if (process->phase == Phase::kRunning && time_left(world, *process).value_or(Seconds::max()) >
                                                        (by_tuning ? kSoonForTuning : kSoonForUser)) {
      const std::string why = running.front()->entry->alone
                                  ? running.front()->entry->task.name + " needs the whole card"
                                  : "fewer tasks now share its card";
      process->just_checkpointed(world.now()) ? stop(world, *process, why) : suspend(world, *process, why);
    }
  }
}

}  // namespace

void reshare_cards(World& world) {
  for (const auto& [id, process] : world.bookings.processes()) {
    const Card* card = holds_place(&process) ? world.bookings.card(process.place()) : nullptr;
    if (card != nullptr && !card->is_cpu()) follow_offer(world, process, *card);
  }
  for (const Card& card : world.bookings.cards()) {
    if (!card.is_cpu() && std::ranges::any_of(card.residents, &Process::reshared)) shed_surplus(world, card);
  }
}

}  // namespace stoker::sched::policy
