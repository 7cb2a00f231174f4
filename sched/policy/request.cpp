#include "sched/policy/request.h"

#include "sched/policy/estimate.h"

namespace stoker::sched::policy {
namespace {

/// A server may correct its guess a thousandfold between two replies, and would then take a request that had
/// allowed for the old guess at its word. Asking for too little costs only another request.
constexpr double kMostAllowedFor = 1.5;

/// How many seconds the server counts for each that the version's tasks really keep this place busy.
double servers_seconds(const World& world, const Offer& offer) {
  const AppVersion& version = offer.version->facts;
  if (!version.flops) return offer.tuned ? offer.tuned->gain : 1;
  const bool on_card = offer.card != nullptr;
  const double stated = on_card ? std::min(version.plan_class.ngpus, 1.0) : version.plan_class.avg_ncpus;
  const double used = on_card ? offer.share() : offer.fit.usage.cpus;
  // Once it goes by the host's mean, what it last said of any card holds for all.
  const double theirs = (stated > 0 ? stated : used) / std::max(offer.told_flops, *version.flops);
  const double ours = used * pace(world, offer, true).value_or(0);
  const double most = kMostAllowedFor * std::max(offer.tuned ? offer.tuned->gain : 1, 1.0);
  return ours > 0 ? std::min(theirs / ours, most) : 1;
}

/// The server picks the version, so this goes by the one that it would send the most of. Those that it has
/// sent lately count before those that it once did.
double least_servers_seconds(const World& world, const Claim& claim) {
  std::set<VersionId> held;
  for (const auto& [key, queue] : world.queues.all()) {
    if (key.version && queue.at_home_on(claim.consumer->card) != nullptr) held.insert(*key.version);
  }
  std::optional<std::pair<bool, double>> least;
  for (const auto& [id, version] : world.catalog.versions()) {
    const Offer* offer =
        version.facts.project == claim.project->facts.id ? version.on(claim.consumer->card) : nullptr;
    if (offer == nullptr || offer->refusal || offer->foreign || world.breaker.set_aside(*offer)) continue;
    const std::pair own{!held.contains(id), servers_seconds(world, *offer)};
    least = std::min(least.value_or(own), own);
  }
  return least ? least->second : 1;
}

bool is_granted(const Claim& claim) { return claim.granted > Seconds{}; }

}  // namespace

const Claim& leading_claim(const World& world, std::span<const Claim* const> claims) {
  const ProjectId project = claims.front()->project->facts.id;
  const FetchHistory& history = world.fetch_history;
  const auto urgency = [&](const Claim* claim) {
    const Consumer& consumer = *claim->consumer;
    if (!is_granted(*claim)) {
      const Cause cause = claim->reason.cause;
      const bool usable = cause != Cause::kExcluded && cause != Cause::kNotAllowed;
      return std::tuple{false, cause != Cause::kSwitchedOff, usable, false, false, Seconds{}};
    }
    return std::tuple{true,
                      std::ranges::count(history.source(project)->unanswered, consumer.id) > 0,
                      !history.has_had_its_turn(project, consumer.id),
                      claim->unknown,
                      claim->idle > 0,
                      -consumer.queued};
  };
  return **std::ranges::max_element(claims, {}, urgency);
}

ResourceRequest make_request(const World& world, std::span<const Claim* const> claims, const Claim& lead) {
  ResourceRequest request{.reason = lead.reason};
  const Card* described = lead.consumer->card;
  if (described != nullptr) request.describe = described->id();
  Seconds sized{};
  for (const Claim* claim : claims) {
    const Consumer& consumer = *claim->consumer;
    const bool speaks = described == nullptr || same_model(consumer.card->device, described->device);
    const double instances = claim->one_task ? std::min(claim->idle, 1.0) : claim->idle;
    if (!is_granted(*claim)) {
      if (described != nullptr) request.sated.push_back({.card = consumer.id, .reason = claim->reason});
      continue;
    }
    if (described != nullptr) {
      request.cards.push_back({consumer.id, claim->granted * consumer.instances, instances,
                               speaks ? claim->reason : Reason{Cause::kAskedLater, described->device.name}});
    }
    if (!speaks) continue;
    request.req_instances += instances;
    if (!claim->one_task && !claim->unknown)
      sized += claim->granted * consumer.instances * least_servers_seconds(world, *claim);
  }
  // The server takes each task to last longer by as much as the host is off.
  if (is_granted(lead))
    request.req_secs = std::max(sized / world.fetch_history.availability(lead.consumer->side), Seconds{1});
  return request;
}

}  // namespace stoker::sched::policy
