// What the engine tells whoever wants to know.
#pragma once

#include <functional>
#include <vector>

#include "base/ids.h"
#include "client/engine/ended_task.h"
#include "coproc/device.h"
#include "sched/plan.h"

namespace stoker::client {

/// A span in which one task held cards, or only CPUs.
struct BusyInterval {
  TaskId task{};
  std::vector<coproc::DeviceId> cards;
  Instant from;
  Instant to;
};

struct EngineHooks {
  std::function<void(const BusyInterval&)> on_busy_interval;
  /// Called when a task that had been given these cards, or only CPUs, has ended for good.
  std::function<void(Outcome::Kind, const std::vector<coproc::DeviceId>& cards)> on_outcome;
  /// Called when a task begins to compute on the cards of its Start, or on CPUs; and when it ceases to, also
  /// for a pause.
  std::function<void(const sched::Start&, const TaskLabel&)> on_work_began;
  std::function<void(TaskId)> on_work_ceased;
  /// Called by the task's source.
  std::function<void(EndedTask)> on_task_ended;
  /// Called when a task fails on a card, which may be the first sign that the card has gone.
  std::function<void()> on_failure_on_card;
  /// Gets each notice that has a Notice::set_aside.
  std::function<void(const sched::Notice&)> on_set_aside;
  /// Called with whether any task has cards, which may be no change.
  std::function<void(bool)> on_cards_in_use;
  /// A failure on cards is delivered once this has called back, so that Engine::excuse_tasks_on() can come
  /// first.
  std::function<void(std::function<void()> then)> hear_from_cards;
  /// Called when the scheduler begins or ceases to need the cards' live state.
  std::function<void(bool)> on_wants_readings;
  /// The same for Plan::wants_readings_soon.
  std::function<void(bool)> on_wants_readings_soon;
  /// Called when Plan::cards_wanted changes.
  std::function<void(const std::vector<coproc::DeviceId>&)> on_cards_wanted;
  /// Called when the devices have been set, before anything is decided about them.
  std::function<void()> on_devices;
  /// Called when Scheduler::tuning_revision() has grown.
  std::function<void()> on_tuning_changed;
};

}  // namespace stoker::client
