#include "sched/policy/breaker.h"

#include <algorithm>
#include <cmath>

#include "sched/policy/process.h"

namespace stoker::sched::policy {
namespace {

constexpr int kMostLost = 3;
constexpr Seconds kFirstPause{300};
constexpr Seconds kLongestPause{6 * 3600};

std::string suspect_label(const World& world, const SuspectKey& key) {
  const Card* card = key.second ? world.card(*key.second) : nullptr;
  std::string place = card != nullptr ? coproc::label(card->device) : "this host";
  if (!key.first) return place;
  return key.second ? fmt::format("{} on {}", label(world, *key.first), place) : label(world, *key.first);
}

std::array<SuspectKey, 3> keys_of(VersionId version, DeviceId place) {
  return {{{std::nullopt, place}, {version, std::nullopt}, {version, place}}};
}

bool falls_under(const Process& process, const SuspectKey& key) {
  return (!key.first || key.first == process.version) &&
         (!key.second || key.second == process.place() || std::ranges::count(process.cards, *key.second) > 0);
}

/// A task that has run this long has got past whatever ended the others.
Time outlives_at(const Process& process, const Suspect& suspect) {
  return process.since + std::min(2 * suspect.longest + Seconds{0.1}, Seconds{600});
}

std::optional<Reason> aside_reason(const World& world, const SuspectKey& key) {
  const auto found = world.suspects.find(key);
  if (found == world.suspects.end() || !found->second.until) return std::nullopt;
  return Reason{Cause::kSetAside, suspect_label(world, key), {}, static_cast<double>(found->second.failures),
                std::nullopt,     found->second.until};
}

bool works_elsewhere(const World& world, const Process& failed, const Suspect& suspect) {
  const auto elsewhere = [&](VersionId version, DeviceId place) {
    const auto other = world.versions.find(version);
    return other != world.versions.end() && other->second.facts.app == failed.entry->task.app &&
           place != kCpuId && std::ranges::count(failed.cards, place) == 0 && world.card(place) != nullptr;
  };
  return std::ranges::any_of(world.proven,
                             [&](const auto& one) { return elsewhere(one.first, one.second); }) ||
         std::ranges::any_of(world.processes, [&](const auto& one) {
           const Process& other = one.second;
           return other.phase == Phase::kRunning && elsewhere(other.version, other.place()) &&
                  world.now() >= outlives_at(other, suspect);
         });
}

bool has_another_card(const World& world, const Process& failed) {
  const auto version = world.versions.find(failed.version);
  return version != world.versions.end() &&
         std::ranges::any_of(version->second.offers, [&](const Offer& offer) {
           return !offer.refusal && offer.card != nullptr &&
                  std::ranges::count(failed.cards, offer.place()) == 0;
         });
}

void trip(World& world, const SuspectKey& key, std::string_view finding) {
  Suspect& suspect = world.suspects[key];
  if (suspect.until) return;
  const Seconds pause = std::min(kFirstPause * std::pow(3.0, std::min(suspect.trips++, 9)), kLongestPause);
  suspect.until = world.now() + pause;
  world.restack_lanes();
  world.notify(fmt::format("{} is set aside after {} failed tasks in a row: {}. It gets another try in {}.",
                           suspect_label(world, key), suspect.failures, finding, stoker::to_string(pause)));
  for (auto& [id, process] : world.processes) {
    if (process.phase == Phase::kRunning && falls_under(process, key) &&
        !process.entry->lane->project->local() && world.now() < outlives_at(process, suspect)) {
      stop(world, process, suspect_label(world, key) + " is set aside");
    }
  }
}

Suspect& count_failure(World& world, const SuspectKey& key, std::int64_t witness, Seconds lasted) {
  Suspect& suspect = world.suspects[key];
  ++suspect.failures;
  suspect.witnesses.insert(witness);
  suspect.longest = std::max(suspect.longest, lasted);
  return suspect;
}

void judge(World& world, const Process& failed, DeviceId place, const Suspect& app, Seconds lasted) {
  const auto [card_key, app_key, pair_key] = keys_of(failed.version, place);
  const Suspect& card = count_failure(world, card_key, raw(failed.entry->task.app), lasted);
  const Suspect& pair = count_failure(world, pair_key, 0, lasted);
  const bool elsewhere = works_elsewhere(world, failed, card);
  if (card.failures >= kMostLost && elsewhere) {
    trip(world, card_key, "the same app works on another card, so suspect the card or its driver");
    world.suspects.erase(app_key);
  } else if (failed.entry->lane->project->local()) {
    return;
  } else if (pair.failures >= kMostLost && elsewhere) {
    trip(world, pair_key, "it works on another card, and other apps work on this one");
    world.suspects.erase(app_key);
  } else if (app.failures >= kMostLost && !elsewhere && app.witnesses.size() > 1) {
    trip(world, app_key, "it fails on every card that it has tried, so the cards are not to blame");
    for (const std::int64_t witness : app.witnesses) {
      world.suspects.erase({std::nullopt, static_cast<DeviceId>(witness)});
    }
  } else if (card.failures >= kMostLost && card.witnesses.size() > 1) {
    trip(world, card_key, "several apps fail on it, so suspect the card or its driver");
  } else if (pair.failures >= kMostLost) {
    const bool other = has_another_card(world, failed);
    trip(world, other ? pair_key : app_key,
         other ? "it has yet to show whether it works on another card" : "it has no other card to try");
    world.suspects.erase(card_key);
  }
}

}  // namespace

void record_success(World& world, const Process& process) {
  for (const DeviceId place : process.cards.empty() ? std::vector{kCpuId} : process.cards) {
    world.proven.emplace(process.version, place);
    for (const SuspectKey& key : keys_of(process.version, place)) {
      const auto found = world.suspects.find(key);
      if (found == world.suspects.end()) continue;
      if (found->second.trips > 0) {
        world.notify(fmt::format("{} has finished a task and is back in use.", suspect_label(world, key)));
        world.restack_lanes();
      }
      world.suspects.erase(found);
    }
  }
}

void record_failure(World& world, const Process& process, Seconds lasted) {
  if (std::ranges::any_of(process.cards, [&](DeviceId id) { return world.card(id) == nullptr; })) return;
  const SuspectKey app_key{process.version, std::nullopt};
  const Suspect app = count_failure(world, app_key, raw(process.place()), lasted);
  for (const DeviceId place : process.cards) world.proven.erase({process.version, place});
  // A failure cannot be pinned on one of several cards.
  if (process.cards.size() == 1) {
    judge(world, process, process.place(), app, lasted);
  } else if (app.failures >= kMostLost && !process.entry->lane->project->local()) {
    trip(world, app_key, "see the tasks' error output");
  }
}

void review_suspects(World& world) {
  for (auto& [key, suspect] : world.suspects) {
    if (suspect.until && *suspect.until <= world.now()) {
      suspect.until.reset();
      world.restack_lanes();
    }
    if (suspect.until) world.wake_at(*suspect.until);
    if (suspect.failures < kMostLost - 1) continue;
    for (const auto& [id, process] : world.processes) {
      if (falls_under(process, key)) world.wake_at(outlives_at(process, suspect));
    }
  }
}

std::optional<Reason> set_aside(const World& world, const Offer& offer) {
  for (const SuspectKey& key : keys_of(offer.version->facts.id, offer.place())) {
    if (auto reason = aside_reason(world, key)) return reason;
  }
  return std::nullopt;
}

std::optional<Reason> card_set_aside(const World& world, const Card& card) {
  return aside_reason(world, {std::nullopt, card.id()});
}

std::optional<Reason> on_trial(const World& world, const Offer& offer) {
  if (world.suspects.empty() || world.projects.at(offer.version->facts.project).local()) return std::nullopt;
  for (const SuspectKey& key : keys_of(offer.version->facts.id, offer.place())) {
    const auto found = world.suspects.find(key);
    if (found == world.suspects.end() || found->second.failures < kMostLost - 1) continue;
    const Suspect& suspect = found->second;
    // Failures on one card are no reason to slow the app down on the others.
    if (!key.second && offer.card != nullptr && suspect.witnesses.size() < 2 && suspect.trips == 0) continue;
    for (const auto& [id, process] : world.processes) {
      if (process.computes && falls_under(process, key) && world.now() < outlives_at(process, suspect)) {
        return Reason{Cause::kOnTrial, suspect_label(world, key), {}, static_cast<double>(suspect.failures)};
      }
    }
  }
  return std::nullopt;
}

}  // namespace stoker::sched::policy
