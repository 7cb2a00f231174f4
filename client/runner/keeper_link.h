// The client's side of client/runner/keeper/wire.h. Starting a task and adopting one differ only in the first
// step.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "client/loop/watch.h"
#include "client/runner/keeper/wire.h"
#include "client/runner/keeper_token.h"

namespace stoker::client {

[[nodiscard]] KeeperToken new_keeper_token();

/// What a keeper inherits.
struct KeeperSetup {
  Path program;
  Path slot;
  std::vector<std::string> environment;  ///< "NAME=value"
  UniqueFd out;
  UniqueFd err;
  int record = -1;
  UniqueFd ruleset;     ///< None for a task that is not confined.
  UniqueFd mps_lease;   ///< None for a task that is not under MPS.
  UniqueFd view;        ///< Goes with the ruleset.
  Path working_folder;  ///< Empty for the slot.
};

/// A keeper whose app has finished its task and waits for another. Dropping it sends both home.
struct RestingKeeper {
  int child = 0;
  UniqueFd socket;
};

class KeeperLink {
 public:
  struct Events {
    std::function<void(keeper::Hello, UniqueFd gate)> greeted;
    std::function<void()> gone;  ///< It has exited, or rests. May destroy the link.
  };

  KeeperLink(Loop& loop, Events events) : loop_(loop), events_(std::move(events)) {}
  KeeperLink(const KeeperLink&) = delete;
  KeeperLink& operator=(const KeeperLink&) = delete;

  /// Starts a keeper, or wakes the resting one, which then waits for its orders. Returns its process id.
  [[nodiscard]] Result<int> spawn(KeeperToken token, const KeeperSetup& setup,
                                  std::optional<RestingKeeper> resting);
  [[nodiscard]] Result<> order(const keeper::Orders& orders, const std::vector<std::string>& argv);

  /// Finds a keeper that an earlier client left. False if it has exited.
  [[nodiscard]] Result<bool> connect(KeeperToken token);

  void send(keeper::Signal signal);
  /// For a keeper that has had no orders, has exited or has been killed.
  void hang_up();

  /// Gives up the keeper, if it rests.
  [[nodiscard]] std::optional<RestingKeeper> take_resting();
  /// Watches a keeper while it rests.
  void hold(RestingKeeper resting);
  /// Tells it that no other task will come. It is gone once its app has exited.
  void dismiss();

 private:
  void watch();
  void read_packet();

  Loop& loop_;
  Events events_;
  int child_ = 0;  ///< 0 for an adopted keeper, which init reaps.
  bool resting_ = false;
  UniqueFd socket_;
  UniqueFd room_for_gate_;  ///< The kernel drops a descriptor that comes when there is no room for it.
  Watch watch_;
};

/// The record in `file`, if a keeper has written one since the host started.
[[nodiscard]] std::optional<keeper::Record> read_keeper_record(const UniqueFd& file);

}  // namespace stoker::client
