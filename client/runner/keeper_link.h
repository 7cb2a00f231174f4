// The client's side of client/keeper/wire.h. Starting a task and adopting one differ only in the first step.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "client/keeper/wire.h"
#include "client/loop/watch.h"

namespace stoker::client {

/// Names a keeper's socket. It is random, so a reused process id is never taken for a task.
enum class KeeperToken : std::int64_t {};
[[nodiscard]] KeeperToken new_keeper_token();

/// What a keeper inherits.
struct KeeperSetup {
  Path program;
  Path slot;
  std::vector<std::string> environment;  ///< "NAME=value"
  UniqueFd out;
  UniqueFd err;
  int record = -1;
  UniqueFd ruleset;  ///< None for a task that is not confined.
};

class KeeperLink {
 public:
  struct Events {
    std::function<void(keeper::Hello, UniqueFd gate)> greeted;
    std::function<void()> gone;  ///< May destroy the link.
  };

  KeeperLink(Loop& loop, Events events) : loop_(loop), events_(std::move(events)) {}
  KeeperLink(const KeeperLink&) = delete;
  KeeperLink& operator=(const KeeperLink&) = delete;

  /// Starts a keeper, which waits for its orders. Returns its process id.
  [[nodiscard]] Result<int> spawn(KeeperToken token, const KeeperSetup& setup);
  [[nodiscard]] Result<> order(const keeper::Orders& orders, const std::vector<std::string>& argv);

  /// Finds a keeper that an earlier client left. False if it has exited.
  [[nodiscard]] bool connect(KeeperToken token);

  void send(keeper::Request request);

 private:
  void read_packet();

  Loop& loop_;
  Events events_;
  int child_ = 0;  ///< 0 for an adopted keeper, which init reaps.
  UniqueFd socket_;
  Watch watch_;
};

/// The record in `file`, if a keeper has written one since the host started.
[[nodiscard]] std::optional<keeper::Record> read_keeper_record(const UniqueFd& file);

}  // namespace stoker::client
