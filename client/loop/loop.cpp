#include "client/loop/loop.h"

#include <uv.h>

#include <algorithm>
#include <cmath>

namespace stoker::client {
namespace {

class SystemClock : public Clock {
 public:
  [[nodiscard]] Time now() const override { return std::chrono::system_clock::now(); }
  [[nodiscard]] Instant uptime() const override { return std::chrono::steady_clock::now(); }
};

}  // namespace

const Clock& system_clock() {
  static const SystemClock clock;
  return clock;
}

struct Loop::Native {
  uv_loop_t loop{};
  uv_timer_t alarm{};
  // Timers that are due run from here. libuv would run a timer that restarts itself without delay for
  // ever, and never look at its descriptors.
  uv_idle_t next_turn{};
};

Loop::Loop(const Clock& clock) : clock_(clock), native_(std::make_unique<Native>()) {
  if (uv_loop_init(&native_->loop) != 0) std::abort();
  native_->loop.data = this;
  uv_timer_init(&native_->loop, &native_->alarm);
  uv_idle_init(&native_->loop, &native_->next_turn);
}

Loop::~Loop() {
  closing_ = true;
  uv_close(reinterpret_cast<uv_handle_t*>(&native_->alarm), nullptr);
  uv_close(reinterpret_cast<uv_handle_t*>(&native_->next_turn), nullptr);
  while (uv_run(&native_->loop, UV_RUN_DEFAULT) != 0) {
  }
  uv_loop_close(&native_->loop);
}

uv_loop_s* Loop::native() const { return &native_->loop; }

void Loop::run() { uv_run(native(), UV_RUN_DEFAULT); }

void Loop::stop() { uv_stop(native()); }

void Loop::wait() { uv_run(native(), UV_RUN_ONCE); }

void Loop::poll() {
  arm();
  uv_run(native(), UV_RUN_NOWAIT);
}

void Loop::queue_work(std::function<void()> work, std::function<void()> then) {
  struct QueuedWork {
    uv_work_t native;
    std::function<void()> work;
    std::function<void()> then;
  };
  auto* request = new QueuedWork{{}, std::move(work), std::move(then)};
  request->native.data = request;
  ++unfinished_work_;
  uv_queue_work(
      native(), &request->native, [](uv_work_t* own) { static_cast<QueuedWork*>(own->data)->work(); },
      [](uv_work_t* own, int /*status*/) {
        const std::unique_ptr<QueuedWork> done{static_cast<QueuedWork*>(own->data)};
        auto& self = *static_cast<Loop*>(own->loop->data);
        --self.unfinished_work_;
        if (!self.closing_) done->then();
      });
}

void Loop::fire_timers() {
  const Instant began = uptime();
  for (auto turns = agenda_.size(); turns > 0 && !agenda_.empty() && agenda_.begin()->first <= began;
       --turns) {
    Timer& timer = *agenda_.begin()->second;
    timer.stop();
    const auto callback = timer.callback_;  // The call may destroy the timer.
    callback();
  }
  arm();
}

void Loop::arm() {
  if (closing_) return;
  uv_timer_stop(&native_->alarm);
  uv_idle_stop(&native_->next_turn);
  if (agenda_.empty()) return;
  const double wait = (agenda_.begin()->first - uptime()).count();
  if (wait <= 0) {
    uv_idle_start(&native_->next_turn,
                  [](uv_idle_t* idle) { static_cast<Loop*>(idle->loop->data)->fire_timers(); });
    return;
  }
  constexpr double kLongestWait = 86400;
  uv_update_time(native());
  // libuv counts whole milliseconds; waking early would cost a second wake-up.
  uv_timer_start(
      &native_->alarm, [](uv_timer_t* alarm) { static_cast<Loop*>(alarm->loop->data)->arm(); },
      static_cast<std::uint64_t>(std::ceil(std::min(wait, kLongestWait) * 1000)) + 1, 0);
}

void Timer::start(Seconds delay) { start_at(loop_.uptime() + delay); }

void Timer::start_on_beat(Seconds delay) {
  start_at(std::chrono::round<std::chrono::seconds>(loop_.uptime() + delay));
}

void Timer::start_at(Instant due) {
  stop();
  entry_ = loop_.agenda_.emplace(due, this);
  loop_.arm();
}

void Timer::stop() {
  if (entry_) loop_.agenda_.erase(*entry_);
  entry_.reset();
}

}  // namespace stoker::client
