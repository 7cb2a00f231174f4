// What the client has asked for, and when the app may be held or stopped for it. The monitor's thread writes
// requests here; the app's threads meet them at safe points. No I/O happens in this class.
#pragma once

#include <condition_variable>
#include <functional>
#include <mutex>
#include <string_view>
#include <thread>

namespace stoker::api {

/// What a thread does after a safe point. With kQuit and kAbort, no critical section is open or can open.
enum class Verdict { kCarryOn, kCheckpoint, kQuit, kAbort };

class Control {
 public:
  /// A message from channel 0.
  void hear(std::string_view message);
  void open_gate();
  [[nodiscard]] bool suspended() const;
  [[nodiscard]] bool in_critical_section() const;

  /// These three block while the task is suspended.
  [[nodiscard]] Verdict safe_point(bool checkpoint_due);
  [[nodiscard]] Verdict after_checkpoint();
  [[nodiscard]] Verdict wait_for_gate();

  /// After a verdict to stop, for an app that ends by itself: its threads must not wait for the exit.
  void let_threads_end();

  void begin_critical();
  void end_critical();
  /// Marks this thread as one that works only while another holds a critical section for it.
  static void serve_critical_section();
  /// Keeps critical sections from opening, unless one is open.
  [[nodiscard]] bool try_halt();

 private:
  using Lock = std::unique_lock<std::mutex>;

  [[nodiscard]] bool stopping() const { return quit_ || abort_; }
  /// Waits until `released`, and lets no critical section open meanwhile.
  void halt(Lock& lock, const std::function<bool()>& released);
  [[nodiscard]] Verdict stop(Lock& lock);

  mutable std::mutex mutex_;
  std::condition_variable changed_;
  bool gate_open_ = false;
  bool suspended_ = false;
  bool quit_ = false;
  bool abort_ = false;
  bool checkpoint_asked_ = false;
  std::thread::id last_chance_;  ///< The thread that was told to checkpoint before quitting.
  int threads_in_sections_ = 0;
  int threads_halting_ = 0;
};

}  // namespace stoker::api
