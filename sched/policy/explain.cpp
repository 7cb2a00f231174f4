#include "sched/policy/explain.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/text.h"
#include "sched/policy/parked.h"
#include "sched/policy/pauses.h"
#include "sched/policy/rank.h"
#include "sched/policy/room.h"
#include "sched/policy/routes.h"
#include "sched/policy/tuning_books.h"
#include "sched/policy/work_fetch.h"

namespace stoker::sched::policy {
namespace {

constexpr std::size_t kMostTasksExplained = 20;
constexpr std::size_t kMostTasksNamed = 4;

std::string place_label(const Card* card) {
  return card != nullptr ? coproc::label(card->device) : "the CPUs";
}

std::string places_of(const World& world, const Process& process) {
  std::vector<std::string> names;
  for (const DeviceId id : process.cards) {
    names.push_back(world.bookings.card(id) != nullptr ? place_label(world.bookings.card(id))
                                                       : "a card that has gone");
  }
  return names.empty() ? place_label(nullptr) : join(names, " and ");
}

Reason state_of(const World& world, const Process& process) {
  switch (process.phase) {
    case Phase::kStandby: return {Cause::kStandby, places_of(world, process)};
    case Phase::kSuspended: return {Cause::kHalted, process.stop_reason};
    case Phase::kParking: return {Cause::kParking, process.stop_reason};
    case Phase::kParked: return state_of_parked(world, process);
    case Phase::kRestoring: return {Cause::kRestoring, places_of(world, process)};
    case Phase::kStopping: return {Cause::kStopping, process.stop_reason};
    case Phase::kReleasedSuspended:
      return {Cause::kHalted, process.stop_reason + "; it keeps its video memory"};
    case Phase::kFinished: return {Cause::kFinishing};
    case Phase::kReleased:
    case Phase::kRunning: break;
  }
  if (process.hung) return {Cause::kHung, "", {}, world.now() - process.active_at};
  if (process.released()) return {Cause::kReleased, places_of(world, process)};
  return world.card_checks.wrong_card(process.id())
      .value_or(Reason{Cause::kRunning, "on " + places_of(world, process)});
}

std::optional<Reason> held_back(const World& world, const Entry& entry) {
  if (entry.suspended()) return entry.suspension();
  if (entry.task.hold == Hold::kDownloading) return Reason{Cause::kDownloading};
  if (!entry.not_before) return std::nullopt;
  return Reason{.cause = Cause::kPostponed,
                .subject = entry.retry_reason.empty() ? "it gave no reason" : entry.retry_reason,
                .until = world.clock.date_of(*entry.not_before)};
}

/// Nothing if the app has no version for this kind of processor.
std::optional<Reason> reason_on(const World& world, const Room& room, const Entry& entry, const Card* card) {
  const Offer* offer = entry.queue->on(card);
  if (offer == nullptr) return why_no_route(world, *entry.queue, card);
  if (auto reason = room.obstacle(entry, *offer)) return reason;
  if (card != nullptr && world.video_memory.measuring(*card)) return Reason{Cause::kMeasuring};
  if (offer->cards() > 1) return Reason{Cause::kTeamBusy, "", static_cast<double>(offer->cards())};
  return Reason{Cause::kReady};
}

Reason share_of(const World& world, const KnownProject& project, Side side) {
  if (project.share[side] <= 0) return {.cause = Cause::kBackup, .where = project.share_rule};
  double shares = 0;
  double used = 0;
  for (const auto& [id, other] : world.catalog.projects()) {
    const bool takes_part = &other == &project || world.fetch_history.source(id) != nullptr ||
                            world.shares.used_by(other, side) > 0;
    shares += takes_part ? other.share[side] : 0;
    used += world.shares.used_by(other, side);
  }
  return {Cause::kShare, "", std::round(100 * project.share[side] / shares),
          used > 0 ? std::round(100 * world.shares.used_by(project, side) / used) : 0.0, project.share_rule};
}

void add_queue_place(const World& world, const Entry& entry, std::vector<Detail>& details) {
  const Queue& queue = *entry.queue;
  if (queue.on_cards.empty() && queue.on_cpus == nullptr) return;
  const Side side = queue.on_cards.empty() ? kCpuSide : kGpuSide;
  const auto ahead = std::distance(queue.ready.begin(), queue.ready.find({entry.deadline(), entry.order}));
  if (ahead > 0) {
    const std::string tasks = count_of(static_cast<std::size_t>(ahead), "task");
    details.push_back({"queue", {Cause::kBehind, tasks + " of the same app " + (ahead == 1 ? "is" : "are")}});
  }
  const Queue* first = &queue;
  for (const Queue* other : waiting_queues(world, side)) {
    const auto shared = [&](const Offer* offer) { return other->on(offer->card) != nullptr; };
    if ((side == kCpuSide || std::ranges::any_of(queue.on_cards, shared)) &&
        rank_of(world, other->head(), side) < rank_of(world, first->head(), side)) {
      first = other;
    }
  }
  const Entry& next = first->head();
  if (&next != &entry && tier_of(world, next, side) == Tier::kUrgent) {
    details.push_back({"queue", {Cause::kDeadlineAtRisk, next.task.name, {}, {}, {}, next.task.deadline}});
  } else if (first->project != queue.project) {
    details.push_back({"project " + queue.project->facts.name, share_of(world, *queue.project, side)});
  }
}

Reason nowhere_to_run(const World& world, const Task& task) {
  for (const auto& [id, version] : world.catalog.versions()) {
    if (task.version ? id == *task.version : version.facts.app == task.app) {
      return {Cause::kNoCard, device_wanted(version.facts.plan_class)};
    }
  }
  return {Cause::kNoVersion};
}

Explanation explain_task(const World& world, const Room& room, const Entry& entry) {
  Explanation told{"task " + entry.task.name, {Cause::kWaiting}};
  if (const Process* process = world.bookings.find(entry.task.id)) {
    told.summary = state_of(world, *process);
    if (auto sharing = why_shared_so(world, *process))
      told.details.push_back({"tuning", std::move(*sharing)});
    return told;
  }
  if (auto reason = held_back(world, entry)) {
    told.summary = std::move(*reason);
    return told;
  }
  for (const Card& card : world.bookings.cards()) {
    if (card.is_cpu() && entry.queue->on(&card) == nullptr) continue;
    if (auto reason = reason_on(world, room, entry, &card))
      told.details.push_back({place_label(&card), *reason});
  }
  if (auto reason = reason_on(world, room, entry, nullptr))
    told.details.push_back({place_label(nullptr), *reason});
  if (told.details.empty()) told.summary = nowhere_to_run(world, entry.task);
  add_queue_place(world, entry, told.details);
  return told;
}

std::string queue_label(const Queue& queue) {
  const std::string& name = queue.head().task.name;
  return queue.ready.size() == 1 ? name : fmt::format("{} and {} more like it", name, queue.ready.size() - 1);
}

std::optional<Reason> out_of_use(const World& world, const Card& card) {
  if (!card.device.usable()) return Reason{Cause::kUnusable, card.device.unusable_because};
  if (auto off = switched_off(world.rules, card.device)) return off;
  if (auto pause = paused(world, &card)) return pause;
  return world.breaker.set_aside(card);
}

Explanation explain_card(const World& world, const Room& room, const Card& card, const FetchPlan& fetch) {
  Explanation told{place_label(&card), {Cause::kNoTasks}};
  std::vector<std::string> running;
  for (const Process* resident : card.residents) {
    const Reason state = state_of(world, *resident);
    if (resident->computes) running.push_back(resident->entry->task.name);
    if (state.cause != Cause::kRunning) told.details.push_back({resident->entry->task.name, state});
  }
  for (const auto& [id, process] : world.bookings.processes()) {
    if (process.phase == Phase::kParked && process.is_on(card.id()))
      told.details.push_back({process.entry->task.name, state_of(world, process)});
  }
  if (!running.empty()) {
    const std::size_t named = running.size() > kMostTasksNamed + 1 ? kMostTasksNamed : running.size();
    told.summary = {Cause::kRunning, join(std::span{running}.first(named), ", ")};
    if (named < running.size()) told.summary.subject += fmt::format(" and {} more", running.size() - named);
    if (auto sharing = why_shared_so(world, **std::ranges::find_if(card.residents, &Process::computes)))
      told.details.push_back({"tuning", std::move(*sharing)});
  }
  if (auto reason = out_of_use(world, card); reason && running.empty()) {
    told.summary = std::move(*reason);
    return told;
  }
  if (auto pause = paused(world, &card)) told.details.push_back({"next", std::move(*pause)});
  if (share_in_use(card) >= 1 - kSlack) return told;
  for (const auto& [key, queue] : world.queues.all()) {
    if (queue.postponed > 0 && queue.on(&card) != nullptr && running.empty()) told.summary = {Cause::kIdle};
    if (queue.ready.empty()) continue;
    const auto held = held_back(world, queue.head());
    const auto reason = held ? held : reason_on(world, room, queue.head(), &card);
    if (!reason) continue;
    told.details.push_back({queue_label(queue), *reason});
    if (running.empty()) told.summary = {Cause::kIdle};
  }
  if (auto shortage = room.lack_of_process(&card); shortage && running.empty()) told.summary = *shortage;
  const auto resource = resource_of(card.device);
  for (const WorkRequest& request : fetch.requests) {
    if (!resource) break;
    const Project& project = world.catalog.project(request.project).facts;
    told.details.push_back({"project " + project.name, request.resources[*resource].reason_for(card.id())});
  }
  return told;
}

Explanation explain_project(const World& world, const Room& room, const KnownProject& project,
                            const FetchPlan& fetch) {
  std::size_t tasks = 0;
  for (const auto& [key, queue] : world.queues.all())
    tasks += key.project == project.facts.id ? queue.members : 0;
  const auto running = std::ranges::count_if(world.bookings.processes(), [&](const auto& one) {
    return one.second.works() && one.second.entry->task.project == project.facts.id;
  });
  Explanation told{"project " + project.facts.name,
                   {Cause::kTaskCount, count_of(tasks, "task"), {}, static_cast<double>(running)}};
  if (project.facts.suspended) told.summary = {Cause::kProjectSuspended, project.facts.name};
  if (sides_are_separate(world.rules)) {
    told.details.push_back({"CPU share", share_of(world, project, kCpuSide)});
    told.details.push_back({"GPU share", share_of(world, project, kGpuSide)});
  } else if (world.catalog.projects().size() > 1) {
    told.details.push_back({"share", share_of(world, project, kGpuSide)});
  }
  for (const auto& [key, queue] : world.queues.all()) {
    if (key.project != project.facts.id || queue.ready.empty()) continue;
    for (const Card& card : world.bookings.cards()) {
      if (card.is_cpu() && queue.on(&card) == nullptr) continue;
      const auto reason = reason_on(world, room, queue.head(), &card);
      if (reason)
        told.details.push_back({fmt::format("{}, on {}", queue_label(queue), place_label(&card)), *reason});
    }
    const auto reason = reason_on(world, room, queue.head(), nullptr);
    if (reason) told.details.push_back({queue_label(queue) + ", on the CPUs", *reason});
  }
  const auto request = std::ranges::find(fetch.requests, project.facts.id, &WorkRequest::project);
  for (const Resource resource : kResources) {
    if (request == fetch.requests.end()) break;
    const Reason& reason = request->resources[resource].reason;
    if (reason.cause != Cause::kNoDevice)
      told.details.push_back({fmt::format("{} work", name_of(resource)), reason});
  }
  return told;
}

bool names_task(std::string_view name, const Entry& entry) {
  const std::string_view own = entry.task.name;
  return own == name || (entry.project().facts.traits.numbers_tasks && own.substr(0, own.rfind('#')) == name);
}

bool names_card(std::string_view name, const coproc::Device& device) {
  const auto pci = coproc::parse_pci_address(name);
  return coproc::parse_device_id(name) == device.id || (pci && pci == device.pci) || name == device.uuid ||
         name == coproc::label(device) || matches(CardPattern{.model = std::string{name}}, device);
}

}  // namespace

std::vector<Explanation> explain(const World& world, const Reservations& reserved, std::string_view name) {
  const Room room{world, reserved};
  std::vector<Explanation> told;
  for (const auto& [id, entry] : world.queues.entries()) {
    if (name.empty() || told.size() >= kMostTasksExplained) break;
    if (names_task(name, entry)) told.push_back(explain_task(world, room, entry));
  }
  if (!told.empty()) return told;
  const FetchPlan fetch = plan_requests(world, reserved).plan;
  const bool has_gpu = !std::ranges::all_of(world.bookings.cards(), &Card::is_cpu);
  for (const Card& card : world.bookings.cards()) {
    if (name.empty() ? !(card.is_cpu() && has_gpu) : names_card(name, card.device)) {
      told.push_back(explain_card(world, room, card, fetch));
    }
  }
  for (const auto& [id, project] : world.catalog.projects()) {
    if (matches(name, project.facts)) told.push_back(explain_project(world, room, project, fetch));
  }
  return told;
}

}  // namespace stoker::sched::policy
