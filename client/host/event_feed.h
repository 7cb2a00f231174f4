// NVML's events, from a probe that stays up while they are wanted and a little longer. One that is always up
// was turned down: it would keep idle cards awake, and their driver from being reset or unloaded.
//
// When the cards change, the next probe listens before the last one ends. An event may then be told twice.
#pragma once

#include <deque>
#include <functional>
#include <memory>

#include "client/loop/watch.h"
#include "coproc/card_event.h"
#include "coproc/probe_process.h"

namespace stoker::client {

class EventFeed {
 public:
  /// It may call anything here.
  using Callback = std::function<void(const coproc::CardEvent&)>;

  EventFeed(Loop& loop, Callback callback, coproc::ProbeOptions options = {});

  /// Whole cards' UUIDs. This and the next cost nothing if they change nothing.
  void set_cards(std::vector<std::string> uuids);
  void set_wanted(bool wanted);
  /// Calls back once all that has happened until now has been told, or there is no hope of that.
  void catch_up(std::function<void()> then);

 private:
  void start();
  void listen(std::unique_ptr<coproc::ProbeProcess> probe);
  void ask(std::function<void()> then);
  void receive();
  void stop(std::optional<Seconds> retry = {});

  Loop& loop_;
  Callback callback_;
  coproc::ProbeOptions options_;
  std::vector<std::string> uuids_;
  bool wanted_ = false;
  std::unique_ptr<coproc::ProbeProcess> probe_;
  Watch watch_;
  std::unique_ptr<coproc::ProbeProcess> successor_;
  Watch successor_watch_;
  bool successor_listens_ = false;
  std::vector<std::function<void()>> for_successor_;  ///< Requests that only it can answer in full.
  std::deque<std::function<void()>> waiting_;  ///< One for each request that the probe has yet to answer.
  Timer next_start_;
  Timer linger_;
  Timer patience_;
};

}  // namespace stoker::client
