#include "client/engine/supervisor.h"

#include <algorithm>

#include "client/engine/run/patience.h"
#include "client/protocol/boinc.h"
#include "client/runner/mps_host.h"
#include "client/runner/process_tree.h"

namespace stoker::client {
namespace {

constexpr Seconds kTick{1};  // As often as apps report.
constexpr int kTicksPerMeasurement = 10;

/// A task may hold far more than it declares within seconds, so a young one is measured sooner. The others
/// are measured at the same tick, which wakes one worker for them all.
bool is_measured_at(int age, std::int64_t tick) {
  if (age > kTicksPerMeasurement) return tick % kTicksPerMeasurement == 0;
  return age == 2 || age == 5 || age == kTicksPerMeasurement;
}

template <class Amount>
Outcome over_bound(int exit_status, std::string_view what, Amount used, Amount bound) {
  return {Outcome::Kind::kFailed, exit_status,
          fmt::format("used {} of {}, and its bound is {}", to_string(used), what, to_string(bound))};
}

std::optional<Outcome> broken_bound(const Launch& launch, std::optional<Seconds> time_limit,
                                    std::optional<Bytes> memory_limit, const ProcessStatus& status) {
  const Seconds run_time = status.progress.run_time;
  if (launch.job.time_limit) time_limit = launch.job.time_limit;
  if (time_limit && run_time > *time_limit)
    return over_bound(boinc::kTimeLimitExceeded, "run time", run_time, *time_limit);
  if (memory_limit && status.memory > *memory_limit)
    return over_bound(boinc::kMemoryLimitExceeded, "memory", status.memory, *memory_limit);
  // BOINC's client does the same. Nobody knows whether what the app still does is part of its result.
  if (launch.job.boinc_app && status.finish_file_at && run_time > *status.finish_file_at + run::kTimeToExit) {
    return Outcome{
        Outcome::Kind::kFailed, boinc::kAbortedByClient,
        fmt::format("was still running {} after its finish file appeared", to_string(run::kTimeToExit))};
  }
  return std::nullopt;
}

}  // namespace

Supervisor::Supervisor(const RunContext& context, Runs& runs)
    : context_(context), runs_(runs), timer_(context.loop, [this] { tick(); }) {}

void Supervisor::wake() {
  if (!timer_.pending() && runs_.count_processes() > 0) timer_.start_on_beat(kTick);
}

void Supervisor::tick() {
  wake();
  ++ticks_;
  cpu_credit_ += cpu_duty_;
  const bool cpu_rests = cpu_credit_ < 1 - 1e-9;
  if (!cpu_rests) cpu_credit_ -= 1;
  std::erase_if(ages_, [this](const auto& age) { return runs_.find(age.first) == nullptr; });
  for (const TaskId id : runs_.ids()) supervise(id, cpu_rests);
  context_.disk.look();
  context_.reconsider();
}

/// Nothing here makes a process exit at once, so the run stays.
void Supervisor::supervise(TaskId id, bool cpu_rests) {
  const TaskRun* run = runs_.find(id);
  if (run == nullptr || run->process() == nullptr) return;
  const run::State& state = run->state();
  if (run->start().cards.empty() || !run::holds_cards(state)) runs_.post(id, run::event::Throttle{cpu_rests});
  run->process()->poll();
  // Neither makes progress, and the size of a parked one says nothing about its own needs.
  const run::StoredPhase phase = run::stored_phase(state);
  if (!run::is_booked(state) || phase == run::StoredPhase::kStandby || phase == run::StoredPhase::kParked)
    return;
  run->process()->set_excusable(context_.scheduler.excuses_failure(id));

  const int age = ++ages_[id];
  if (is_measured_at(age, ticks_)) run->process()->measure();
  const ProcessStatus status = run->process()->status();
  context_.scheduler.task_progressed(id, status.progress, context_.loop.moment());
  if (is_measured_at(age - 1, ticks_ - 1) && status.resident > Bytes{})
    context_.scheduler.task_measured(id, status.resident);
  if (!run::is_at_work(state)) return;
  if (const auto broken = broken_bound(*run->launch(), context_.scheduler.time_limit(id),
                                       context_.scheduler.memory_limit(id), status))
    runs_.abort(id, *broken);
}

coproc::Reading Supervisor::by_task(coproc::Reading reading) const {
  std::vector<coproc::CardUser> users;
  for (coproc::CardUser user : reading.users) {
    if (context_.launcher.is_idle_worker(user.pid)) {
      if (reading.free_memory && user.memory) reading.free_memory = *reading.free_memory + *user.memory;
      continue;
    }
    const std::vector<int> ancestors = ancestors_of(user.pid);
    if (is_managed_mps(ancestors)) continue;
    for (const auto& [id, run] : runs_.all()) {
      const int pid = run.process() == nullptr ? 0 : run.process()->status().pid;
      if (std::ranges::count(ancestors, pid) > 0) user.pid = pid;
    }
    const auto same = std::ranges::find(users, user.pid, &coproc::CardUser::pid);
    if (same == users.end()) {
      users.push_back(user);
    } else if (user.memory) {
      same->memory = same->memory.value_or(Bytes{}) + *user.memory;
    }
  }
  reading.users = std::move(users);
  return reading;
}

}  // namespace stoker::client
