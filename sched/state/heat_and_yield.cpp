#include "sched/state/heat_and_yield.h"

#include <fmt/format.h>

namespace stoker::sched::policy {
namespace {

/// More than a window takes, and less than a CUDA context.
constexpr Bytes kTellingGrowth = mib(200);
constexpr double kTellingLoad = 0.2;
/// A task that has just ended may be in one more reading, but not in two.
constexpr Seconds kLongerThanOneReading{1.5};
constexpr Seconds kOwnLoadFades{5};
constexpr Seconds kReadingHolds{10};
constexpr Seconds kWaitForLook{3};
constexpr Seconds kLongestBlindRest{300};

/// The last that names the card wins.
template <class Rule>
const Rule* rule_for(const std::vector<Rule>& rules, const Card& card) {
  const auto found = std::find_if(rules.rbegin(), rules.rend(),
                                  [&](const Rule& rule) { return matches(rule.cards, card.device); });
  return found != rules.rend() ? &*found : nullptr;
}

std::vector<coproc::CardUser> foreign_users(const Bookings& bookings, const coproc::Reading& reading) {
  std::vector<coproc::CardUser> users = reading.users;
  for (const auto& [id, process] : bookings.processes()) {
    std::erase_if(users, [pid = process.pid](const coproc::CardUser& user) { return user.pid == pid; });
  }
  return users;
}

bool has_newcomer(const Card& card, const coproc::Reading& reading, std::span<const coproc::CardUser> foreign,
                  std::span<const coproc::CardUser> settled) {
  const auto is_new = [&](const coproc::CardUser& user) {
    const auto known = std::ranges::find(settled, user.pid, &coproc::CardUser::pid);
    if (!user.memory) return known == settled.end();
    return *user.memory - (known != settled.end() ? known->memory.value_or(Bytes{}) : Bytes{}) >=
           kTellingGrowth;
  };
  // In a container, the driver knows our own tasks by other numbers.
  const auto unseen = [&](const Process* own) {
    return std::ranges::count(reading.users, own->pid, &coproc::CardUser::pid) == 0;
  };
  return std::ranges::count_if(foreign, is_new) > std::ranges::count_if(card.residents, unseen);
}

}  // namespace

bool HeatAndYield::note_reading(const Card& card, const coproc::Reading& reading, bool explained,
                                PlanBuilder& plan) {
  Watch& watch = watches_[card.id()];
  const bool was_yielded = watch.wanted_by_others_at.has_value();
  // Whoever came while no one was looking shows by its load.
  if (watch.read_at && clock_.now() - *watch.read_at >= kReadingHolds && card.residents.empty())
    watch.settled_users.reset();
  watch.read_at = clock_.now();
  watch.look_until.reset();
  if (const Ceiling* rule = rule_for(rules_.ceilings, card))
    note_temperature(card, *rule, reading.temperature_celsius, plan);
  if (explained) watch.settled_users.reset();
  if (!explained && yielding_of(card) != nullptr) note_others(card, reading);
  return watch.wanted_by_others_at && !was_yielded;
}

bool HeatAndYield::review(PlanBuilder& plan) {
  std::erase_if(watches_, [this](const auto& one) { return bookings_.card(one.first) == nullptr; });
  bool taken_back = false;
  for (auto& [id, watch] : watches_) {
    const Card& card = *bookings_.card(id);
    const bool was_yielded = watch.wanted_by_others_at.has_value();
    auto for_heat = pause_for_heat(watch, rule_for(rules_.ceilings, card), plan);
    watch.pause = pause_for_others(watch, yielding_of(card), plan);
    if (!watch.pause) watch.pause = std::move(for_heat);
    taken_back = taken_back || (was_yielded && !watch.wanted_by_others_at);
  }
  return taken_back;
}

void HeatAndYield::look_before_use(const Card& card, PlanBuilder& plan) {
  if (yielding_of(card) == nullptr || !card.residents.empty()) return;
  Watch& watch = watches_[card.id()];
  if (watch.pause || (watch.read_at && clock_.now() - *watch.read_at < kReadingHolds)) return;
  if (!watch.look_until) watch.look_until = clock_.now() + kWaitForLook;
  if (clock_.now() >= *watch.look_until) return;
  plan.wake_at(*watch.look_until);
  watch.pause = Pause{Pause::Manner::kHold, "Stoker is checking whether another program uses the card", true};
}

bool HeatAndYield::watches(const Card& card) const {
  return rule_for(rules_.ceilings, card) != nullptr || yielding_of(card) != nullptr;
}

const Pause* HeatAndYield::pause(const Card& card) const {
  const auto found = watches_.find(card.id());
  return found != watches_.end() && found->second.pause ? &*found->second.pause : nullptr;
}

bool HeatAndYield::yielded(const Card& card) const {
  const auto found = watches_.find(card.id());
  return found != watches_.end() && found->second.wanted_by_others_at;
}

const Yielding* HeatAndYield::yielding_of(const Card& card) const {
  const Yielding* rule = rule_for(rules_.yieldings, card);
  return rule != nullptr && rule->on ? rule : nullptr;
}

void HeatAndYield::note_temperature(const Card& card, const Ceiling& rule, std::optional<double> celsius,
                                    PlanBuilder& plan) {
  Watch& watch = watches_.at(card.id());
  if (!celsius) {
    if (watch.hot_at || std::exchange(watch.told_of_no_sensor, true)) return;
    return plan.notify(fmt::format("{} tells no temperature, so the ceiling at {} cannot act.",
                                   coproc::label(card.device), to_string(rule.where)));
  }
  const bool hot = *celsius >= rule.pause_at || (watch.hot_at && *celsius > rule.resume_at);
  watch.hot_at = hot ? std::optional{clock_.now()} : std::nullopt;
}

void HeatAndYield::note_others(const Card& card, const coproc::Reading& reading) {
  Watch& watch = watches_.at(card.id());
  const Instant now = clock_.now();
  const auto foreign = foreign_users(bookings_, reading);
  const bool newcomer = watch.settled_users && has_newcomer(card, reading, foreign, *watch.settled_users);
  watch.newcomer_since = newcomer ? std::optional{watch.newcomer_since.value_or(now)} : std::nullopt;
  const bool we_are_off = card.residents.empty() && now - card.used_at > kOwnLoadFades;
  const bool loaded = we_are_off && reading.utilisation.value_or(0) >= kTellingLoad;
  const bool arrived = newcomer && now - *watch.newcomer_since >= kLongerThanOneReading;
  const bool still_leaving = watch.wanted_by_others_at && !we_are_off;
  if (loaded || arrived || still_leaving) watch.wanted_by_others_at = now;
  if (!watch.settled_users || watch.wanted_by_others_at) watch.settled_users = foreign;
}

std::optional<Pause> HeatAndYield::pause_for_others(Watch& watch, const Yielding* rule,
                                                    PlanBuilder& plan) const {
  if (rule == nullptr) watch.settled_users.reset();
  if (!watch.wanted_by_others_at) return std::nullopt;
  if (rule == nullptr || clock_.now() >= *watch.wanted_by_others_at + rule->quiet) {
    watch.wanted_by_others_at.reset();
    return std::nullopt;
  }
  plan.wake_at(*watch.wanted_by_others_at + rule->quiet);
  return Pause{
      Pause::Manner::kStop,
      fmt::format("another program uses the card, which is left to it until it has been quiet for {} ({})",
                  to_string(rule->quiet), to_string(rule->where))};
}

std::optional<Pause> HeatAndYield::pause_for_heat(Watch& watch, const Ceiling* rule,
                                                  PlanBuilder& plan) const {
  // Some drivers put an idle card to sleep, sensor and all.
  if (rule == nullptr || (watch.hot_at && clock_.now() >= *watch.hot_at + kLongestBlindRest))
    watch.hot_at.reset();
  if (!watch.hot_at) return std::nullopt;
  plan.wake_at(*watch.hot_at + kLongestBlindRest);
  return Pause{Pause::Manner::kHalt,
               fmt::format("the card has reached {} °C, and rests until it is down to {} ({})",
                           rule->pause_at, rule->resume_at, to_string(rule->where)),
               true};
}

}  // namespace stoker::sched::policy
