#include "sched/policy/room.h"

#include <fmt/format.h>

#include <cmath>

#include "base/text.h"
#include "sched/policy/estimate.h"
#include "sched/policy/guests.h"
#include "sched/policy/main_memory.h"
#include "sched/policy/pauses.h"
#include "sched/policy/rank.h"
#include "sched/policy/tuning_limits.h"
#include "sched/policy/video_need.h"

namespace stoker::sched::policy {
namespace {

/// A bound on the processes that wait at the gate or linger on their way out, whatever memory allows.
constexpr std::ptrdiff_t kMostIdleResidents = 10;
/// More released tasks than this on one card are not all about to exit.
constexpr std::ptrdiff_t kMostInGrace = 4;
constexpr Seconds kUsualTimeToExit{5};  ///< BOINC's library sleeps for two of these.
/// Emptying a card wastes about half the length of a task.
constexpr double kTasksInTurn = 25;
constexpr Seconds kShortestTurn{30};

bool is_leaving(const Leaving& leaving, const Process& process) { return leaving && leaving(process); }

std::optional<Reason> too_slow(const World& world, const Entry& entry, const Offer& offer) {
  if (!entry.task.deadline || entry.queue->on_cards.size() < 2 || offer.cards() > 1) return std::nullopt;
  const Seconds left = *entry.task.deadline - world.clock.date();
  const auto here = duration(world, entry, offer);
  if (!here || with_margin(*here) <= left) return std::nullopt;
  const auto faster = [&](const Offer* other) {
    const auto there = duration(world, entry, *other);
    return other->cards() == 1 && there && *there <= left && with_margin(*there) < *here;
  };
  if (std::ranges::none_of(entry.queue->on_cards, faster)) return std::nullopt;
  return Reason{Cause::kTooSlow, "", *here, left};
}

/// A version whose tasks go on for long after their release gets no more of a card while the CPUs lag behind.
/// Other versions, and cards where it has left nothing, are not held up.
std::optional<Reason> cpu_backlog(const World& world, const Offer& offer) {
  const VersionId version = offer.version->facts.id;
  const auto queued = [](const Process& one) { return one.released() && !one.entry->suspended(); };
  const auto here = std::ranges::count_if(
      offer.card->residents, [&](const Process* one) { return queued(*one) && one->version == version; });
  if (here == 0) return std::nullopt;
  bool goes_on_long = here > kMostInGrace;
  std::size_t tasks = 0;
  double cpus = 0;
  for (const auto& [id, process] : world.bookings.processes()) {
    const bool in_grace = process.in_grace(world.now());
    if (!queued(process) || (in_grace && process.version != version)) continue;
    goes_on_long = goes_on_long || (!in_grace && process.version == version);
    ++tasks;
    cpus += process.cpus;
  }
  if (!goes_on_long || tasks < 2 || cpus <= world.host.cpus + kSlack) return std::nullopt;
  return Reason{Cause::kCpuBacklog, count_of(tasks, "task"), cpus, static_cast<double>(world.host.cpus)};
}

/// A card that tuned tasks share has to empty for any other task, so it changes hands only now and then.
std::optional<Reason> others_turn(const World& world, const Entry& entry, const Offer& offer) {
  const Card& card = *offer.card;
  if (!card.turn_of || card.turn_of == offer.tenancy().tuned_for) return std::nullopt;
  const auto shares = [](const Process* one) { return one->computes && one->tuned && one->share() < 1; };
  const auto tenant = std::ranges::find_if(card.residents, shares);
  if (tenant == card.residents.end() || tier_of(world, entry, kGpuSide) == Tier::kUrgent) return std::nullopt;
  const tuner::Record& record = (*tenant)->tuned->study->record();
  const Seconds wanted = std::max(kTasksInTurn * record.step * (*tenant)->slowdown, kShortestTurn);
  const Seconds length =
      record.by_progress ? world.rules.time_slice : std::min(wanted, world.rules.time_slice);
  const Seconds left = card.turn_began + length - world.now();
  if (left <= Seconds{}) return std::nullopt;
  return Reason{Cause::kTurn, world.catalog.label(*card.turn_of), {}, left};
}

/// Nothing if no task is done with the card and still there.
std::optional<Reason> not_exited(const Card& card) {
  const auto lingers = [](const Process* one) { return one->released_at.has_value(); };
  const auto first = std::ranges::find_if(card.residents, lingers);
  if (first == card.residents.end()) return std::nullopt;
  const std::string& name = (*first)->entry->task.name;
  const auto others = std::ranges::count_if(card.residents, lingers) - 1;
  return Reason{Cause::kNotExited, others > 0 ? fmt::format("{} and {} more", name, others) : name,
                "video memory"};
}

/// Finished CPU tasks take no CPU, so those of an app that hangs at its exit would pile up without end.
std::optional<Reason> not_exited_on_cpus(const World& world) {
  const auto hangs = [&](const auto& one) {
    const Process& process = one.second;
    return process.phase == Phase::kFinished && process.cards.empty() &&
           world.now() > *process.released_at + kUsualTimeToExit;
  };
  const auto& processes = world.bookings.processes();
  const std::ptrdiff_t most = kMostIdleResidents * std::max(world.host.cpus, 1);
  const auto count = std::ssize(processes) < most ? 0 : std::ranges::count_if(processes, hangs);
  if (count < most) return std::nullopt;
  const std::string& name = std::ranges::find_if(processes, hangs)->second.entry->task.name;
  return Reason{Cause::kNotExited, fmt::format("{} and {} more", name, count - 1), "memory"};
}

/// The cards work through the queue long before one CPU is done with a task from its end.
bool cards_are_faster(const Queue& queue, const Offer& on_cpus) {
  double flops = 0;
  for (const Offer* offer : queue.on_cards) flops += offer->fit.flops / offer->fit.usage.gpus;
  return static_cast<double>(queue.ready.size()) * on_cpus.fit.flops < flops;
}

}  // namespace

std::optional<Reason> Room::barrier(const Entry& entry, const Offer& offer, const Leaving& leaving) const {
  if (auto pause = paused(world_, offer.card)) return pause;
  if (world_.process_limit && entry.waiting) {
    if (auto shortage = lack_of_process(offer.card, leaving)) return shortage;
  }
  for (const Limit* limit : offer.limits) {
    if (auto reached = limit_reached(offer, *limit, leaving)) return reached;
  }
  if (auto trial = world_.breaker.on_trial(offer)) return trial;
  // What a process holds is shed_memory()'s affair.
  const Bytes memory = entry.waiting ? memory_needed(world_, entry, offer) : Bytes{};
  if (world_.host.memory > Bytes{} && memory > world_.host.memory) {
    return Reason{Cause::kHostMemory, "", memory, world_.host.memory};
  }
  if (offer.card == nullptr) {
    return cards_are_faster(*entry.queue, offer) ? std::optional{Reason{Cause::kCardsAreFaster}}
                                                 : std::nullopt;
  }
  if (auto found = lack_of_video_memory_alone(world_, entry, offer)) return found;
  const FullCards& full = entry.full_cards;
  if (entry.waiting && world_.now() < full.until && std::ranges::count(full.cards, offer.place()) > 0)
    return Reason{Cause::kVideoMemory, "", full.need, full.free};
  if (auto guest = unwelcome(world_, entry, offer, leaving)) return guest;
  if (auto slow = too_slow(world_, entry, offer)) return slow;
  if (auto turn = others_turn(world_, entry, offer)) return turn;
  return world_.bookings.any_released() ? cpu_backlog(world_, offer) : std::nullopt;
}

std::optional<Reason> Room::lack(const Entry& entry, const Offer& offer) const {
  if (offer.card != nullptr) {
    if (auto found = lack_of_card(entry, offer)) return found;
  }
  if (offer.card == nullptr || offer.card->is_cpu()) {
    if (auto found = lack_of_cpus(entry, offer)) return found;
  }
  return lack_of_host_memory(entry, offer);
}

std::optional<Reason> Room::obstacle(const Entry& entry, const Offer& offer) const {
  if (auto found = barrier(entry, offer)) return found;
  return lack(entry, offer);
}

std::optional<Reason> Room::lack_of_process(const Card* card, const Leaving& leaving) const {
  if (!world_.process_limit) return std::nullopt;
  const auto stays = [&](const auto& one) { return !is_leaving(leaving, one.second); };
  auto taken = std::ranges::count_if(world_.bookings.processes(), stays);
  if (card == nullptr) {
    taken += std::ranges::count_if(world_.bookings.cards(), [&](const Card& one) {
      return one.residents.empty() && reserved_.holder(&one) != nullptr;
    });
  }
  const int most = world_.process_limit->most;
  if (taken < most) return std::nullopt;
  return Reason{.cause = Cause::kShortage,
                .subject = world_.process_limit->lack,
                .have = most > 0 ? "only " + count_of(static_cast<std::size_t>(most), "task") : "no task"};
}

std::optional<Reason> Room::lack_of_overlap(const Offer& offer) const {
  const Card& card = *offer.card;
  if (card.residents.empty()) return std::nullopt;
  const std::string& first = card.residents.front()->entry->task.name;
  if (card.device.compute_mode == coproc::ComputeMode::kExclusiveProcess)
    return Reason{Cause::kExclusive, first};
  // The more tasks share a card, the more end in the time that one takes to exit.
  const double more_for_sharing = offer.share() > 0 ? 3 * (1 / offer.share() - 1) : 0;
  if (std::ranges::count(card.residents, false, &Process::computes) >=
      kMostIdleResidents + std::lround(more_for_sharing)) {
    return not_exited(card).value_or(Reason{Cause::kCardBusy, first});
  }
  Bytes free = video_memory_for_tasks(world_, card);
  Bytes lingering;
  for (const Process* resident : card.residents) {
    const Bytes held = footprint(world_, resident->version, resident->usage, card);
    free -= held;
    if (resident->released_at) lingering += held;
  }
  const Bytes need = footprint(world_, offer.version->facts.id, offer.fit.usage, card);
  if (need <= free) return std::nullopt;
  const bool all_linger =
      std::ranges::all_of(card.residents, [](const Process* one) { return one->released_at.has_value(); });
  if (all_linger || need <= free + lingering) return not_exited(card);
  return short_of_video_memory(world_, card, need, free);
}

std::optional<Reason> Room::lack_of_host_memory(const Entry& entry, const Offer& offer) const {
  const Bytes need = memory_needed(world_, entry, offer);
  if (world_.host.memory == Bytes{} || need == Bytes{}) return std::nullopt;
  const Bytes free = world_.host.memory - reserved_.memory_kept_from(offer.side()) - world_.bookings.memory();
  if (need <= free || may_be_tried(world_, entry, offer)) return std::nullopt;
  return Reason{Cause::kHostMemory, "", need, std::max(free, Bytes{})};
}

std::optional<Reason> Room::lack_of_measured_memory(const Offer& offer) const {
  if (!offer.tuned || offer.share() >= 1) return std::nullopt;
  auto [most, lack] = most_resident(world_, offer);
  return std::ssize(offer.card->residents) >= most ? std::optional{std::move(lack)} : std::nullopt;
}

std::optional<Reason> Room::limit_reached(const Offer& offer, const Limit& limit,
                                          const Leaving& leaving) const {
  int running = offer.card != nullptr && reserved_.keeps_place_under(limit) ? 1 : 0;
  for (const auto& [id, process] : world_.bookings.processes()) {
    if (process.computes && !is_leaving(leaving, process) && std::ranges::count(process.limits, &limit) > 0 &&
        (!limit.on_each || process.is_on(offer.place()))) {
      ++running;
    }
  }
  if (running < limit.most) return std::nullopt;
  const AppVersion& version = offer.version->facts;
  std::string who = "work of any kind";
  if (!limit.work.project.empty()) who = "project " + world_.catalog.project(version.project).facts.name;
  if (!limit.work.app.empty()) who = "app " + version.app_name;
  return Reason{.cause = limit.on_each ? Cause::kCardLimit : Cause::kLimit,
                .subject = who,
                .need = static_cast<double>(limit.most),
                .where = limit.where};
}

std::optional<Reason> Room::lack_of_cpus(const Entry& entry, const Offer& offer) const {
  const double need = counted_cpus(offer.fit.usage.cpus);
  if (need == 0) return std::nullopt;
  if (const Entry* rival = reserved_.rival(nullptr, entry)) return Reason{Cause::kHeld, rival->task.name};
  if (has_cpus_free(world_, need, tier_of(world_, entry, offer.side()) == Tier::kUrgent))
    return not_exited_on_cpus(world_);
  return Reason{Cause::kCpus, "", need,
                std::max(cpus_for_cpu_work(world_) - world_.bookings.cpus_in_cpu_work(), 0.0)};
}

std::optional<Reason> Room::lack_of_card(const Entry& entry, const Offer& offer) const {
  const Card& card = *offer.card;
  if (!has_share_free(card, offer.tenancy())) {
    return Reason{Cause::kCardBusy,
                  (*std::ranges::find_if(card.residents, &Process::computes))->entry->task.name};
  }
  if (const Entry* rival = reserved_.rival(&card, entry)) return Reason{Cause::kHeld, rival->task.name};
  for (const Process* resident : card.residents) {
    if (resident->phase == Phase::kStandby) return Reason{Cause::kHeld, resident->entry->task.name};
    if (waits_for_room(world_, *resident) && !has_share_free(card, resident->tenancy()))
      return Reason{Cause::kHeld, resident->entry->task.name};
  }
  // This is the stricter test, so it comes first and can name the processes that are in the way.
  const bool exclusive = card.device.compute_mode == coproc::ComputeMode::kExclusiveProcess;
  if (exclusive || !std::ranges::all_of(card.residents, &Process::computes)) {
    if (auto found = lack_of_overlap(offer)) return found;
  }
  if (auto found = lack_of_measured_memory(offer)) return found;
  return lack_of_video_memory_beside(world_, offer);
}

double share_in_use(const Card& card, const Leaving& leaving) {
  double share = 0;
  for (const Process* resident : card.residents) {
    if (resident->computes && !is_leaving(leaving, *resident)) share += resident->share();
  }
  return share;
}

bool has_share_free(const Card& card, const Tenancy& tenancy, const Leaving& leaving) {
  const auto in_the_way = [&](const Process* resident) {
    return resident->computes && !conflict_free(resident->tenancy(), tenancy) &&
           !is_leaving(leaving, *resident);
  };
  return share_in_use(card, leaving) + tenancy.share <= 1 + kSlack &&
         std::ranges::none_of(card.residents, in_the_way);
}

bool waits_for_room(const World& world, const Process& process) {
  return process.phase == Phase::kSuspended && process.reshared && !process.use.halted &&
         !process.entry->suspended() && pause_for(world, process) == nullptr;
}

bool claims_whole_card(const World& world, const Process& process) {
  return process.entry->alone && waits_for_room(world, process);
}

bool waits_for_cpus(const Process& process) {
  return process.phase == Phase::kSuspended && process.cards.empty() && !process.use.halted &&
         !process.entry->suspended();
}

double cpus_left_by_cards(const World& world) {
  return std::max(world.host.cpus - std::round(world.bookings.cpus_driving_cards() - kSlack), 0.0);
}

double cpus_for_cpu_work(const World& world) {
  double cpus = cpus_left_by_cards(world);
  if (!world.bookings.any_released()) return cpus;
  for (const auto& [id, process] : world.bookings.processes()) {
    if (process.phase == Phase::kReleased && !process.in_grace(world.now())) cpus -= process.cpus;
  }
  return std::max(cpus, 0.0);
}

bool has_cpus_free(const World& world, double need, bool urgent) {
  const double in_use = world.bookings.cpus_in_cpu_work();
  const double allowed = cpus_for_cpu_work(world);
  // A task that wants more than there ever are runs by itself.
  return in_use + need <= allowed + kSlack || (in_use == 0 && (allowed >= 1 || urgent));
}

}  // namespace stoker::sched::policy
