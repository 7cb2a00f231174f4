#include "sched/policy/answers.h"

#include "sched/policy/guests.h"

namespace stoker::sched::policy {
namespace {

/// Until then the fault may be the host's, and soon mended. This is over an hour.
constexpr int kTripsWithoutHope = 4;
/// The server picks the app, and may pick the broken one a few times running.
constexpr int kMostUselessReplies = 4;

/// Why the version's tasks should go back, if they should.
std::optional<Reason> past_waiting_for(const World& world, const Version& version) {
  std::optional<Reason> reason;
  for (const Offer& offer : version.offers) {
    if (offer.refusal) continue;
    auto aside = world.breaker.set_aside(offer);
    const int trips = world.breaker.trips(offer);
    if (!aside || trips == 0) return std::nullopt;
    const bool hopeless = trips >= kTripsWithoutHope || world.breaker.has_sound_sibling(offer, trips == 1);
    if (hopeless && !offer.foreign) reason = std::move(aside);
  }
  return reason;
}

/// Tasks that would leave this place as idle as before are as good as none.
bool keeps_busy(const World& world, const Queue& queue, const Card* card) {
  const Offer* offer = queue.on(card);
  if (offer == nullptr) return false;
  if (card == nullptr) return counted_cpus(offer->fit.usage.cpus) > 0;
  if (queue.ready.empty()) return true;
  const auto reason = Room{world, {}}.barrier(*queue.ready.rbegin()->entry, *offer);
  return !reason || reason->cause != Cause::kTooSlow;
}

std::vector<DeviceId> places_asked_for(const World& world, Resource resource, const Card* described) {
  if (resource == Resource::kCpu) return {kCpuId};
  std::vector<DeviceId> places;
  for (const Card& card : world.bookings.cards()) {
    if (described != nullptr && same_model(card.device, described->device)) places.push_back(card.id());
  }
  return places;
}

}  // namespace

void record_answer(World& world, const WorkRequest& asked, const PerResource<int>& received) {
  FetchHistory& history = world.fetch_history;
  const std::set<VersionId> sent = history.note_reply(asked.project);
  for (const Resource resource : kResources) {
    const ResourceRequest& request = asked.resources[resource];
    const Card* described = request.describe ? world.bookings.card(*request.describe) : nullptr;
    const std::vector<DeviceId> places = places_asked_for(world, resource, described);
    if (places.empty()) continue;
    const auto feeds = [&](const auto& one) {
      const QueueKey& key = one.first;
      return key.project == asked.project && (sent.empty() || !key.version || sent.contains(*key.version)) &&
             keeps_busy(world, one.second, described);
    };
    const auto goes_back = [&](VersionId id) {
      const Version* version = world.catalog.version(id);
      return version != nullptr && past_waiting_for(world, *version);
    };
    if (received[resource] > 0) {
      if (request.reason.cause == Cause::kNoCpuNeeded || std::ranges::any_of(world.queues.all(), feeds)) {
        history.note_work(asked.project, places);
        continue;
      }
      if (std::ranges::any_of(sent, goes_back) &&
          history.note_useless_work(asked.project, places.front()) <= kMostUselessReplies) {
        continue;
      }
    }
    if (request.req_secs > Seconds{}) history.note_no_work(asked.project, places, asked.makes_room);
  }
}

std::vector<GiveBack> versions_to_give_back(const World& world) {
  std::vector<GiveBack> versions;
  for (const auto& [id, version] : world.catalog.versions()) {
    if (world.fetch_history.source(version.facts.project) == nullptr) continue;
    if (auto reason = past_waiting_for(world, version)) versions.push_back({id, std::move(*reason)});
  }
  return versions;
}

}  // namespace stoker::sched::policy
