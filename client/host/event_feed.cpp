#include "client/host/event_feed.h"

#include <sys/socket.h>

#include "coproc/wire.h"

namespace stoker::client {
namespace {

constexpr Seconds kListenOnFor{10};
constexpr Seconds kListenAgainAfter{60};
constexpr Seconds kTimeToCatchUp{10};

}  // namespace

EventFeed::EventFeed(Loop& loop, Callback callback, coproc::ProbeOptions options)
    : loop_(loop),
      callback_(std::move(callback)),
      options_(std::move(options)),
      next_start_(loop, [this] { start(); }),
      linger_(loop, [this] { stop(); }),
      patience_(loop, [this] { stop(kListenAgainAfter); }) {}

void EventFeed::set_cards(std::vector<std::string> uuids) {
  if (uuids == uuids_) return;
  uuids_ = std::move(uuids);
  next_start_.start();
}

void EventFeed::set_wanted(bool wanted) {
  if (std::exchange(wanted_, wanted) == wanted) return;
  if (!wanted && probe_) linger_.start(kListenOnFor);
  if (!wanted) return;
  linger_.stop();
  if (!probe_ && !next_start_.pending()) next_start_.start();
}

void EventFeed::catch_up(std::function<void()> then) {
  if (!probe_ || ::send(probe_->socket(), "?", 1, MSG_NOSIGNAL | MSG_DONTWAIT) != 1) return then();
  waiting_.push_back(std::move(then));
  if (!patience_.pending()) patience_.start(kTimeToCatchUp);
}

void EventFeed::start() {
  stop();
  if (!wanted_ || uuids_.empty()) return;
  std::vector<std::string> arguments = uuids_;
  arguments.insert(arguments.begin(), "events");
  probe_.emplace(options_, arguments);
  if (probe_->socket() < 0) return stop(kListenAgainAfter);
  watch_ = watch_fd(loop_, probe_->socket(), {.read = true}, [this](Readiness) { receive(); });
}

void EventFeed::receive() {
  while (probe_) {
    const auto line = probe_->read_line();
    if (line && !*line) return;
    const auto news = line ? coproc::decode_event_news(**line) : fail(line.error());
    if (!news) return stop(kListenAgainAfter);
    for (const coproc::CardEvent& event : news->events) callback_(event);
    for (int left = news->answered; left > 0 && !waiting_.empty(); --left) {
      const auto then = std::move(waiting_.front());
      waiting_.pop_front();
      waiting_.empty() ? patience_.stop() : patience_.start(kTimeToCatchUp);
      then();
    }
  }
}

void EventFeed::stop(std::optional<Seconds> retry) {
  watch_.reset();
  probe_.reset();
  linger_.stop();
  patience_.stop();
  if (retry) next_start_.start(*retry);
  for (const auto& then : std::exchange(waiting_, {})) then();
}

}  // namespace stoker::client
