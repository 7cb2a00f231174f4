#include "sched/policy/work_fetch.h"

#include <fmt/format.h>

#include "sched/policy/pauses.h"
#include "sched/policy/request.h"

namespace stoker::sched::policy {
namespace {

constexpr std::size_t kMostTasks = 1000;
constexpr int kPortions = 8;

/// Without those that belong on another model of card.
std::size_t tasks_held(const World& world, ProjectId project, const Consumer& consumer) {
  std::size_t tasks = 0;
  for (const auto& [key, queue] : world.queues.all()) {
    const Version* version = key.version ? world.catalog.version(*key.version) : nullptr;
    if (key.project != project || (version != nullptr && version->on(consumer.card) == nullptr)) continue;
    const bool elsewhere =
        key.sent_for && !queue.on_cards.empty() && queue.at_home_on(consumer.card) == nullptr;
    if (!elsewhere) tasks += queue.members;
  }
  return tasks;
}

/// Whether its CPU tasks only sleep, as it has said or as all its versions show.
bool takes_no_cpu(const World& world, ProjectId project) {
  bool any = false;
  for (const auto& [id, version] : world.catalog.versions()) {
    const Offer* offer = version.facts.project == project ? version.on(nullptr) : nullptr;
    if (offer == nullptr || offer->refusal) continue;
    if (counted_cpus(offer->fit.usage.cpus) > 0) return false;
    any = true;
  }
  return any || world.fetch_history.source(project)->takes_no_cpu;
}

/// Whether the server rates this card like a far faster one, and no task has shown how long it really takes.
bool is_overrated(const World& world, const Offer& offer) {
  const AppVersion& version = offer.version->facts;
  return world.statistics.of(version.id).paces.empty() &&
         std::ranges::any_of(version.sent_for, [&](const SentFor& other) {
           return other.flops > 0 && other.peak_flops / offer.peak > 2 * other.flops / offer.told_flops &&
                  other.peak_flops > offer.peak;
         });
}

class RequestPlanner {
 public:
  RequestPlanner(const World& world, Demand demand)
      : world_(world), history_(world.fetch_history), demand_(std::move(demand)) {}

  FetchDecision plan() && {
    for (const Consumer& consumer : demand_.consumers) {
      const std::size_t first = claims_.size();
      for (const auto& [id, project] : world_.catalog.projects()) {
        if (history_.source(id) != nullptr) claims_.push_back(claim_for(project, consumer));
      }
      divide(consumer, std::span{claims_}.subspan(first));
      look_again_in(std::max(consumer.queued - demand_.low[consumer.side], Seconds{60}));
    }
    for (const auto& [id, project] : world_.catalog.projects()) {
      if (history_.source(id) == nullptr) continue;
      WorkRequest& request = decision_.plan.requests.emplace_back(WorkRequest{id});
      request.makes_room = history_.source(id)->makes_room;
      for (const Resource resource : kResources) request.resources[resource] = sum_up(project, resource);
    }
    return std::move(decision_);
  }

 private:
  void look_again_in(Seconds span) {
    std::optional<Seconds>& soonest = decision_.plan.look_again_in;
    soonest = std::min(soonest.value_or(span), span);
  }

  /// What keeps the project from being asked for this, however much is lacking.
  std::optional<Reason> barred(const KnownProject& project, const Consumer& consumer) {
    const FetchSource& source = *history_.source(project.facts.id);
    if (consumer.card != nullptr) {
      if (auto rule = forbidden(world_.rules, project.facts, AppVersion{}, consumer.card->device))
        return rule;
      if (auto aside = world_.breaker.set_aside(*consumer.card)) return aside;
    }
    if (const Pause* pause = lasting_pause_on(world_, consumer.card))
      return Reason{Cause::kBarred, pause->why};
    if (consumer.shortage) return Reason{Cause::kBarred, to_string(*consumer.shortage)};
    if (project.facts.suspended) return Reason{Cause::kBarred, "it is suspended"};
    if (source.refused[consumer.resource]) return Reason{Cause::kRefused};
    if (!source.barred_because.empty()) return Reason{Cause::kBarred, source.barred_because};
    if (source.upload_due && *source.upload_due < world_.clock.date()) return Reason{Cause::kUploadsLate};
    if (const auto until = history_.backed_off_until(project.facts.id, consumer.id);
        until && !source.invited) {
      look_again_in(*until - world_.now());
      return Reason{.cause = Cause::kBackedOff, .until = world_.clock.date_of(*until)};
    }
    if (tasks_held(world_, project.facts.id, consumer) >= kMostTasks) {
      return Reason{Cause::kBarred, fmt::format("it has {} tasks here already", kMostTasks)};
    }
    return std::nullopt;
  }

  /// For a claim without an idle instance.
  [[nodiscard]] std::optional<Reason> not_needed(const KnownProject& project,
                                                 const Consumer& consumer) const {
    const FetchSource& source = *history_.source(project.facts.id);
    if (project.share[consumer.side] <= 0)
      return Reason{.cause = Cause::kBackup, .where = project.share_rule};
    if (source.share_unknown) return Reason{Cause::kBarred, "it has yet to tell its resource share"};
    if (!consumer.low && !(source.contacting && consumer.queued < 0.9 * demand_.full[consumer.side])) {
      return Reason{Cause::kBufferFull, "", demand_.low[consumer.side], consumer.queued};
    }
    if (world_.deadlines.forecast().late.contains(project.facts.id)) {
      return Reason{Cause::kBarred, "the tasks that it has here are at risk of being late"};
    }
    return std::nullopt;
  }

  /// How much more of the consumer's time an offer could use, and the limit that stands in its way.
  std::pair<Seconds, const Limit*> room_under_limits(const Offer& offer, const Consumer& consumer) {
    const Seconds full = demand_.full[consumer.side];
    std::pair<Seconds, const Limit*> tightest{full, nullptr};
    const double share = offer.card != nullptr ? offer.share() : offer.fit.usage.cpus / consumer.instances;
    for (const Limit* limit : offer.limits) {
      const auto key = limit_key(*limit, consumer.id);
      const bool low = demand_.near[consumer.side].limited[key] < demand_.low[consumer.side] * (1 - kSlack);
      const Seconds unfilled = full - demand_.far[consumer.side].limited[key] - promised_[key];
      const Seconds room = low ? std::max(unfilled, Seconds{}) * limit->most * share : Seconds{};
      if (room < tightest.first) tightest = {room, limit};
    }
    return tightest;
  }

  /// Weighs the versions that the project has sent. The server picks among them, and cannot be told which.
  void weigh_versions(Claim& claim) {
    const Consumer& consumer = *claim.consumer;
    const ProjectId project = claim.project->facts.id;
    Seconds best{};
    bool may_have_other_apps = false;
    std::optional<Reason> blocked;
    claim.unknown = true;
    for (const auto& [id, version] : world_.catalog.versions()) {
      const Offer* offer = version.on(consumer.card);
      if (version.facts.project != project || offer == nullptr || offer->foreign) continue;
      if (offer->refusal && offer->refusal->cause == Cause::kRequirement) continue;
      claim.unknown = false;
      const int trips = world_.breaker.trips(*offer);
      if (auto refusal = offer->refusal ? offer->refusal : world_.breaker.set_aside(*offer)) {
        may_have_other_apps = may_have_other_apps || refusal->cause == Cause::kExcluded || trips > 1;
        blocked = std::move(refusal);
      } else if (trips > 0) {
        may_have_other_apps = true;
        blocked =
            Reason{Cause::kBarred, world_.catalog.label(id) + " has failed, and gets one task at a time"};
      } else if (is_overrated(world_, *offer)) {
        may_have_other_apps = true;
        blocked = Reason{Cause::kBarred, "no task of " + world_.catalog.label(id) + " has been timed yet"};
      } else {
        const auto [room, limit] = room_under_limits(*offer, consumer);
        best = std::max(best, room);
        if (limit != nullptr && room == Seconds{})
          blocked = Reason{Cause::kEnoughQueued, world_.catalog.label(id), {}, {}, limit->where};
      }
    }
    claim.most = claim.unknown ? Seconds{1} : best;
    if (!blocked) return;
    claim.reason = *blocked;
    // It may send more of what cannot run, so it is tried with one task at a time, and only so far.
    const bool swamped = tasks_held(world_, project, consumer) > 2 * demand_.consumers.size() + 2 &&
                         demand_.far[consumer.side].reach[project] >= 2 * demand_.full[consumer.side];
    if (!swamped && best > Seconds{}) return;
    claim.one_task = claim.idle > 0 && may_have_other_apps && !swamped;
    claim.most = Seconds{claim.one_task ? 1 : 0};
  }

  /// The work that would go ahead of the project's new tasks, if all went by deadline.
  Seconds queued_before(Seconds deadline_span, const Consumer& consumer) {
    Seconds queued{};
    for (const auto& [id, other] : world_.catalog.projects()) {
      if (const auto span = history_.deadline_span(id); span && *span <= 1.5 * deadline_span) {
        queued += demand_.far[consumer.side].held[{id, consumer.id}];
      }
    }
    return queued;
  }

  /// How much new work could be done in time, without making late the tasks that it would go ahead of.
  Seconds room_before(Seconds deadline_span, const Consumer& consumer) {
    const Seconds before = queued_before(deadline_span, consumer);
    const Seconds in_time = deadline_span / 2 - before;
    if (consumer.card == nullptr || before >= consumer.queued * (1 - kSlack)) return in_time;
    // The forecast does not know what a shared card loses each time that it empties for another app.
    const auto shares = [](const Process* one) { return one->tuned && one->share() < 1; };
    const double part = std::ranges::any_of(consumer.card->residents, shares) ? 0.5 : 1;
    return std::min(in_time, part * world_.deadlines.forecast().slack);
  }

  Claim claim_for(const KnownProject& project, const Consumer& consumer) {
    Claim claim{&project, &consumer};
    if (consumer.idle > 0 && !has_task_held_up(world_, project.facts.id, consumer))
      claim.idle = consumer.idle;
    auto reason = barred(project, consumer);
    if (!reason && claim.idle == 0) reason = not_needed(project, consumer);
    // No number of such tasks would fill the buffer.
    const bool sleeps = consumer.card == nullptr && takes_no_cpu(world_, project.facts.id);
    if (!reason && sleeps && claim.idle == 0)
      reason = {Cause::kBarred, "its tasks take no CPU, and it has one"};
    if (reason) {
      claim.reason = std::move(*reason);
      return claim;
    }
    weigh_versions(claim);
    claim.unknown = claim.unknown || history_.source(project.facts.id)->share_unknown;
    if (const auto span = history_.deadline_span(project.facts.id); span && claim.most > Seconds{}) {
      claim.most = std::clamp(room_before(*span, consumer), Seconds{claim.idle > 0 ? 1 : 0},
                              std::max(claim.most, Seconds{1}));
      if (claim.most == Seconds{}) claim.reason = {Cause::kBarred, "more could not be done by its deadlines"};
    }
    claim.one_task = claim.one_task || sleeps || project.share[consumer.side] <= 0;
    return claim;
  }

  /// Its standing once all that it has queued, and has been granted, is done.
  double prospects(const Claim& claim) {
    double more = granted_[claim.project->facts.id];
    for (const Consumer& consumer : demand_.consumers) {
      if (consumer.side != claim.consumer->side) continue;
      more += consumer.rate * demand_.far[consumer.side].held[{claim.project->facts.id, consumer.id}].count();
    }
    return world_.shares.standing(*claim.project, claim.consumer->side, more);
  }

  Claim* most_deserving(std::span<Claim> claims) {
    Claim* best = nullptr;
    const auto key = [&](const Claim& claim) {
      return std::tuple{claim.project->share[claim.consumer->side] <= 0, claim.one_task, prospects(claim)};
    };
    for (Claim& claim : claims) {
      if (claim.granted < claim.most && (best == nullptr || key(claim) < key(*best))) best = &claim;
    }
    return best;
  }

  void divide(const Consumer& consumer, std::span<Claim> claims) {
    const Seconds lacking = std::max({demand_.full[consumer.side] - consumer.queued,
                                      demand_.low[consumer.side] - consumer.queued_soon, Seconds{1}});
    const Claim* winner = nullptr;
    for (int portion = 0; portion < kPortions; ++portion) {
      Claim* claim = most_deserving(claims);
      if (claim == nullptr || (claim->one_task && winner != nullptr)) break;
      if (winner == nullptr) winner = claim;
      const Seconds grant = claim->one_task ? Seconds{1} / consumer.instances
                                            : std::min(lacking / kPortions, claim->most - claim->granted);
      claim->granted += grant;
      granted_[claim->project->facts.id] += consumer.rate * grant.count();
      if (lacking == Seconds{1}) claim->granted = lacking;
      if (claim->one_task || lacking == Seconds{1}) break;
    }
    if (winner != nullptr && !winner->one_task) decision_.refilling.insert(consumer.id);
    for (Claim& claim : claims) {
      if (claim.granted > Seconds{}) {
        promise_limits(claim);
        const std::string name = consumer.card != nullptr ? coproc::label(consumer.card->device) : "a CPU";
        claim.reason = {claim.idle > 0 ? Cause::kInstanceIdle : Cause::kBufferLow, name,
                        demand_.full[consumer.side], consumer.queued};
      } else if (claim.most > Seconds{} && winner != nullptr) {
        claim.reason = {Cause::kOthersFirst, winner->project->facts.name};
      }
    }
  }

  /// A limit over the host must not be filled once for each card.
  void promise_limits(const Claim& claim) {
    std::map<const Limit*, double> shares;
    for (const auto& [id, version] : world_.catalog.versions()) {
      const Offer* offer = version.on(claim.consumer->card);
      if (version.facts.project != claim.project->facts.id || offer == nullptr) continue;
      for (const Limit* limit : offer->limits) shares[limit] = offer->card != nullptr ? offer->share() : 1;
    }
    for (const auto& [limit, share] : shares) {
      promised_[limit_key(*limit, claim.consumer->id)] += claim.granted / (limit->most * share);
    }
  }

  ResourceRequest sum_up(const KnownProject& project, Resource resource) {
    const Consumer cpus;
    if (resource == Resource::kCpu && takes_no_cpu(world_, project.facts.id) &&
        tasks_held(world_, project.facts.id, cpus) == 0) {
      const auto reason = barred(project, cpus);
      return {.req_secs = Seconds{reason ? 0 : 1}, .reason = reason.value_or(Reason{Cause::kNoCpuNeeded})};
    }
    std::vector<const Claim*> claims;
    for (const Claim& claim : claims_) {
      if (claim.project == &project && claim.consumer->resource == resource) claims.push_back(&claim);
    }
    if (claims.empty()) {
      return {.reason = resource == Resource::kCpu ? Reason{Cause::kBarred, "GPU tasks need all the CPUs"}
                                                   : Reason{Cause::kNoDevice}};
    }
    const Claim& lead = leading_claim(world_, claims);
    ResourceRequest request = make_request(world_, claims, lead);
    // While no task goes by deadline, new work with a near one would go first.
    if (world_.deadlines.forecast().urgent_until[lead.consumer->side]) {
      const auto span = history_.deadline_span(project.facts.id);
      request.estimated_delay = span ? queued_before(*span, *lead.consumer) : lead.consumer->queued;
    }
    return request;
  }

  const World& world_;
  const FetchHistory& history_;
  Demand demand_;
  std::vector<Claim> claims_;
  std::map<ProjectId, double> granted_;
  std::map<std::pair<const Limit*, DeviceId>, Seconds> promised_;
  FetchDecision decision_;
};

}  // namespace

FetchDecision plan_requests(const World& world, const Reservations& reserved) {
  return RequestPlanner{world, find_demand(world, reserved)}.plan();
}

}  // namespace stoker::sched::policy
