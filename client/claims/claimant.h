// A foreground batch's side of sharing a host's cards: it claims those that its scheduler wants, and gives
// each back the moment that it is no longer wanted.
//
// A claim is posted first and checked afterwards, so of two rivals at least one sees the other, and steps
// back. A lock around both steps was turned down: a stopped process could hold it for ever.
#pragma once

#include <set>

#include "client/claims/board.h"
#include "client/engine/engine.h"

namespace stoker::client::claims {

class Claimant {
 public:
  /// Before the engine knows its devices.
  Claimant(Loop& loop, Engine& engine, Log log, Path folder = board_folder());

 private:
  void review();
  /// The cards of the task that this batch runs in, if any. To wait for those would be to wait for itself.
  [[nodiscard]] std::set<coproc::DeviceId> inherited(std::span<const Notice> notices) const;
  void claim_wanted(std::vector<Notice>& notices, const std::set<coproc::DeviceId>& given);
  void post_claims();
  [[nodiscard]] bool waits_for(const Notice& daemon, bool leaving);
  void tell_once(coproc::DeviceId card, const std::string& news);

  Loop& loop_;
  Engine& engine_;
  Log log_;
  Board board_;
  Timer timer_;
  std::vector<int> ancestors_;
  std::vector<coproc::DeviceId> wanted_;
  std::map<coproc::DeviceId, Instant> claimed_at_;
  std::set<std::pair<coproc::DeviceId, std::string>> told_;
  sched::Claims claims_{.asks_first = true};
};

}  // namespace stoker::client::claims
