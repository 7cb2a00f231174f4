// What each project has had. It is charged the peak speed of what it holds, and the charge fades with age.
#pragma once

#include "sched/state/process.h"
#include "sched/state/stored.h"

namespace stoker::sched::policy {

[[nodiscard]] double card_charge_rate(double peak_flops);
[[nodiscard]] double charge_rate(const Offer& offer);
/// Whether the CPUs and the cards are each balanced by themselves.
[[nodiscard]] bool sides_are_separate(const Rules& rules);

class ProjectShares {
 public:
  explicit ProjectShares(const Rules& rules) : rules_(rules) {}

  /// Starts a new project level with the one furthest behind, so that it does not take the host for days.
  void open_account(ProjectId id, const Catalog& catalog);
  void close_account(ProjectId id) { accounts_.erase(id); }

  /// For the time in which these processes were there.
  void charge(const std::map<TaskId, Process>& processes, Seconds passed);
  /// Counts anew what each project holds, or is about to.
  void recount(const std::map<TaskId, Process>& processes);
  /// Adds a process that has been booked since.
  void count(const Process& process);

  [[nodiscard]] double used_by(const KnownProject& project, Side side) const;
  [[nodiscard]] double recent_credit(const KnownProject& project) const;
  /// Use over share, counting what runs now as a time slice's worth, plus `more`. The lowest goes first.
  [[nodiscard]] double standing(const KnownProject& project, Side side, double more = 0) const;
  [[nodiscard]] std::set<ProjectId> projects() const;

  [[nodiscard]] std::string to_text() const;
  /// Ignores a line that is another part's.
  void load(const StoredLine& line);

 private:
  struct Account {
    PerSide<double> used{};  ///< Operations at peak speed.
    PerSide<double> rate{};
  };

  [[nodiscard]] double on_side(const PerSide<double>& values, Side side) const;

  const Rules& rules_;
  std::map<ProjectId, Account> accounts_;
};

}  // namespace stoker::sched::policy
