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
  successor_ ? for_successor_.push_back(std::move(then)) : ask(std::move(then));
}

void EventFeed::ask(std::function<void()> then) {
  if (!probe_ || ::send(probe_->socket(), "?", 1, MSG_NOSIGNAL | MSG_DONTWAIT) != 1) return then();
  waiting_.push_back(std::move(then));
  if (!patience_.pending()) patience_.start(kTimeToCatchUp);
}

void EventFeed::start() {
  if (uuids_.empty() || (!wanted_ && !probe_)) return stop();
  std::vector<std::string> arguments = uuids_;
  arguments.insert(arguments.begin(), "events");
  auto next = std::make_unique<coproc::ProbeProcess>(options_, arguments);
  if (next->socket() < 0) return next_start_.start(kListenAgainAfter);
  if (!probe_) return listen(std::move(next));
  successor_listens_ = false;
  successor_watch_ = watch_fd(loop_, next->socket(), {.read = true}, [this](Readiness) {
    successor_listens_ = true;
    ask([] {});
    successor_watch_.reset();
  });
  successor_ = std::move(next);
  patience_.start(kTimeToCatchUp);
}

void EventFeed::listen(std::unique_ptr<coproc::ProbeProcess> probe) {
  watch_ = watch_fd(loop_, probe->socket(), {.read = true}, [this](Readiness) { receive(); });
  probe_ = std::move(probe);
  patience_.stop();
  for (auto& then : std::exchange(for_successor_, {})) ask(std::move(then));
}

void EventFeed::receive() {
  while (probe_) {
    const auto line = probe_->read_line();
    if (line && !*line) {
      if (successor_ && successor_listens_ && waiting_.empty()) listen(std::move(successor_));
      return;
    }
    const auto news = line ? coproc::decode_event_news(**line) : fail(line.error());
    if (!news) return stop(kListenAgainAfter);
    for (const coproc::CardEvent& event : news->events) callback_(event);
    for (int left = news->answered; left > 0 && !waiting_.empty(); --left) {
      const auto then = std::move(waiting_.front());
      waiting_.pop_front();
      waiting_.empty() && !successor_ ? patience_.stop() : patience_.start(kTimeToCatchUp);
      then();
    }
  }
}

void EventFeed::stop(std::optional<Seconds> retry) {
  if (retry) next_start_.start(successor_ ? Seconds{} : *retry);
  watch_.reset();
  probe_.reset();
  successor_watch_.reset();
  successor_.reset();
  linger_.stop();
  patience_.stop();
  for (const auto& then : std::exchange(waiting_, {})) then();
  for (const auto& then : std::exchange(for_successor_, {})) then();
}

}  // namespace stoker::client
