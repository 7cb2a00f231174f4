#include "api/core/control.h"

#include <utility>

namespace stoker::api {
namespace {

thread_local int section_depth = 0;

}  // namespace

void Control::hear(std::string_view message) {
  const auto has = [&](std::string_view tag) { return message.find(tag) != std::string_view::npos; };
  const Lock lock{mutex_};
  if (has("<suspend/>")) suspended_ = true;
  if (has("<resume/>")) suspended_ = false;
  if (has("<checkpoint/>")) checkpoint_asked_ = true;
  if (has("<quit/>")) quit_ = true;
  if (has("<abort/>")) abort_ = true;
  changed_.notify_all();
}

void Control::open_gate() {
  {
    const Lock lock{mutex_};
    gate_open_ = true;
  }
  changed_.notify_all();
}

bool Control::suspended() const {
  const Lock lock{mutex_};
  return suspended_;
}

bool Control::in_critical_section() const {
  const Lock lock{mutex_};
  return threads_in_sections_ > 0;
}

Verdict Control::safe_point(bool checkpoint_due) {
  if (section_depth > 0) return Verdict::kCarryOn;
  Lock lock{mutex_};
  if (suspended_) halt(lock, [&] { return !suspended_ || stopping() || checkpoint_asked_; });
  // An app that keeps no checkpoint lets its last chance pass, and is stopped at its next safe point.
  if (abort_ || last_chance_ == std::this_thread::get_id()) return stop(lock);
  if (quit_) {
    if (last_chance_ != std::thread::id{}) return Verdict::kCarryOn;
    last_chance_ = std::this_thread::get_id();
    return Verdict::kCheckpoint;
  }
  return std::exchange(checkpoint_asked_, false) || checkpoint_due ? Verdict::kCheckpoint : Verdict::kCarryOn;
}

Verdict Control::after_checkpoint() {
  if (section_depth > 0) return Verdict::kCarryOn;
  Lock lock{mutex_};
  if (suspended_) halt(lock, [&] { return !suspended_ || stopping(); });
  return stopping() ? stop(lock) : Verdict::kCarryOn;
}

Verdict Control::wait_for_gate() {
  Lock lock{mutex_};
  const bool critical = section_depth > 0;
  changed_.wait(lock, [&] { return stopping() || (gate_open_ && (critical || !suspended_)); });
  if (!stopping() || (critical && gate_open_)) return Verdict::kCarryOn;
  if (critical) --threads_in_sections_;  // The cards will never come, so the section cannot be finished.
  return stop(lock);
}

void Control::let_threads_end() {
  const Lock lock{mutex_};
  --threads_halting_;
  changed_.notify_all();
}

void Control::begin_critical() {
  if (section_depth++ > 0) return;
  Lock lock{mutex_};
  changed_.wait(lock, [&] { return threads_halting_ == 0; });
  ++threads_in_sections_;
}

void Control::end_critical() {
  if (section_depth == 0 || --section_depth > 0) return;
  const Lock lock{mutex_};
  --threads_in_sections_;
  changed_.notify_all();
}

void Control::serve_critical_section() { section_depth = 1; }

bool Control::try_halt() {
  const Lock lock{mutex_};
  if (threads_in_sections_ > 0) return false;
  ++threads_halting_;
  return true;
}

void Control::halt(Lock& lock, const std::function<bool()>& released) {
  ++threads_halting_;
  changed_.wait(lock, released);
  --threads_halting_;
  changed_.notify_all();
}

Verdict Control::stop(Lock& lock) {
  ++threads_halting_;
  changed_.wait(lock, [&] { return threads_in_sections_ <= 0; });
  return abort_ ? Verdict::kAbort : Verdict::kQuit;
}

}  // namespace stoker::api
