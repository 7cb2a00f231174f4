// The simulated projects, which hand out tasks as BOINC's server does.
#pragma once

#include <map>
#include <random>
#include <set>

#include "sched/scheduler.h"
#include "sched/sim/scenario.h"

namespace stoker::sched::sim {

struct Offered {
  const App* app;
  AppVersion version;
  double fastest = 0;  ///< The peak of the card on which a task takes the app's `length`.
};

struct Job {
  const Offered* offered;
  Seconds length;  ///< On the fastest card.
  Time deadline;
  Progress saved;
};

[[nodiscard]] double peak_flops(const coproc::Device& card);
/// A factor within `spread` of 1.
[[nodiscard]] double vary(std::mt19937& random, double spread);

class Servers {
 public:
  /// Puts the projects into the scheduler.
  Servers(const Scenario& scenario, Scheduler& scheduler, std::mt19937& random);

  /// Puts tasks into the scheduler and into `jobs`, until both the seconds and the instances that were asked
  /// for are used up. Returns how many.
  int serve(ProjectId project, ResourceRequest request, Time now, std::map<TaskId, Job>& jobs);

  [[nodiscard]] const std::vector<Project>& projects() const { return projects_; }
  [[nodiscard]] const std::map<VersionId, Offered>& offered() const { return offered_; }
  /// About apps that can never run.
  [[nodiscard]] const std::vector<std::string>& warnings() const { return warnings_; }

 private:
  void add_project(const Server& server);
  [[nodiscard]] bool fits(const App& app, const coproc::Device* card) const;
  /// Returns the card's place in AppVersion::sent_for.
  std::optional<std::size_t> send_version(Offered& one, const coproc::Device* card);
  void send_task(Offered& one, const coproc::Device* card, Time now, std::map<TaskId, Job>& jobs);

  const Scenario& scenario_;
  const Host& host_;
  Scheduler& scheduler_;
  std::mt19937& random_;
  std::vector<Project> projects_;
  std::map<VersionId, Offered> offered_;
  std::set<VersionId> versions_sent_;
  std::vector<std::string> warnings_;
  std::int64_t apps_listed_ = 0;
  std::int64_t tasks_sent_ = 0;
};

}  // namespace stoker::sched::sim
