#include "client/history/cards/meter.h"

namespace stoker::client::history {
namespace {

/// Each vendor's probe brings news of its own, and they make one round.
constexpr Seconds kBetweenRounds{1};

}  // namespace

Meter::Meter(Loop& loop, Shortages& shortages, LiveReadings::Callback callback)
    : loop_(loop),
      callback_(std::move(callback)),
      readings_(loop, shortages, std::bind_front(&Meter::take, this)),
      timer_(loop, [this] { ask(); }) {}

void Meter::read_within(Seconds delay) {
  if (timer_.pending() && due_ <= loop_.uptime() + delay) return;
  due_ = loop_.uptime() + delay;
  timer_.start(delay);
}

void Meter::stop() {
  timer_.stop();
  readings_.set_wanted(false);
  last_round_.reset();
}

void Meter::ask() {
  if (last_round_) return;
  readings_.set_wanted(true);
  if (!readings_.has_heard_all()) return;
  stop();  // No card can be read.
  callback_({});
}

void Meter::take(const std::vector<coproc::Reading>& readings) {
  const Instant now = loop_.uptime();
  if (!readings_.has_heard_all() || (last_round_ && now - *last_round_ < kBetweenRounds)) return;
  last_round_ = now;
  if (now >= stays_until_) {
    readings_.set_wanted(false);
    last_round_.reset();
  }
  callback_(readings);
}

}  // namespace stoker::client::history
