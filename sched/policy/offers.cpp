#include "sched/policy/offers.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "sched/policy/breaker.h"
#include "sched/policy/pauses.h"

namespace stoker::sched::policy {
namespace {

bool is_everything(const WorkPattern& work) {
  return work.project.empty() && work.app.empty() && !work.plan_class;
}

std::string work_label(const Project& project, const AppVersion& version, bool by_app) {
  return by_app ? "app " + version.app_name : "project " + project.name;
}

void apply_usage(const UsageRule& rule, Offer& offer) {
  Usage& usage = offer.fit.usage;
  // "Two tasks at once on this card" is not meant to take a second card from an app that needs it.
  if (rule.gpus && offer.card != nullptr && !(rule.work.app.empty() && offer.cards() > 1)) {
    usage.gpus = *rule.gpus > 1 ? cards_needed(*rule.gpus) : *rule.gpus;
    offer.usage_rule = rule.where;
  }
  if (rule.cpus) usage.cpus = *rule.cpus;
  if (rule.cmdline) usage.cmdline = rule.cmdline;
}

void apply_rules(const World& world, const Project& project, Offer& offer) {
  const AppVersion& version = offer.version->facts;
  const auto here = [&](const std::optional<CardPattern>& cards) {
    return !cards || (offer.card != nullptr && matches(*cards, offer.card->device));
  };
  for (const UsageRule& rule : world.rules.usages) {
    if (here(rule.on) && matches(rule.work, project, version)) apply_usage(rule, offer);
  }
  for (const Limit& limit : world.rules.limits) {
    if (here(limit.on_each) && matches(limit.work, project, version)) offer.limits.push_back(&limit);
  }
}

double peak_of(const coproc::Device& device) {
  return device.peak_fp32_flops > 0 ? device.peak_fp32_flops : 1e11;
}

Offer make_offer(const World& world, const Version& version, Card* card,
                 std::span<const coproc::Device> devices) {
  const AppVersion& facts = version.facts;
  const Project& project = world.projects.at(facts.project).facts;
  Offer offer{&version, card};
  auto fit = card != nullptr ? fit_card(facts.plan_class, world.host, card->device, devices)
                             : fit_cpus(facts.plan_class, world.host);
  if (card != nullptr) offer.refusal = forbidden(world, project, facts, card->device);
  if (!fit && !offer.refusal) offer.refusal = fit.error();
  if (offer.refusal) return offer;
  offer.fit = std::move(*fit);
  const double stated_share = offer.share();
  apply_rules(world, project, offer);
  offer.peak = card != nullptr ? peak_of(card->device) : world.host.flops_per_cpu * offer.fit.usage.cpus;

  // The server's guess holds for the card that it was told of, shared as the class says.
  double slowdown = 1;
  if (card != nullptr && facts.flops) {
    double told = 0;
    for (const coproc::Device& other : devices) {
      if (other.vendor == card->device.vendor) told = std::max(told, peak_of(other));
    }
    slowdown = facts.told_peak_flops.value_or(told) / offer.peak;
  }
  const double crowding = card != nullptr ? stated_share / offer.share() : 1;
  const double flops = std::max(facts.flops.value_or(offer.fit.flops), 1.0);
  offer.first_pace = slowdown * crowding / flops;
  offer.bound_pace = std::max(slowdown, 1.0) * std::max(crowding, 1.0) / flops;
  return offer;
}

bool go_together(const Offer& one, const Offer& other) {
  if (one.version != other.version || one.cards() != other.cards()) return false;
  const coproc::Device& a = one.card->device;
  const coproc::Device& b = other.card->device;
  const PlanClass& plan_class = one.version->facts.plan_class;
  if (!can_team_up(a, b)) return false;
  if (plan_class.api == Api::kOpenCl &&
      a.opencl[one.fit.opencl_route].icd_library != b.opencl[other.fit.opencl_route].icd_library) {
    return false;
  }
  if (plan_class.peer_access) return are_peers(a, b);
  return !one.version->linked || (a.peer_island && a.peer_island == b.peer_island);
}

/// Settles whether a version that needs several cards can have them, and whether within an island.
void settle_teams(Version& version) {
  std::vector<const Offer*> able;
  for (const Offer& offer : version.offers) {
    if (!offer.refusal && offer.cards() > 1) able.push_back(&offer);
  }
  for (const bool linked : {true, false}) {
    version.linked = linked;
    if (able.empty() || !choose_team(able).empty()) return;
  }
  const PlanClass& plan_class = version.facts.plan_class;
  for (Offer& offer : version.offers) {
    if (offer.refusal || offer.cards() == 1) continue;
    const Cause cause = std::ssize(able) < offer.cards() ? Cause::kTooFewCards : Cause::kNoPeers;
    offer.refusal =
        Reason{cause, plan_class.peer_access ? "reach each other's memory" : "one process can use together",
               static_cast<double>(offer.cards()), static_cast<double>(able.size()),
               offer.usage_rule ? offer.usage_rule : plan_class.where};
  }
}

void refresh_version(World& world, Version& version, std::span<const coproc::Device> devices) {
  version.offers.clear();
  if (version.facts.plan_class.api == Api::kNone) {
    version.offers.push_back(make_offer(world, version, nullptr, devices));
    return;
  }
  for (Card& card : world.cards) version.offers.push_back(make_offer(world, version, &card, devices));
  settle_teams(version);
}

void refresh_shares(const Rules& rules, ProjectState& project) {
  project.share.fill(project.facts.resource_share);
  project.share_rule.reset();
  for (const ShareRule& rule : rules.shares) {
    if (!matches(rule.project, project.facts)) continue;
    project.share = {rule.cpu.value_or(project.share[kCpuSide]), rule.gpu.value_or(project.share[kGpuSide])};
    project.share_rule = rule.where;
  }
}

void refresh_limits(const World& world, Process& process) {
  process.limits.clear();
  const auto version = world.versions.find(process.version);
  if (version == world.versions.end()) return;
  for (const Limit& limit : world.rules.limits) {
    if (matches(limit.work, process.entry->lane->project->facts, version->second.facts)) {
      process.limits.push_back(&limit);
    }
  }
}

std::vector<const Offer*> offers_of_app(const World& world, const LaneKey& key, const Card* card) {
  std::vector<const Offer*> offers;
  for (const auto& [id, version] : world.versions) {
    const bool wanted = key.version ? id == *key.version
                                    : version.facts.app == key.app && version.facts.project == key.project;
    if (!wanted) continue;
    const auto offer = std::ranges::find(version.offers, card, &Offer::card);
    if (offer != version.offers.end()) offers.push_back(&*offer);
  }
  return offers;
}

const Offer* fastest_offer(const World& world, const Lane& lane, const Card* card, bool heed_breaker) {
  const Offer* best = nullptr;
  for (const Offer* offer : offers_of_app(world, lane.key, card)) {
    if (offer->refusal || withdrawn(world, card) || (heed_breaker && set_aside(world, *offer))) continue;
    if (best == nullptr || offer->fit.flops > best->fit.flops) best = offer;
  }
  return best;
}

std::vector<const Offer*> card_offers(const World& world, const Lane& lane, bool heed_breaker) {
  std::vector<const Offer*> offers;
  for (const Card& card : world.cards) {
    if (const Offer* offer = fastest_offer(world, lane, &card, heed_breaker)) offers.push_back(offer);
  }
  if (choose_team(offers).empty()) offers.clear();
  return offers;
}

void refresh_lane(const World& world, Lane& lane) {
  lane.stale = false;
  lane.on_cpus = fastest_offer(world, lane, nullptr, true);
  lane.on_cards = card_offers(world, lane, true);
  // A local batch would sooner fail on its last card than wait for ever.
  if (lane.on_cards.empty() && lane.project->local()) lane.on_cards = card_offers(world, lane, false);

  std::vector<const Offer*> own = lane.on_cards;
  std::erase_if(own,
                [&](const Offer* one) { return std::ranges::count(lane.key.own_cards, one->place()) == 0; });
  if (!choose_team(own).empty()) lane.on_cards = std::move(own);
}

}  // namespace

void refresh_offers(World& world) {
  if (std::exchange(world.offers_stale, false)) {
    world.rules_unchecked = true;
    world.limits_owed.clear();
    std::vector<coproc::Device> devices;
    for (const Card& card : world.cards) devices.push_back(card.device);
    for (auto& [id, project] : world.projects) refresh_shares(world.rules, project);
    for (auto& [id, version] : world.versions) refresh_version(world, version, devices);
    for (auto& [id, process] : world.processes) refresh_limits(world, process);
    world.restack_lanes();
  }
  for (auto& [key, lane] : world.lanes) {
    if (lane.stale) refresh_lane(world, lane);
  }
}

std::optional<Reason> switched_off(const World& world, const coproc::Device& card) {
  for (const Exclusion& rule : world.rules.exclusions) {
    if (is_everything(rule.work) && matches(rule.cards, card)) {
      return Reason{.cause = Cause::kSwitchedOff, .where = rule.where};
    }
  }
  return std::nullopt;
}

std::optional<Reason> forbidden(const World& world, const Project& project, const AppVersion& version,
                                const coproc::Device& card) {
  if (auto off = switched_off(world, card)) return off;
  const auto covers = [&](const WorkPattern& work) { return matches(work, project, version); };
  for (const Exclusion& rule : world.rules.exclusions) {
    if (!matches(rule.cards, card) || !covers(rule.work)) continue;
    return Reason{Cause::kExcluded, work_label(project, version, !rule.work.app.empty()), {}, {}, rule.where};
  }
  // A version without a name stands for those that the project may yet send.
  const auto allows = [&](const WorkPattern& work) {
    return version.app_name.empty() ? matches(work.project, project) : covers(work);
  };
  for (const Allowance& rule : world.rules.allowances) {
    if (!matches(rule.cards, card) || std::ranges::any_of(rule.only, allows)) continue;
    return Reason{
        Cause::kNotAllowed, work_label(project, version, !version.app_name.empty()), {}, {}, rule.where};
  }
  return std::nullopt;
}

std::optional<Reason> why_no_offer(const World& world, const Lane& lane, const Card* card) {
  std::optional<Reason> reason;
  for (const Offer* offer : offers_of_app(world, lane.key, card)) {
    if (offer->refusal) {
      if (!reason) reason = offer->refusal;
    } else if (withdrawn(world, card)) {
      return paused(world, card);
    } else if (auto aside = set_aside(world, *offer)) {
      reason = std::move(aside);
    } else if (!lane.on_cards.empty()) {
      return Reason{Cause::kOwnCard, coproc::label(lane.on_cards.front()->card->device)};
    } else {
      return Reason{Cause::kTeamBusy, "", static_cast<double>(offer->cards())};
    }
  }
  return reason;
}

std::vector<const Offer*> choose_team(std::span<const Offer* const> offers) {
  std::set<std::pair<const Version*, int>> tried;
  for (const Offer* first : offers) {
    if (first->cards() == 1) return {first};
    if (!tried.emplace(first->version, first->cards()).second) continue;
    std::vector<std::size_t> alike;
    for (std::size_t index = 0; index < offers.size(); ++index) {
      const Offer& offer = *offers[index];
      if (offer.version == first->version && offer.cards() == first->cards()) alike.push_back(index);
    }
    const auto together = [&](std::size_t a, std::size_t b) { return go_together(*offers[a], *offers[b]); };
    std::vector<const Offer*> team;
    for (const std::size_t index : pick_team(alike, first->cards(), together)) team.push_back(offers[index]);
    if (!team.empty()) return team;
  }
  return {};
}

}  // namespace stoker::sched::policy
