// A scheduler with a made-up host and a fake clock, which remembers what it was told to run.
#pragma once

#include <gmock/gmock.h>

#include <map>
#include <set>

#include "sched/scheduler.h"

namespace stoker::sched {

using coproc::Device;
using coproc::DeviceId;

constexpr DeviceId kA{1}, kB{2}, kC{3}, kD{4}, kE{5};
constexpr ProjectId kLocal{1}, kP{2}, kQ{3};
constexpr Seconds kHour{3600}, kDay{86400};
/// Those of kLocal.
constexpr ProjectTraits kBatchTraits{
    .limits_failures = false, .numbers_tasks = true, .named_with_apps = false};

/// An NVIDIA card named "Card A", "Card B", ...
Device gpu(DeviceId id, double memory_gib = 12, double teraflops = 10);
/// Cards of one model.
std::vector<Device> alike(std::initializer_list<DeviceId> ids);
Device opencl_cpu(DeviceId id, int cores);
void link(Device& one, Device& other, int island);
PlanClass built_in(std::string_view name);
PlanClass cuda(double ngpus = 1, double gpu_ram_gib = 0, double cpus = 0.1);
PlanClass threads(double cpus);

class Rig {
 public:
  explicit Rig(std::vector<Device> devices, int cpus = 8, Bytes memory = gib(64));

  /// A version of a new app, or of the one that has this name. The server rates it at 1 GFLOPS.
  AppVersion app(std::string name, PlanClass plan_class, ProjectId project = kP);
  /// Tasks named like "sieve_1", which the server expects to take `length`. Returns the first.
  TaskId add(const AppVersion& version, int count = 1, std::optional<Seconds> length = {},
             std::optional<Seconds> due = {}, Bytes memory = {});

  /// Lets time pass, and asks the scheduler. Stopped tasks exit at once. The invariants must hold throughout.
  const Plan& step(Seconds passed = {});
  void end(TaskId id, Exit::Kind kind = Exit::Kind::kSucceeded);
  void release(TaskId id);
  void finish(TaskId id, bool succeeded = true);
  void checkpoint(TaskId id, double fraction_done);

  /// The tasks that compute on a card, or on the CPUs.
  [[nodiscard]] std::vector<TaskId> on(std::optional<DeviceId> card) const;
  [[nodiscard]] std::vector<std::string> apps_on(std::optional<DeviceId> card) const;
  [[nodiscard]] std::vector<TaskId> standbys() const;
  /// What `stoker why` would print.
  std::string why(std::string_view name);
  WorkRequest request(ProjectId project, const std::vector<FetchSource>& sources = {{kP}, {kQ}});

  [[nodiscard]] Time date() const { return booted + now.time_since_epoch(); }
  [[nodiscard]] Moment moment() const { return {date(), now}; }
  /// Lets time pass without asking the scheduler.
  Moment after(Seconds passed) {
    now += passed;
    return moment();
  }

  Scheduler scheduler;
  Instant now;
  Time booted = from_unix(1'800'000'000);  ///< Moving it makes the date jump.
  Plan plan;                               ///< Of the last step.
  std::map<TaskId, Task> tasks;
  std::map<TaskId, Start> live;
  std::map<TaskId, Instant> since;
  std::map<TaskId, bool> halted;
  std::map<TaskId, Bytes> moving;    ///< The size in a Park or a Restore that awaits its answer.
  std::set<TaskId> done_with_cards;  ///< Released or finished.
  std::vector<std::string> log;      ///< Every action, with its time.
  std::vector<Stop> stops;
  std::string notices;

 private:
  void check() const;
  bool carry_out(const Action& action);

  std::map<VersionId, AppVersion> versions_;
  std::map<std::string, int> counts_;
};

}  // namespace stoker::sched
