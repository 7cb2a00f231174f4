// Keeps in touch with one daemon, on a thread of its own, so that a host which hangs holds up no other.
//
// A status costs the daemon a walk over its tasks and turns its cards' readings on, so one is fetched only
// for a page that is open. Otherwise a small call now and then finds out when the host goes down.
#pragma once

#include <condition_variable>
#include <mutex>
#include <thread>

#include "client/web/address.h"
#include "client/web/last_seen.h"

namespace stoker::client::web {

struct Sighting {
  std::string problem;   ///< Why it counts as down. Empty if it is up.
  Seconds silent_for{};  ///< How long the call that is under way has waited.
  std::optional<Time> last_seen;
  std::string reports;  ///< The latest `<status>` and `<notices>`, also of a host that is down by now.
};

class Watcher {
 public:
  Watcher(Address address, LastSeen last_seen);
  ~Watcher();

  /// Has a status fetched, unless the latest was asked for after `oldest`.
  void want(Instant oldest);
  /// Waits for that status until `limit`.
  [[nodiscard]] Sighting await(Instant oldest, Instant limit);
  [[nodiscard]] Sighting latest();

 private:
  void watch();
  [[nodiscard]] Result<std::string> call(bool for_status);
  [[nodiscard]] Sighting sighting() const;

  const Address address_;
  // Only the thread uses these two.
  LastSeen last_seen_;
  std::optional<rpc::Caller> daemon_;

  std::mutex mutex_;
  std::condition_variable changed_;
  Sighting sighting_;
  std::optional<Instant> calling_since_;
  Instant status_asked_ = Instant::min();  ///< Of the latest that has succeeded or failed.
  Instant wanted_ = Instant::min();
  bool stopping_ = false;
  std::thread thread_;
};

}  // namespace stoker::client::web
