// Every study, of versions that are here and of those that are only remembered, and what the host offers
// them.
#pragma once

#include <set>

#include "sched/state/basics.h"
#include "sched/tuner/study.h"
#include "sched/work.h"

namespace stoker::sched::policy {

class Studies {
 public:
  /// Makes one if there is none. It stays where it is until trim() drops it.
  /// A card that lacks the MPS which others of its model have is `apart`, and is studied as another model.
  tuner::Study& open(const AppVersion& version, std::string label, const coproc::Device& card, bool apart);
  /// Drops the studies that never began, and the oldest beyond a bound, apart from those `in_use`.
  void trim(const std::set<const tuner::Study*>& in_use);
  /// Null if there is none.
  [[nodiscard]] tuner::Study* find(std::string_view key);
  /// By key.
  [[nodiscard]] const std::map<std::string, tuner::Study, std::less<>>& all() const { return studies_; }
  void note_change() { ++revision_; }
  [[nodiscard]] std::uint64_t revision() const { return revision_; }

  void set_mps_obstacle(DeviceId card, std::string obstacle) { mps_obstacles_[card] = std::move(obstacle); }
  void set_mps_obstacle(VersionId version, DeviceId card, std::string obstacle) {
    own_mps_obstacles_[{version, card}] = std::move(obstacle);
  }
  /// Empty if there is none.
  [[nodiscard]] std::string mps_obstacle(VersionId version, DeviceId card) const;
  void forget_version(VersionId version);

  [[nodiscard]] std::string to_text() const;
  void load(std::string_view text);

 private:
  std::map<std::string, tuner::Study, std::less<>> studies_;
  std::map<DeviceId, std::string> mps_obstacles_;
  std::map<std::pair<VersionId, DeviceId>, std::string> own_mps_obstacles_;
  std::uint64_t revision_ = 0;
};

/// Whether it has a result, or has been looking for one.
[[nodiscard]] bool has_begun(const tuner::Study& study);

}  // namespace stoker::sched::policy
