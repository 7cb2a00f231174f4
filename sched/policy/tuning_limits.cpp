#include "sched/policy/tuning_limits.h"

#include <cmath>

#include "sched/policy/room.h"
#include "sched/policy/tuning_deadlines.h"
#include "sched/policy/video_need.h"

namespace stoker::sched::policy {
namespace {

/// Room for tasks that are larger than any so far, and for peaks between two readings.
constexpr double kMemoryMargin = 1.2;
/// The use of CPUs wavers, so a setting is given up only well beyond the point at which it would be tried.
constexpr double kCpuTolerance = 1.15;
/// Of the time between interruptions, the most that a task without checkpoints may be stretched to. Half as
/// much of the work is then lost.
constexpr double kPartOfGap = 0.25;
/// On a card that drives a display.
constexpr int kMostWithDisplay = 2;
constexpr double kTieWithDisplay = 0.1;

int how_many(double room, double each) {
  return static_cast<int>(std::clamp(room / std::max(each, 1e-9) + kSlack, 1.0, 1e6));
}

bool is_of(const Process& process, const tuner::Study* study) {
  return process.tuned && process.tuned->study == study;
}

/// Of a total that the cards share: what others leave to each of this study's cards, or an even part if that
/// is more. The others then shrink to theirs.
template <class HeldBy>
double part_of(const World& world, const tuner::Study* study, double total, const HeldBy& held_by) {
  double own_cards = 0;
  double busy_cards = 0;
  for (const Card& card : world.bookings.cards()) {
    busy_cards += card.residents.empty() ? 0 : 1;
    own_cards +=
        std::ranges::any_of(card.residents, [&](const Process* one) { return is_of(*one, study); }) ? 1 : 0;
  }
  double fixed = 0;
  double tuned = 0;
  for (const auto& [id, process] : world.bookings.processes()) {
    if (is_of(process, study)) continue;
    (process.tuned && process.tuned->sharing.at_once > 1 ? tuned : fixed) += held_by(process);
  }
  return std::max((total - fixed - tuned) / std::max(own_cards, 1.0),
                  (total - fixed) / std::max(busy_cards, 1.0));
}

double cpus_for_each_card(const World& world, const tuner::Study* study) {
  // CPU tasks give way to cards, unless they are due.
  const bool cpu_work_is_due = world.deadlines.forecast().urgent_until[kCpuSide].has_value();
  return part_of(world, study, world.host.cpus, [&](const Process& process) {
    return process.computes && (!process.cpu_work || cpu_work_is_due) ? process.cpus : 0;
  });
}

}  // namespace

std::string why_no_mps(const World& world, const Offer& offer) {
  if (!world.rules.mps) return "it is switched off";
  if (offer.version->facts.plan_class.api != Api::kCuda) return "it serves only CUDA";
  if (offer.card->device.drives_display) return "the card drives a display";
  return world.studies.mps_obstacle(offer.version->facts.id, offer.place());
}

std::pair<int, Reason> most_resident(const World& world, const Offer& offer) {
  const Card& card = *offer.card;
  const tuner::Study* study = offer.tuned->study;
  const tuner::Needs& needs = study->record().needs;
  const auto number = [](Bytes size) { return static_cast<double>(size.count); };
  const auto size = [](double bytes) { return Bytes{static_cast<std::int64_t>(std::max(bytes, 0.0))}; };

  const double video =
      number(card.device.memory - world.video_memory.taken(card)) / (card.device.drives_display ? 2 : 1);
  const Usage& usage = offer.fit.usage;
  const Bytes stated = usage.gpu_ram_is_guess && needs.gpu_ram > Bytes{} ? Bytes{} : usage.gpu_ram;
  const double video_each = kMemoryMargin * number(std::max(needs.gpu_ram, stated + kContextMemory));
  const int by_video = how_many(video, video_each);

  Bytes declared;
  for (const Process* resident : card.residents)
    declared = std::max(declared, is_of(*resident, study) ? resident->memory : Bytes{});
  const double main_each = std::max(kMemoryMargin * number(needs.memory), number(declared));
  const double main = part_of(world, study, number(world.host.memory), [&](const Process& process) {
    return number(
        std::max(process.memory, process.tuned ? process.tuned->study->record().needs.memory : Bytes{}));
  });
  const int by_main = world.host.memory > Bytes{} ? how_many(main, main_each) : by_video;

  if (by_main < by_video)
    return {by_main, {Cause::kHostMemory, "", size(main_each), size(main - by_main * main_each)}};
  return {by_video, {Cause::kVideoMemory, "", size(video_each), size(video - by_video * video_each)}};
}

int mps_percent_for(const World& world, const Entry& entry, const Offer& offer) {
  if (offer.mps_percent() == 0) return 0;
  std::size_t tasks = entry.waiting ? 0 : 1;
  for (const Process* resident : offer.card->residents)
    tasks +=
        resident->entry != &entry && !resident->released_at && is_of(*resident, offer.tuned->study) ? 1 : 0;
  for (const auto& [key, queue] : world.queues.all()) {
    if (queue.on(offer.card) == &offer)
      tasks += (queue.ready.size() + queue.downloading + queue.on_cards.size() - 1) / queue.on_cards.size();
  }
  if (static_cast<double>(tasks) >= 0.75 * offer.tuned->sharing.at_once) return offer.mps_percent();
  return std::max(offer.mps_percent(), tuner::advised_percent(std::max(static_cast<int>(tasks), 1)));
}

tuner::Limits tuning_limits(const World& world, std::span<const Offer* const> offers) {
  const tuner::Study& study = *offers.front()->tuned->study;
  const tuner::Record& record = study.record();
  tuner::Limits limits{.can_restart = !record.by_progress || record.needs.checkpoints};
  const auto bound = [&](int kept, int on_trial, std::string_view by) {
    limits.most = std::min(limits.most, kept);
    if (on_trial >= limits.most_on_trial) return;
    limits.most_on_trial = on_trial;
    limits.bound_by = by;
  };
  for (const Offer* offer : offers) {
    if (offer->card->device.drives_display) {
      bound(kMostWithDisplay, kMostWithDisplay, "the display");
      limits.tie = kTieWithDisplay;
    }
    for (const Limit* limit : offer->limits) {
      const int most = std::max(limit->most / (limit->on_each ? 1 : static_cast<int>(offers.size())), 1);
      bound(most, most, "the limit at " + stoker::to_string(limit->where));
    }
    const auto [most, lack] = most_resident(world, *offer);
    bound(most, most, lack.cause == Cause::kHostMemory ? "main memory" : "video memory");
    const MostInTime in_time = most_in_time(world, *offer);
    bound(in_time.kept, in_time.on_trial, "deadlines");
    limits.may_try = limits.may_try && in_time.may_try;
    if (limits.no_mps.empty()) limits.no_mps = why_no_mps(world, *offer);
  }
  const tuner::Interruptions& interruptions = study.interruptions();
  const bool may_lose_work =
      !record.needs.checkpoints && (limits.no_mps.empty() || !interruptions.could_park());
  if (const auto gap = interruptions.mean_gap(); gap && may_lose_work) {
    const MostInTime safe = most_within(study, kPartOfGap * *gap);
    bound(safe.kept, safe.on_trial, "interruptions, which cost its tasks their work");
  }
  if (world.process_limit) bound(limits.most, 1, "a shortage of " + world.process_limit->lack);
  const double cpus = cpus_for_each_card(world, &study);
  if (record.needs.cpus >= 0) {
    // A thread that spins on the card is measured at a little over one CPU.
    bound(how_many(kCpuTolerance * cpus, record.needs.cpus),
          how_many(cpus + 0.15 * record.needs.cpus, record.needs.cpus), "the CPUs");
  }
  return limits;
}

}  // namespace stoker::sched::policy
