#include "sched/state/breaker.h"

#include <fmt/format.h>

#include <cmath>

#include "base/text.h"

namespace stoker::sched::policy {
namespace {

constexpr int kMostLost = 3;
constexpr Seconds kFirstPause{300};
constexpr Seconds kLongestPause{6 * 3600};
constexpr int kTripsToLongestPause = 4;

bool limits_failures(const Process& process) { return process.entry->project().facts.traits.limits_failures; }

}  // namespace

bool Breaker::Key::covers(const Process& process) const {
  return (!version || version == process.version) &&
         (!place || place == process.place() || process.is_on(*place));
}

Instant Breaker::Suspect::outlived_at(const Process& process) const {
  return process.since + std::min(2 * longest + Seconds{0.1}, Seconds{600});
}

std::vector<std::string> Breaker::record_success(const Process& process) {
  if (!limits_failures(process)) points_.record_success(process);
  std::vector<std::string> back;
  for (const DeviceId place : process.cards.empty() ? std::span{&kCpuId, 1} : std::span{process.cards}) {
    proven_.insert({process.version, place});
    for (const Key& key : keys_of(process.version, place)) {
      const auto found = suspects_.find(key);
      if (found == suspects_.end()) continue;
      if (found->second.trips > 0) back.push_back(label(key));
      suspects_.erase(found);
    }
  }
  note_sibling(process);
  return back;
}

void Breaker::note_sibling(const Process& succeeded) {
  for (auto& [key, suspect] : suspects_) {
    const Version* version = key.version ? catalog_.version(*key.version) : nullptr;
    if (version == nullptr || suspect.trips == 0 || key.version == succeeded.version) continue;
    const Offer* offer = version->on(bookings_.card(succeeded.place()));
    if (version->facts.project == succeeded.entry->task.project && offer != nullptr && !offer->refusal)
      suspect.outdone = true;
  }
}

std::optional<Breaker::Trip> Breaker::record_failure(const Process& process) {
  if (std::ranges::any_of(process.cards, [&](DeviceId id) { return bookings_.card(id) == nullptr; }))
    return std::nullopt;
  if (!limits_failures(process)) return judge_point(process);
  const Key app_key{process.version, std::nullopt};
  const Suspect app = count_failure(app_key, raw(process.place()), process);
  for (const DeviceId place : process.cards) proven_.erase({process.version, place});
  // A failure cannot be pinned on one of several cards.
  if (process.cards.size() == 1) return judge(process, app);
  if (app.failures < kMostLost) return std::nullopt;
  return trip(app_key, "see the tasks' error output");
}

std::optional<Breaker::Trip> Breaker::record_failed_try(const Process& process) {
  const Card* tried = bookings_.card(process.place());
  std::optional<Trip> first;
  for (const Card& card : bookings_.cards()) {
    if (!same_model(card.device, tried->device)) continue;
    const Key key{process.version, card.id()};
    count_failure(key, 0, process);
    auto tripped = trip(key, "the project sent it for another model of card", kTripsToLongestPause);
    if (&card == tried) first = std::move(tripped);
  }
  return first;
}

bool Breaker::end_pauses() {
  bool any = false;
  for (auto& [key, suspect] : suspects_) {
    if (const auto stored = std::exchange(suspect.stored_until, std::nullopt)) {
      // The user may have restarted to mend it, and must not wait hours to see whether that has helped.
      suspect.until = clock_.now() + std::min(*stored - clock_.date(), kFirstPause);
      any = true;
    }
    if (!suspect.until || *suspect.until > clock_.now()) continue;
    suspect.until.reset();
    any = true;
  }
  return any;
}

void Breaker::plan_wakes(PlanBuilder& plan) const {
  points_.plan_wakes(plan);
  for (const auto& [key, suspect] : suspects_) {
    if (suspect.until) plan.wake_at(*suspect.until);
    if (suspect.failures < kMostLost - 1) continue;
    for (const auto& [id, process] : bookings_.processes()) {
      if (key.covers(process)) plan.wake_at(suspect.outlived_at(process));
    }
  }
}

void Breaker::forget(VersionId id) {
  points_.forget(id);
  std::erase_if(suspects_, [id](const auto& one) { return one.first.version == id; });
  std::erase_if(proven_, [id](const auto& one) { return one.first == id; });
}

std::optional<Reason> Breaker::set_aside(const Offer& offer) const {
  for (const Key& key : keys_of(offer.version->facts.id, offer.place())) {
    if (auto reason = aside_reason(key)) return reason;
  }
  return std::nullopt;
}

std::optional<Reason> Breaker::set_aside(const Card& card) const {
  return aside_reason({std::nullopt, card.id()});
}

std::optional<Reason> Breaker::on_trial(const Offer& offer) const {
  const AppVersion& version = offer.version->facts;
  if (const auto failures = points_.waits(version.id, offer.place()))
    return Reason{Cause::kOthersTry, "", {}, static_cast<double>(*failures)};
  if (suspects_.empty() || !catalog_.project(version.project).facts.traits.limits_failures)
    return std::nullopt;
  for (const Key& key : keys_of(version.id, offer.place())) {
    const auto found = suspects_.find(key);
    if (found == suspects_.end() || found->second.failures < kMostLost - 1) continue;
    const Suspect& suspect = found->second;
    // Failures on one card are no reason to slow the app down on the others.
    if (!key.place && offer.card != nullptr && suspect.witnesses.size() < 2 && suspect.trips == 0) continue;
    for (const auto& [id, process] : bookings_.processes()) {
      // One that has released its card may fail yet.
      if (process.works() && key.covers(process) && clock_.now() < suspect.outlived_at(process)) {
        return Reason{Cause::kOnTrial, label(key), {}, static_cast<double>(suspect.failures)};
      }
    }
  }
  return std::nullopt;
}

int Breaker::trips(const Offer& offer) const {
  int most = 0;
  for (const Key& key : keys_of(offer.version->facts.id, offer.place())) {
    const auto found = suspects_.find(key);
    if (key.version && found != suspects_.end()) most = std::max(most, found->second.trips);
  }
  return most;
}

bool Breaker::has_sound_sibling(const Offer& offer, bool lately) const {
  const AppVersion& own = offer.version->facts;
  const auto outdone = [&](const Key& key) {
    const auto found = suspects_.find(key);
    return found != suspects_.end() && found->second.outdone;
  };
  if (std::ranges::any_of(keys_of(own.id, offer.place()), outdone)) return true;
  return !lately && std::ranges::any_of(proven_, [&](const auto& one) {
    const Version* other = catalog_.version(one.first);
    return one.second == offer.place() && one.first != own.id && other != nullptr &&
           other->facts.project == own.project;
  });
}

std::string Breaker::to_text() const {
  std::set<VersionId> tripped;
  for (const auto& [key, suspect] : suspects_) {
    if (!key.version || suspect.trips == 0) continue;
    // For a batch, it is the card that is suspected.
    const Version* version = catalog_.version(*key.version);
    if (version == nullptr || catalog_.project(version->facts.project).facts.traits.limits_failures)
      tripped.insert(*key.version);
  }
  std::string text;
  for (const auto& [key, suspect] : suspects_) {
    if (!key.version || !tripped.contains(*key.version)) continue;
    const Time until = suspect.until ? clock_.date_of(*suspect.until) : suspect.stored_until.value_or(Time{});
    text += fmt::format("aside {} {} {} {} {} {}", raw(*key.version), raw(key.place.value_or(kCpuId)),
                        suspect.failures, suspect.trips, suspect.longest.count(), to_unix(until));
    for (const std::int64_t witness : suspect.witnesses) text += fmt::format(" {}", witness);
    text += '\n';
  }
  return text;
}

void Breaker::load(const StoredLine& line) {
  const std::vector<double>& n = line.numbers;
  const auto in_range = [](double number) { return number >= 0 && number <= UINT32_MAX; };
  if (line.kind != "aside" || n.size() < 5 || !std::ranges::all_of(n, in_range)) return;
  const DeviceId place{static_cast<std::uint32_t>(n[0])};
  const auto count = [](double number) { return static_cast<int>(std::min(number, 1e6)); };
  Suspect& suspect = suspects_[{VersionId{line.id}, place != kCpuId ? std::optional{place} : std::nullopt}];
  suspect = {.failures = count(n[1]),
             .longest = Seconds{n[3]},
             .trips = count(n[2]),
             .stored_until = from_unix(n[4])};
  for (const double witness : std::span{n}.subspan(5))
    suspect.witnesses.insert(static_cast<std::int64_t>(witness));
}

std::set<VersionId> Breaker::versions() const {
  std::set<VersionId> ids;
  for (const auto& [key, suspect] : suspects_) {
    if (key.version) ids.insert(*key.version);
  }
  for (const auto& [version, place] : proven_) ids.insert(version);
  return ids;
}

std::array<Breaker::Key, 3> Breaker::keys_of(VersionId version, DeviceId place) {
  return {{{std::nullopt, place}, {version, std::nullopt}, {version, place}}};
}

std::string Breaker::label(const Key& key) const {
  const Card* card = key.place ? bookings_.card(*key.place) : nullptr;
  std::string place = card != nullptr ? coproc::label(card->device) : "this host";
  if (!key.version) return place;
  const std::string app = catalog_.label(*key.version);
  return key.place ? fmt::format("{} on {}", app, place) : app;
}

std::optional<Reason> Breaker::aside_reason(const Key& key) const {
  const auto found = suspects_.find(key);
  if (found == suspects_.end() || !found->second.until) return std::nullopt;
  return Reason{.cause = Cause::kSetAside,
                .subject = label(key),
                .have = static_cast<double>(found->second.failures),
                .until = clock_.date_of(*found->second.until)};
}

bool Breaker::works_elsewhere(const Process& failed, const Suspect& suspect) const {
  const auto elsewhere = [&](VersionId version, DeviceId place) {
    const Version* other = catalog_.version(version);
    return other != nullptr && other->facts.app == failed.entry->task.app && place != kCpuId &&
           !failed.is_on(place) && bookings_.card(place) != nullptr;
  };
  return std::ranges::any_of(proven_, [&](const auto& one) { return elsewhere(one.first, one.second); }) ||
         std::ranges::any_of(bookings_.processes(), [&](const auto& one) {
           const Process& other = one.second;
           return other.phase == Phase::kRunning && elsewhere(other.version, other.place()) &&
                  clock_.now() >= suspect.outlived_at(other);
         });
}

bool Breaker::has_another_card(const Process& failed) const {
  const Version* version = catalog_.version(failed.version);
  return version != nullptr && std::ranges::any_of(version->offers, [&](const Offer& offer) {
           return !offer.refusal && offer.card != nullptr && !failed.is_on(offer.place());
         });
}

const Breaker::Suspect& Breaker::count_failure(const Key& key, std::int64_t witness, const Process& failed) {
  Suspect& suspect = suspects_[key];
  ++suspect.failures;
  // A card outlives any number of apps, and two are enough to blame it.
  if (key.version || suspect.witnesses.size() < 2) suspect.witnesses.insert(witness);
  suspect.longest = std::max(suspect.longest, clock_.now() - failed.since);
  return suspect;
}

std::optional<Breaker::Trip> Breaker::trip(const Key& key, std::string_view finding, int least_trips) {
  Suspect& suspect = suspects_[key];
  if (suspect.until) return std::nullopt;
  suspect.trips = std::max(suspect.trips, least_trips);
  const Seconds pause = std::min(kFirstPause * std::pow(3.0, std::min(suspect.trips++, 9)), kLongestPause);
  suspect.until = clock_.now() + pause;
  Trip tripped{.culprit = label(key), .blames_card = !key.version, .place = key.place};
  tripped.notice = fmt::format(
      "{} is set aside after {} in a row: {}. It gets another try in {}.", tripped.culprit,
      count_of(static_cast<std::size_t>(suspect.failures), "failed task"), finding, stoker::to_string(pause));
  for (const auto& [id, process] : bookings_.processes()) {
    if (process.phase == Phase::kRunning && key.covers(process) && limits_failures(process) &&
        clock_.now() < suspect.outlived_at(process)) {
      tripped.doomed.push_back(&process);
    }
  }
  return tripped;
}

std::optional<Breaker::Trip> Breaker::judge_point(const Process& failed) {
  const auto failures = failed.cards.size() == 1 ? points_.record_failure(failed) : std::nullopt;
  if (!failures) return std::nullopt;
  const Key pair_key{failed.version, failed.place()};
  suspects_[pair_key].failures = *failures;
  auto tripped =
      trip(pair_key, "the tasks in between succeed on other cards, so suspect the card or its driver");
  if (tripped) tripped->blames_card = true;
  return tripped;
}

std::optional<Breaker::Trip> Breaker::judge(const Process& failed, const Suspect& app) {
  const auto [card_key, app_key, pair_key] = keys_of(failed.version, failed.place());
  const Suspect& card = count_failure(card_key, raw(failed.entry->task.app), failed);
  const Suspect& pair = count_failure(pair_key, 0, failed);
  const bool elsewhere = works_elsewhere(failed, card);
  if (card.failures >= kMostLost && elsewhere) {
    suspects_.erase(app_key);
    return trip(card_key, "the same app works on another card, so suspect the card or its driver");
  }
  if (pair.failures >= kMostLost && elsewhere) {
    suspects_.erase(app_key);
    return trip(pair_key, "it works on another card, and other apps work on this one");
  }
  if (app.failures >= kMostLost && !elsewhere && app.witnesses.size() > 1) {
    for (const std::int64_t witness : app.witnesses) {
      suspects_.erase({std::nullopt, static_cast<DeviceId>(witness)});
    }
    return trip(app_key, "it fails on every card that it has tried, so the cards are not to blame");
  }
  if (card.failures >= kMostLost && card.witnesses.size() > 1) {
    return trip(card_key, "several apps fail on it, so suspect the card or its driver");
  }
  if (pair.failures < kMostLost) return std::nullopt;
  suspects_.erase(card_key);
  return has_another_card(failed) ? trip(pair_key, "it has yet to show whether it works on another card")
                                  : trip(app_key, "it has no other card to try");
}

}  // namespace stoker::sched::policy
