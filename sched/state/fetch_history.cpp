#include "sched/state/fetch_history.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace stoker::sched::policy {

void FetchHistory::set_sources(std::span<const FetchSource> sources) {
  for (auto& [id, history] : projects_) {
    const auto found = std::ranges::find(sources, id, &FetchSource::project);
    history.source = found != sources.end() ? std::optional{*found} : std::nullopt;
  }
}

void FetchHistory::note_new_task(ProjectId id, std::optional<VersionId> version,
                                 std::optional<Time> deadline) {
  History& history = projects_.at(id);
  history.newest_deadline = std::max(history.newest_deadline, deadline);
  if (version && history.source) history.new_versions.insert(*version);
}

std::set<VersionId> FetchHistory::note_reply(ProjectId id) {
  History& history = projects_.at(id);
  if (const auto newest = std::exchange(history.newest_deadline, std::nullopt))
    history.deadline_span = *newest - clock_.date();
  return std::exchange(history.new_versions, {});
}

void FetchHistory::note_work(ProjectId id, std::span<const DeviceId> places) {
  History& history = projects_.at(id);
  for (const DeviceId place : places) {
    history.backoffs.erase(place);
    history.unfed.erase(place);
    history.useless_replies.erase(place);
    if (place != kCpuId) history.turned_down.clear();
  }
}

void FetchHistory::note_no_work(ProjectId id, std::span<const DeviceId> places, bool made_room) {
  History& history = projects_.at(id);
  // The clock's fraction of a second spreads hosts out as well as a random number would.
  const double spread = 0.5 + std::abs(std::fmod(clock_.now().time_since_epoch().count() * 997.3, 1.0));
  for (const DeviceId place : places) {
    Backoff& backoff = history.backoffs[place];
    const Seconds wait = std::min(Seconds{600} * std::exp2(std::min(backoff.count++, 8)), Seconds{86400});
    backoff.until = clock_.now() + wait * spread;
    history.unfed.insert(place);
    history.turned_down.insert(place);
    history.perhaps_at_limit.erase(place);
    if (!made_room && place != kCpuId) history.perhaps_at_limit.insert(place);
  }
}

bool FetchHistory::goes_without(ProjectId id, const Card& card) const {
  const History& history = projects_.at(id);
  if (history.unfed.contains(card.id()) && !history.may_have_room_for(card.id())) return true;
  const auto resource = resource_of(card.device);
  const std::optional<FetchSource>& source = history.source;
  return source && ((!source->barred_because.empty() && !source->barred_briefly) ||
                    (resource && source->refused[*resource]));
}

bool FetchHistory::has_had_its_turn(ProjectId id, DeviceId place) const {
  const History& history = projects_.at(id);
  return history.turned_down.contains(place) && !history.may_have_room_for(place);
}

double FetchHistory::availability(Side side) const {
  const double part = side == kCpuSide ? availability_.cpus : availability_.cards;
  return part > 0.1 ? std::min(part, 1.0) : 0.1;
}

const FetchSource* FetchHistory::source(ProjectId id) const {
  const std::optional<FetchSource>& known = projects_.at(id).source;
  return known ? &*known : nullptr;
}

std::optional<Instant> FetchHistory::backed_off_until(ProjectId id, DeviceId place) const {
  if (projects_.at(id).may_have_room_for(place)) return std::nullopt;
  const auto& backoffs = projects_.at(id).backoffs;
  const auto found = backoffs.find(place);
  if (found == backoffs.end() || found->second.until <= clock_.now()) return std::nullopt;
  return found->second.until;
}

std::set<ProjectId> FetchHistory::projects() const {
  std::set<ProjectId> ids;
  for (const auto& [id, history] : projects_) ids.insert(id);
  return ids;
}

}  // namespace stoker::sched::policy
