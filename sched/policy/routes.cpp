#include "sched/policy/routes.h"

#include "sched/policy/guests.h"
#include "sched/policy/pauses.h"
#include "sched/policy/tuning_books.h"

namespace stoker::sched::policy {
namespace {

Routes routes_of(const World& world, const Queue& queue) {
  const auto versions = versions_for(world.catalog, queue.key);
  const auto fastest = [&](const Card* card, bool heed_breaker) {
    const Offer* best = nullptr;
    for (const Version* version : versions) {
      const Offer* offer = version->on(card, queue.key.alone);
      if (offer == nullptr || offer->refusal || withdrawn(world, card)) continue;
      if (heed_breaker && world.breaker.set_aside(*offer)) continue;
      if (best == nullptr || offer->fit.flops > best->fit.flops) best = offer;
    }
    return best;
  };
  const auto on_cards = [&](bool heed_breaker) {
    std::vector<const Offer*> offers;
    for (const Card& card : world.bookings.cards()) {
      if (const Offer* offer = fastest(&card, heed_breaker)) offers.push_back(offer);
    }
    if (choose_team(offers).empty()) offers.clear();
    return offers;
  };
  Routes routes{on_cards(true), fastest(nullptr, true)};
  // Where a failure costs nothing, a task would sooner fail on its last card than wait for ever.
  if (routes.on_cards.empty() && !queue.project->facts.traits.limits_failures)
    routes.on_cards = on_cards(false);

  std::vector<const Offer*> own = routes.on_cards;
  std::erase_if(own,
                [&](const Offer* one) { return std::ranges::count(queue.key.own_cards, one->place()) == 0; });
  if (!choose_team(own).empty()) routes.on_cards = std::move(own);
  routes.as_guest = guest_offers(world, queue.key, routes.on_cards);
  return routes;
}

void follow_cpu_rules(World& world) {
  for (const auto& [id, process] : world.bookings.processes()) {
    const Offer* offer = process.cpu_work || process.released_at
                             ? nullptr
                             : world.catalog.offer(process.version, process.place());
    if (offer != nullptr && (offer->fit.usage.cpus_are_stated || process.usage.cpus_are_stated))
      world.bookings.restate_cpus(process, offer->fit.usage);
  }
}

}  // namespace

std::vector<const Version*> versions_for(const Catalog& catalog, const QueueKey& key) {
  if (key.version) {
    const Version* version = catalog.version(*key.version);
    return version != nullptr ? std::vector{version} : std::vector<const Version*>{};
  }
  std::vector<const Version*> versions;
  for (const auto& [id, version] : catalog.versions()) {
    if (version.facts.app == key.app && version.facts.project == key.project) versions.push_back(&version);
  }
  return versions;
}

void refresh_routes(World& world) {
  if (world.catalog.stale()) {
    world.catalog.refresh(world.host, world.rules, world.bookings.cards(),
                          [&](const Offer& offer) { return open_study(world, offer); });
    trim_studies(world);
    world.bookings.apply_limits(world.rules, world.catalog);
    follow_cpu_rules(world);
    world.queues.forget_routes();
  }
  world.queues.route([&](const Queue& queue) { return routes_of(world, queue); });
}

std::optional<Reason> why_no_route(const World& world, const Queue& queue, const Card* card) {
  std::optional<Reason> reason;
  for (const Version* version : versions_for(world.catalog, queue.key)) {
    const Offer* offer = version->on(card);
    if (offer == nullptr) continue;
    if (offer->refusal) {
      if (!reason) reason = offer->refusal;
    } else if (withdrawn(world, card)) {
      return paused(world, card);
    } else if (auto aside = world.breaker.set_aside(*offer)) {
      reason = std::move(aside);
    } else if (!queue.on_cards.empty()) {
      return Reason{Cause::kOwnCard, coproc::label(queue.on_cards.front()->card->device)};
    } else {
      return Reason{Cause::kTeamBusy, "", static_cast<double>(offer->cards())};
    }
  }
  return reason;
}

}  // namespace stoker::sched::policy
