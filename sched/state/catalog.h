// The projects and their app versions, and which version could ever run where. That changes only with the
// host, the cards, the rules or the versions, so it is not worked out on the way from one task to the next.
#pragma once

#include <map>

#include "sched/state/offers.h"

namespace stoker::sched::policy {

struct KnownProject {
  Project facts;
  PerSide<double> share{};  ///< With the user's rules applied.
  std::optional<SourceLine> share_rule;
};

class Catalog {
 public:
  void put_project(Project project);
  /// Its versions must have been removed.
  void remove_project(ProjectId id);
  void put_version(AppVersion version);
  void remove_version(VersionId id);

  /// For a change of the host, the cards or the rules.
  void mark_stale() { stale_ = true; }
  /// While it is, nothing may read an offer or a share.
  [[nodiscard]] bool stale() const { return stale_; }
  void refresh(const Host& host, const Rules& rules, std::span<const Card> cards,
               const std::function<Tuned(const Offer&)>& tune);
  /// Grows with each refresh.
  [[nodiscard]] std::uint64_t revision() const { return revision_; }

  [[nodiscard]] const std::map<ProjectId, KnownProject>& projects() const { return projects_; }
  [[nodiscard]] const KnownProject& project(ProjectId id) const { return projects_.at(id); }
  [[nodiscard]] const std::map<VersionId, Version>& versions() const { return versions_; }
  /// Null if it has been removed, as it may be while a process of it is still there.
  [[nodiscard]] const Version* version(VersionId id) const;
  /// How a version runs in one place. Null if it no longer may. For `alone`, see Version::on().
  [[nodiscard]] const Offer* offer(VersionId id, DeviceId place, bool alone = false) const;
  /// "app sieve (cuda) of Project"
  [[nodiscard]] std::string label(VersionId id) const;

  void check(Faults& faults) const;

 private:
  std::map<ProjectId, KnownProject> projects_;
  std::map<VersionId, Version> versions_;
  bool stale_ = true;
  std::uint64_t revision_ = 0;
};

}  // namespace stoker::sched::policy
