// What work fetch remembers between requests: whom it may ask, what came of asking, and which cards it is
// filling up.
#pragma once

#include <map>
#include <set>
#include <span>

#include "sched/fetch.h"
#include "sched/state/basics.h"

namespace stoker::sched::policy {

class FetchHistory {
 public:
  explicit FetchHistory(const Clock& clock) : clock_(clock) {}

  void open(ProjectId id) { projects_.try_emplace(id); }
  void forget(ProjectId id) { projects_.erase(id); }
  /// A project that is not among them has no server.
  void set_sources(std::span<const FetchSource> sources);
  void set_availability(Availability availability) { availability_ = availability; }
  /// The cards, or kCpuId, that ran low and are not yet full again.
  void set_refilling(std::set<DeviceId> places) { refilling_ = std::move(places); }

  void note_new_task(ProjectId id, std::optional<VersionId> version, std::optional<Time> deadline);
  /// A reply has come, and its tasks have been noted. Returns their versions.
  std::set<VersionId> note_reply(ProjectId id);
  /// These places have been sent work.
  void note_work(ProjectId id, std::span<const DeviceId> places);
  /// They have asked in vain, and are backed off. Unless the request `made_room`, the cause may be a limit on
  /// the host's tasks, so for a card the refusal does not hold against a request that does.
  void note_no_work(ProjectId id, std::span<const DeviceId> places, bool made_room);
  /// They have been sent only what is given back. Returns how often in a row.
  int note_useless_work(ProjectId id, DeviceId place) { return ++projects_.at(id).useless_replies[place]; }
  void end_backoff(ProjectId id, DeviceId place) { projects_.at(id).backoffs.erase(place); }
  void end_backoffs(ProjectId id) { projects_.at(id).backoffs.clear(); }

  /// Null for a project without a server.
  [[nodiscard]] const FetchSource* source(ProjectId id) const;
  /// Nothing unless that is still to come.
  [[nodiscard]] std::optional<Instant> backed_off_until(ProjectId id, DeviceId place) const;
  /// Whether the card cannot expect work of its own from the project for now.
  [[nodiscard]] bool goes_without(ProjectId id, const Card& card) const;
  /// Whether it has asked in vain since any card last got work there.
  [[nodiscard]] bool has_had_its_turn(ProjectId id, DeviceId place) const;
  /// As a server takes it, which is never less than a tenth.
  [[nodiscard]] double availability(Side side) const;
  /// How far off the deadlines were in its last reply that had tasks.
  [[nodiscard]] std::optional<Seconds> deadline_span(ProjectId id) const {
    return projects_.at(id).deadline_span;
  }
  [[nodiscard]] bool refilling(DeviceId place) const { return refilling_.contains(place); }
  [[nodiscard]] std::set<ProjectId> projects() const;

 private:
  struct Backoff {
    int count = 0;
    Instant until;
  };

  struct History {
    std::optional<FetchSource> source;
    std::map<DeviceId, Backoff> backoffs;
    std::set<DeviceId> unfed;  ///< Unlike a back-off, this ends only with work.
    std::set<DeviceId> turned_down;
    std::set<DeviceId> perhaps_at_limit;
    std::map<DeviceId, int> useless_replies;
    std::set<VersionId> new_versions;
    std::optional<Time> newest_deadline;
    std::optional<Seconds> deadline_span;

    [[nodiscard]] bool may_have_room_for(DeviceId place) const {
      return source && source->makes_room && perhaps_at_limit.contains(place);
    }
  };

  const Clock& clock_;
  std::map<ProjectId, History> projects_;
  std::set<DeviceId> refilling_;
  Availability availability_;
};

}  // namespace stoker::sched::policy
