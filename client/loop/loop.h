// The one thread on which all of the client's state lives, over libuv.
//
// Nothing on it may wait: hashing, syncing and deleting go through in_background(). Timers follow a
// Clock and not libuv's own, so that a test can skip an hour of back-off.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>

#include "base/units.h"

struct uv_loop_s;

namespace stoker::client {

class Clock {
 public:
  virtual ~Clock() = default;
  [[nodiscard]] virtual Time now() const = 0;
  [[nodiscard]] virtual Instant uptime() const = 0;
};

[[nodiscard]] const Clock& system_clock();

class Timer;

/// Outlives every timer and watch made on it. Any of those may be destroyed inside its own callback.
class Loop {
 public:
  explicit Loop(const Clock& clock = system_clock());
  Loop(const Loop&) = delete;
  Loop& operator=(const Loop&) = delete;
  /// Waits for background work, but drops what was to follow it.
  ~Loop();

  [[nodiscard]] Time now() const { return clock_.now(); }
  [[nodiscard]] Instant uptime() const { return clock_.uptime(); }
  [[nodiscard]] Moment moment() const { return {now(), uptime()}; }

  /// Handles events until stop().
  void run();
  void stop();
  /// Waits for one event, and handles it.
  void wait();
  /// Handles what is due, without waiting.
  void poll();

  /// Calls `work` on another thread, then `then` on this one with what it returned. `work` must own all
  /// that it touches.
  template <class Work, class Then>
  void in_background(Work work, Then then) {
    auto value = std::make_shared<std::optional<decltype(work())>>();
    queue_work([value, work = std::move(work)]() mutable { value->emplace(work()); },
               [value, then = std::move(then)]() mutable { then(std::move(**value)); });
  }

  /// Whether any in_background() call has yet to reach its `then`.
  [[nodiscard]] bool working() const { return unfinished_work_ > 0; }

  [[nodiscard]] uv_loop_s* native() const;

 private:
  friend class Timer;
  struct Native;
  using Agenda = std::multimap<Instant, Timer*>;

  void queue_work(std::function<void()> work, std::function<void()> then);
  void fire_timers();
  void arm();

  const Clock& clock_;
  std::unique_ptr<Native> native_;
  Agenda agenda_;
  int unfinished_work_ = 0;
  bool closing_ = false;
};

/// Calls back once for each start().
class Timer {
 public:
  Timer(Loop& loop, std::function<void()> callback) : loop_(loop), callback_(std::move(callback)) {}
  Timer(const Timer&) = delete;
  Timer& operator=(const Timer&) = delete;
  ~Timer() { stop(); }

  /// Replaces any earlier start. No delay means the loop's next turn.
  void start(Seconds delay = {});
  /// The same, but at the nearest whole second of the clock, so that periodic timers share their wake-ups.
  void start_on_beat(Seconds delay);
  void stop();
  [[nodiscard]] bool pending() const { return entry_.has_value(); }

 private:
  friend class Loop;
  void start_at(Instant due);

  Loop& loop_;
  std::function<void()> callback_;
  std::optional<Loop::Agenda::iterator> entry_;
};

}  // namespace stoker::client
