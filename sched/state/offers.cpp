#include "sched/state/offers.h"

#include <algorithm>
#include <set>
#include <tuple>

#include "base/text.h"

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
  if (rule.cpus) {
    usage.cpus = *rule.cpus;
    usage.cpus_are_stated = true;
  }
  if (rule.cmdline) usage.cmdline = rule.cmdline;
}

void apply_rules(const Rules& rules, const Project& project, Offer& offer) {
  const AppVersion& version = offer.version->facts;
  const auto here = [&](const std::optional<CardPattern>& cards) {
    return !cards || (offer.card != nullptr && matches(*cards, offer.card->device));
  };
  for (const UsageRule& rule : rules.usages) {
    if (here(rule.on) && matches(rule.work, project, version)) apply_usage(rule, offer);
  }
  for (const Limit& limit : rules.limits) {
    if (here(limit.on_each) && matches(limit.work, project, version)) offer.limits.push_back(&limit);
  }
  if (version.per_card && offer.card != nullptr && offer.cards() == 1)
    offer.fit.usage.gpus = 1.0 / *version.per_card;
}

/// Whoever says that several tasks fit a card knows better than the server's figure.
void drop_overruled_guess(Offer& offer) {
  Usage& usage = offer.fit.usage;
  if (offer.usage_rule && usage.gpu_ram_is_guess && offer.share() < 1) usage.gpu_ram = {};
}

/// A share that anybody has stated stands. One from a server is often the user's own, from the project's
/// site.
bool is_tunable(const Offer& offer) {
  return !offer.refusal && offer.card != nullptr && !offer.card->is_cpu() && offer.fit.usage.gpus == 1 &&
         !offer.usage_rule && !offer.version->facts.per_card &&
         offer.card->device.compute_mode == coproc::ComputeMode::kDefault;
}

void apply_tuning(Tuned tuned, Offer& offer) {
  offer.tuned = tuned;
  offer.fit.usage.gpus = 1.0 / tuned.sharing.at_once;
  offer.first_pace *= offer.slowdown();
  offer.bound_pace *= std::max(offer.slowdown(), 1.0 * tuned.sharing.at_once);
}

double peak_of(const coproc::Device& device) {
  return device.peak_fp32_flops > 0 ? device.peak_fp32_flops : 1e11;
}

/// BOINC takes the cards that it uses from the top of its own ranking.
bool was_pooled(const SentFor& sent, const coproc::Device& card, const OfferTerms& terms) {
  const auto rank = [&](const coproc::Device& one) {
    return std::tuple{sent.describes(one), one.compute_capability, !one.integrated, one.memory,
                      one.peak_fp32_flops};
  };
  return sent.pooled > std::ranges::count_if(terms.devices, [&](const coproc::Device& other) {
           return other.vendor == card.vendor && other.kind == card.kind && other.usable() &&
                  !switched_off(terms.rules, other) && rank(other) > rank(card);
         });
}

/// The record by which the version comes to this card: its own model's, or else that of one which it equals.
/// Null if there is none.
const SentFor* find_sending(const AppVersion& version, const OfferTerms& terms, Offer& offer) {
  const coproc::Device& card = offer.card->device;
  const SentFor* found = nullptr;
  for (const SentFor& sent : version.sent_for) {
    if (!sent.describes(card) && !was_pooled(sent, card, terms)) continue;
    if (found == nullptr || !sent.name.empty()) found = &sent;
  }
  offer.foreign = found == nullptr;
  for (const SentFor& sent : version.sent_for) {
    if (found == nullptr && sent.is_equalled_by(card, version.plan_class.api == Api::kOpenCl)) found = &sent;
  }
  return found;
}

Reason less_capable(const AppVersion& version) {
  std::vector<std::string> names;
  for (const SentFor& sent : version.sent_for)
    names.push_back(sent.name.empty() ? "a card of " + to_string(sent.memory) : sent.name);
  return {Cause::kLessCapable, join(names, " and ")};
}

/// The peak of the card that the server's guess is about. Without a record, the vendor's fastest is assumed.
double told_peak(const SentFor* sent, const coproc::Device& card, const OfferTerms& terms) {
  if (sent != nullptr && sent->peak_flops > 0) return sent->peak_flops;
  double fastest = 0;
  for (const coproc::Device& other : terms.devices) {
    if (other.vendor == card.vendor) fastest = std::max(fastest, peak_of(other));
  }
  return fastest;
}

Offer make_offer(const Version& version, const Project& project, const Card* card, const OfferTerms& terms) {
  const AppVersion& facts = version.facts;
  Offer offer{&version, card};
  auto fit = card != nullptr ? fit_card(facts.plan_class, terms.host, card->device, terms.devices)
                             : fit_cpus(facts.plan_class, terms.host);
  if (card != nullptr) offer.refusal = forbidden(terms.rules, project, facts, card->device);
  if (!fit && !offer.refusal) offer.refusal = fit.error();
  const SentFor* sent =
      card != nullptr && !facts.sent_for.empty() ? find_sending(facts, terms, offer) : nullptr;
  if (offer.foreign && sent == nullptr && !offer.refusal) offer.refusal = less_capable(facts);
  if (offer.refusal) return offer;
  offer.fit = std::move(*fit);
  const double stated_share = offer.share();
  apply_rules(terms.rules, project, offer);
  drop_overruled_guess(offer);
  offer.peak = card != nullptr ? peak_of(card->device) : terms.host.flops_per_cpu * offer.fit.usage.cpus;

  // The server's guess holds for the card that it was told of, shared as the class says.
  const double slowdown =
      card != nullptr && facts.flops ? told_peak(sent, card->device, terms) / offer.peak : 1;
  const double crowding = card != nullptr ? stated_share / offer.share() : 1;
  offer.told_flops =
      std::max(sent != nullptr && sent->flops > 0 ? sent->flops : facts.flops.value_or(offer.fit.flops), 1.0);
  offer.first_pace = slowdown * crowding / offer.told_flops;
  // After ten results it is the host's mean, whatever the card, and most of those come from the fastest.
  double leeway = std::max(slowdown, 1.0);
  for (const SentFor& other : facts.sent_for) leeway = std::max(leeway, other.peak_flops / offer.peak);
  offer.bound_pace = leeway * std::max(crowding, 1.0) / offer.told_flops;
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

}  // namespace

Tenancy Offer::tenancy() const {
  return {share(), tuned ? std::optional{version->facts.id} : std::nullopt, mps_percent() > 0};
}

double Offer::slowdown() const { return share() > 0 ? 1 / share() / (tuned ? tuned->gain : 1) : 1; }

const Offer* Version::on(const Card* card, bool alone) const {
  const std::vector<Offer>& own = alone && !untuned.empty() ? untuned : offers;
  const auto found = std::ranges::find(own, card, &Offer::card);
  return found != own.end() ? &*found : nullptr;
}

void make_offers(Version& version, const Project& project, const OfferTerms& terms) {
  version.offers.clear();
  version.untuned.clear();
  if (version.facts.plan_class.api == Api::kNone) {
    version.offers.push_back(make_offer(version, project, nullptr, terms));
    return;
  }
  for (const Card& card : terms.cards) version.offers.push_back(make_offer(version, project, &card, terms));
  settle_teams(version);
  if (!terms.rules.tune) return;
  version.untuned = version.offers;
  for (Offer& offer : version.offers) {
    if (is_tunable(offer)) apply_tuning(terms.tune(offer), offer);
  }
}

std::optional<Reason> switched_off(const Rules& rules, const coproc::Device& card) {
  for (const Exclusion& rule : rules.exclusions) {
    if (is_everything(rule.work) && matches(rule.cards, card)) {
      return Reason{.cause = Cause::kSwitchedOff, .where = rule.where};
    }
  }
  if (std::ranges::count(rules.lesser_cards, card.id) > 0)
    return Reason{.cause = Cause::kSwitchedOff, .where = rules.best_cards_only};
  return std::nullopt;
}

std::optional<Reason> forbidden(const Rules& rules, const Project& project, const AppVersion& version,
                                const coproc::Device& card) {
  if (auto off = switched_off(rules, card)) return off;
  const auto covers = [&](const WorkPattern& work) { return matches(work, project, version); };
  for (const Exclusion& rule : rules.exclusions) {
    if (!matches(rule.cards, card) || !covers(rule.work)) continue;
    return Reason{Cause::kExcluded, work_label(project, version, !rule.work.app.empty()), {}, {}, rule.where};
  }
  // A version without a name stands for those that the project may yet send.
  const auto allows = [&](const WorkPattern& work) {
    return version.app_name.empty() ? matches(work.project, project) : covers(work);
  };
  for (const Allowance& rule : rules.allowances) {
    if (!matches(rule.cards, card) || std::ranges::any_of(rule.only, allows)) continue;
    return Reason{
        Cause::kNotAllowed, work_label(project, version, !version.app_name.empty()), {}, {}, rule.where};
  }
  return std::nullopt;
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
