// What an app version comes to on each card, with the user's rules applied. Whatever decides how much of a
// card a task takes belongs here: placement, estimates and work fetch all go by the offer.
#pragma once

#include <span>

#include "sched/fit.h"
#include "sched/rules.h"
#include "sched/state/basics.h"
#include "sched/tuner/study.h"

namespace stoker::sched::policy {

struct Version;

/// What tuning has made of an offer.
struct Tuned {
  tuner::Study* study = nullptr;
  Sharing sharing;
  double gain = 1;
  bool operator==(const Tuned&) const = default;
};

/// One version on one card, or on the CPUs.
struct Offer {
  const Version* version = nullptr;
  const Card* card = nullptr;  ///< Null for the CPUs.
  std::optional<Reason> refusal;
  Fit fit;
  double peak = 0;        ///< FLOPS of one card, or of the task's CPUs.
  double first_pace = 0;  ///< Seconds for each operation, until that is measured.
  double bound_pace = 0;
  std::vector<const Limit*> limits;
  std::optional<SourceLine> usage_rule;
  std::optional<Tuned> tuned;
  bool foreign = false;   ///< A server has sent the version, but never for this model of card.
  double told_flops = 0;  ///< The server's guess at its speed here, or on the card that it was told of.

  [[nodiscard]] Side side() const { return card != nullptr ? kGpuSide : kCpuSide; }
  [[nodiscard]] DeviceId place() const { return card != nullptr ? card->id() : kCpuId; }
  [[nodiscard]] double share() const { return std::min(fit.usage.gpus, 1.0); }
  [[nodiscard]] int cards() const { return cards_needed(fit.usage.gpus); }
  [[nodiscard]] int mps_percent() const { return tuned ? tuned->sharing.mps_percent : 0; }
  [[nodiscard]] Tenancy tenancy() const;
  /// How many times longer a task takes than with a card to itself.
  [[nodiscard]] double slowdown() const;
};

struct Version {
  AppVersion facts;
  std::vector<Offer> offers;   ///< One for each card, or a single one for the CPUs.
  std::vector<Offer> untuned;  ///< The same, for tasks that must have a card to themselves.
  bool linked = false;         ///< Its several cards can be had within one peer island, and so must be.

  /// Its offer for `card`, or for the CPUs if that is null. Null if it is not for that kind of processor.
  [[nodiscard]] const Offer* on(const Card* card, bool alone = false) const;
};

/// What offers are worked out from. They point into `rules` and `cards`.
struct OfferTerms {
  const Host& host;
  const Rules& rules;
  std::span<const Card> cards;
  std::span<const coproc::Device> devices;  ///< Those of `cards`.
  std::function<Tuned(const Offer&)> tune;
};

void make_offers(Version& version, const Project& project, const OfferTerms& terms);

/// The rule that keeps this work off the card, if any.
[[nodiscard]] std::optional<Reason> forbidden(const Rules& rules, const Project& project,
                                              const AppVersion& version, const coproc::Device& card);

/// The rule that keeps all work off the card, if any.
[[nodiscard]] std::optional<Reason> switched_off(const Rules& rules, const coproc::Device& card);

/// As many of `offers` as one task needs, the earliest that go together. Empty if there are too few.
[[nodiscard]] std::vector<const Offer*> choose_team(std::span<const Offer* const> offers);

}  // namespace stoker::sched::policy
