// The cards, the processes, and what each process holds of cards, CPUs and memory. It records, and leaves
// every choice to the stages.
#pragma once

#include "sched/state/process.h"

namespace stoker::sched::policy {

class Bookings {
 public:
  enum class Arrival { kStarted, kOnStandby, kAdopted };

  explicit Bookings(const Clock& clock) : clock_(clock) {}

  /// Processes on a card that has gone stay booked. Every pointer to a card becomes invalid.
  void set_cards(std::vector<coproc::Device> devices);

  /// `team` has one offer for each card, or the one for the CPUs. `measured_cpus` is what the version's
  /// GPU tasks have really used, or negative.
  const Process& book(const Entry& entry, std::span<const Offer* const> team, Arrival arrival,
                      double measured_cpus, int mps_percent);
  Process unbook(TaskId id);

  // Changes of phase.
  /// For a standby, or for a process that is suspended.
  void let_run(const Process& process);
  void suspend(const Process& process, std::string reason);
  void stop(const Process& process, std::string reason);
  /// To any phase that parking or restoring leads to.
  void set_parking(const Process& process, Phase phase, Parking parking);
  void release(const Process& process, double flops_per_cpu);
  void finish(const Process& process, bool failure_counted);
  /// For a process on one card, whose offer has changed.
  void reshare(const Process& process, const Offer& offer, double share, double slowdown);

  // What becomes known about a process.
  void note_progress(const Process& process, const Progress& progress);
  void note_checkpoint(const Process& process) { own(process).checkpoint_at = clock_.now(); }
  void note_pid(const Process& process, int pid) { own(process).pid = pid; }
  void note_reason(const Process& process, std::string reason) {
    own(process).stop_reason = std::move(reason);
  }
  void note_gate(const Process& process) { own(process).at_gate = true; }
  void note_cpu_use(const Process& process, double cpus);
  void book_memory(const Process& process, Bytes memory);
  MemoryUse& memory_use(const Process& process) { return own(process).use; }
  void note_sign_of_life(const Process& process);
  void note_hang(const Process& process) { own(process).hung = true; }
  void set_draining(const Process& process, bool draining) { own(process).draining = draining; }
  /// Finds again which limits each process counts towards.
  void apply_limits(const Rules& rules, const Catalog& catalog);
  /// For a GPU task, when the user has stated its CPUs or no longer does.
  void restate_cpus(const Process& process, const Usage& usage);

  [[nodiscard]] const std::vector<Card>& cards() const { return cards_; }
  [[nodiscard]] const Card* card(DeviceId id) const;
  [[nodiscard]] const std::map<TaskId, Process>& processes() const { return processes_; }
  [[nodiscard]] const Process* find(TaskId id) const;

  /// Of main memory, booked for processes in any phase.
  [[nodiscard]] Bytes memory() const { return totals_.memory; }
  [[nodiscard]] double cpus_driving_cards() const;
  /// Released tasks are not among these.
  [[nodiscard]] double cpus_in_cpu_work() const;
  [[nodiscard]] bool any_released() const { return totals_.released > 0; }

  void check(Faults& faults) const;

 private:
  /// CPUs are counted in billionths, so that the sums never drift.
  struct Totals {
    Bytes memory;
    std::int64_t driving = 0;
    std::int64_t cpu_work = 0;
    int released = 0;

    void add(const Process& process, int sign);
    bool operator==(const Totals&) const = default;
  };

  Process& own(const Process& process) { return processes_.at(process.id()); }
  /// For whatever may touch the totals.
  template <class Edit>
  void change(const Process& process, const Edit& edit);
  void begin_computing(Process& process);
  /// For a process that begins to compute, or has a new share.
  void note_turn(const Process& process);
  /// Ends its claim on cards and CPUs, and brings its run time up to date.
  void stop_computing(Process& process);
  void leave_cards(Process& process);
  void check_card(const Card& card, Faults& faults) const;

  const Clock& clock_;
  std::vector<Card> cards_;
  std::map<TaskId, Process> processes_;
  Totals totals_;
};

}  // namespace stoker::sched::policy
