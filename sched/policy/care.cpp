#include "sched/policy/care.h"

#include <algorithm>

#include "sched/policy/offers.h"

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

const Yielding* yielding_of(const World& world, const Card& card) {
  const Yielding* rule = rule_for(world.rules.yieldings, card);
  return rule != nullptr && rule->on ? rule : nullptr;
}

void note_temperature(World& world, Card& card, const Ceiling& rule, std::optional<double> celsius) {
  Care& care = card.care;
  if (!celsius) {
    if (care.hot_at || std::exchange(care.told_of_no_sensor, true)) return;
    return world.notify(fmt::format("{} tells no temperature, so the ceiling at {} cannot act.",
                                    coproc::label(card.device), to_string(rule.where)));
  }
  const bool hot = *celsius >= rule.pause_at || (care.hot_at && *celsius > rule.resume_at);
  care.hot_at = hot ? std::optional{world.now()} : std::nullopt;
}

std::vector<coproc::CardUser> foreign_users(const World& world, const coproc::Reading& reading) {
  std::vector<coproc::CardUser> users = reading.users;
  for (const auto& [id, process] : world.processes) {
    std::erase_if(users, [pid = process.pid](const coproc::CardUser& user) { return user.pid == pid; });
  }
  return users;
}

bool has_newcomer(const Card& card, const coproc::Reading& reading,
                  std::span<const coproc::CardUser> foreign) {
  const auto is_new = [&](const coproc::CardUser& user) {
    const auto& settled = *card.care.settled_users;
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

void note_others(World& world, Card& card, const coproc::Reading& reading) {
  Care& care = card.care;
  const auto foreign = foreign_users(world, reading);
  const bool newcomer = care.settled_users && has_newcomer(card, reading, foreign);
  care.newcomer_since = newcomer ? std::optional{care.newcomer_since.value_or(world.now())} : std::nullopt;
  const bool we_are_off = card.residents.empty() && world.now() - card.used_at > kOwnLoadFades;
  const bool loaded = we_are_off && reading.utilisation.value_or(0) >= kTellingLoad;
  const bool arrived = newcomer && world.now() - *care.newcomer_since >= kLongerThanOneReading;
  const bool still_leaving = care.wanted_by_others_at && !we_are_off;
  if (loaded || arrived || still_leaving) {
    if (!care.wanted_by_others_at) world.restack_lanes();
    care.wanted_by_others_at = world.now();
  }
  if (!care.settled_users || care.wanted_by_others_at) care.settled_users = foreign;
}

bool has_work(const World& world, const Card& card) {
  const auto stopped = [](const std::optional<Pause>& pause) {
    return pause && pause->manner != Pause::Manner::kHold;
  };
  if (!card.residents.empty()) return true;
  if (stopped(world.pauses.all) || stopped(world.pauses.gpus)) return false;
  return std::ranges::any_of(world.lanes, [&](const auto& one) {
    return !one.second.ready.empty() && one.second.on(&card) != nullptr;
  });
}

std::optional<Pause> pause_for_others(World& world, Card& card, const Yielding* rule) {
  Care& care = card.care;
  if (rule == nullptr) care.settled_users.reset();
  if (!care.wanted_by_others_at) return std::nullopt;
  if (rule == nullptr || world.now() >= *care.wanted_by_others_at + rule->quiet) {
    care.wanted_by_others_at.reset();
    world.restack_lanes();
    return std::nullopt;
  }
  world.wake_at(*care.wanted_by_others_at + rule->quiet);
  return Pause{
      Pause::Manner::kStop,
      fmt::format("another program uses the card, which is left to it until it has been quiet for {} ({})",
                  to_string(rule->quiet), to_string(rule->where))};
}

std::optional<Pause> pause_for_heat(World& world, Card& card, const Ceiling* rule) {
  Care& care = card.care;
  // Some drivers put an idle card to sleep, sensor and all.
  if (rule == nullptr || (care.hot_at && world.now() >= *care.hot_at + kLongestBlindRest))
    care.hot_at.reset();
  if (!care.hot_at) return std::nullopt;
  world.wake_at(*care.hot_at + kLongestBlindRest);
  return Pause{Pause::Manner::kHalt,
               fmt::format("the card has reached {} °C, and rests until it is down to {} ({})",
                           rule->pause_at, rule->resume_at, to_string(rule->where))};
}

/// A card that has not been watched may be in use by now.
std::optional<Pause> pause_for_look(World& world, Card& card) {
  Care& care = card.care;
  if (!card.residents.empty() || (care.read_at && world.now() - *care.read_at < kReadingHolds))
    return std::nullopt;
  if (!care.look_until) care.look_until = world.now() + kWaitForLook;
  if (world.now() >= *care.look_until) return std::nullopt;
  world.wake_at(*care.look_until);
  return Pause{Pause::Manner::kHold, "Stoker is checking whether another program uses the card"};
}

}  // namespace

void note_care_reading(World& world, Card& card, const coproc::Reading& reading) {
  Care& care = card.care;
  // Whoever came while no one was looking shows by its load.
  if (care.read_at && world.now() - *care.read_at >= kReadingHolds && card.residents.empty())
    care.settled_users.reset();
  care.read_at = world.now();
  care.look_until.reset();
  if (const Ceiling* rule = rule_for(world.rules.ceilings, card))
    note_temperature(world, card, *rule, reading.temperature_celsius);
  if (yielding_of(world, card) != nullptr) note_others(world, card, reading);
}

void care_for_cards(World& world) {
  for (Card& card : world.cards) {
    const Ceiling* ceiling = rule_for(world.rules.ceilings, card);
    const Yielding* yielding = yielding_of(world, card);
    const auto for_heat = pause_for_heat(world, card, ceiling);
    card.care.pause = pause_for_others(world, card, yielding);
    if (!card.care.pause) card.care.pause = for_heat;
    if (ceiling == nullptr && yielding == nullptr) continue;
    refresh_offers(world);
    if (!card.care.pause && !has_work(world, card)) continue;
    world.plan.wants_readings = true;
    if (!card.care.pause && yielding != nullptr) card.care.pause = pause_for_look(world, card);
  }
  refresh_offers(world);
}

}  // namespace stoker::sched::policy
