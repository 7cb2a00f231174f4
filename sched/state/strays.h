// Finds the batches whose program ignores the card that it is given, so that their tasks can be isolated.
//
// Isolating every batch was turned down: `--device` would always be 0, and programs that set
// CUDA_VISIBLE_DEVICES from it, or pass it to nvidia-smi, would all end up on one card.
#pragma once

#include "sched/state/bookings.h"
#include "sched/state/plan_builder.h"

namespace stoker::sched::policy {

class Strays {
 public:
  explicit Strays(const Clock& clock) : clock_(clock) {}

  /// For a task that sees other cards than its own.
  void watch(const Process& process) { unseen_.insert(process.id()); }
  /// For a running task: asks for readings while it is likely to open a card, and may open the wrong one.
  void ask(const Process& process, PlanBuilder& plan);
  /// A running task has been seen on another card. Returns whether it is to start again.
  [[nodiscard]] bool note_astray(const Process& process);
  void note_on_own_card(const Process& process);
  void forget(TaskId id) { unseen_.erase(id); }
  void forget(VersionId id) { versions_.erase(id); }

  [[nodiscard]] bool isolates(VersionId id) const;

 private:
  struct Record {
    bool strays = false;
    std::map<DeviceId, Instant> first_start;
    std::set<DeviceId> found;  ///< The cards that a task was given, and opened.
  };

  const Clock& clock_;
  std::set<TaskId> unseen_;
  std::map<VersionId, Record> versions_;
};

}  // namespace stoker::sched::policy
