// Carries out the scheduler's decisions and records what came of them. `stoker run` and `stokerd` both run
// it.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "base/log.h"
#include "client/engine/engine_hooks.h"
#include "client/engine/run/views.h"
#include "client/engine/source.h"
#include "client/loop/shortages.h"
#include "client/store/store.h"
#include "sched/scheduler.h"

namespace stoker::client {

/// A task at this moment, for reports.
struct TaskStatus {
  using Phase = run::Phase;
  Phase phase = Phase::kWaiting;
  sched::Progress progress;
  sched::Progress checkpoint;
  std::optional<int> slot;  ///< Set from its first start on.
  int pid = 0;
  std::vector<coproc::DeviceId> cards;
  Bytes resident;  ///< In main memory, at the last measurement.
  Bytes smoothed;  ///< The same, over the last few.
  Bytes swapped;
};

struct TaskRecord;

class Engine : public EngineHooks {
 public:
  /// Nothing starts before the first set_devices(). Without a `launcher`, real processes are started.
  Engine(Loop& loop, Store& store, const Path& data_dir, sched::Host host, const Log& log,
         std::unique_ptr<Launcher> launcher = nullptr);
  /// Kills whatever stop() has not ended.
  ~Engine();

  void set_devices(std::vector<coproc::Device> devices);
  [[nodiscard]] const std::vector<coproc::Device>& devices() const;
  /// Calls back after the first set_devices(), or now if that has been.
  void when_devices_known(std::function<void()> then);
  void set_readings(std::span<const coproc::Reading> readings);
  void set_host(sched::Host host);
  [[nodiscard]] const sched::Host& host() const { return host_; }
  /// Lets CPU tasks run for only this part of the time, in whole seconds.
  void set_cpu_duty(double part);
  /// Apps that use libstoker then make one at their next safe point.
  void request_checkpoint(TaskId id);

  // For sources. Each put finds its row again (by URL, key or name), so ids last across restarts; it may be
  // repeated to update, and may be called inside the source's own transaction. Ids passed in are ignored.
  [[nodiscard]] Result<ProjectId> put_project(WorkSource& source, sched::Project project);
  /// The names of the tasks that had started or ended before a restart. They must be put before the loop
  /// runs.
  [[nodiscard]] Result<std::vector<std::string>> started_tasks(std::string_view project_url) const;
  /// `key` tells the project's versions apart. Returns the version with its `id` and `app` filled in.
  /// Versions of one `app_key`, by default the app's name, can stand in for each other.
  [[nodiscard]] Result<sched::AppVersion> put_version(std::string_view key, sched::AppVersion version,
                                                      std::string_view app_key = {});
  /// The engine fills in the checkpoint. Never calls the source back before it returns.
  [[nodiscard]] Result<TaskId> put_task(sched::Task task);
  void hold_task(TaskId id, sched::Hold hold);
  /// Ends the task, started or not. WorkSource::collect() follows.
  void abort_task(TaskId id, int exit_status, std::string message);
  /// Of many tasks aborted at once, most reach the store only in later turns of the loop.
  [[nodiscard]] bool has_aborts_waiting() const;
  /// Forgets the task, kills its process if it has one, and empties its slot. It is the last step of a
  /// transaction.
  [[nodiscard]] Result<> remove_task(TaskId id);
  /// In place of remove_task(), for a task that has failed: it keeps its slot, and resumes there when it is
  /// put again.
  [[nodiscard]] Result<> reopen_task(TaskId id);
  /// For one of started_tasks(): whether it has yet to end, and would go on from a checkpoint.
  [[nodiscard]] bool has_checkpoint(ProjectId project, std::string_view name);
  /// An app is forgotten with its last version and task.
  [[nodiscard]] Result<> remove_version(VersionId id);
  /// With its versions and tasks.
  [[nodiscard]] Result<> remove_project(ProjectId id);

  /// Tells a running app that a trickle-down or an upload's status lies in its slot: `message` is for
  /// channel 7.
  void notify_app(TaskId id, std::string message);
  /// Has the source describe the project's running tasks again, and tells their apps to reread
  /// `init_data.xml`.
  void refresh_init_data(ProjectId id);
  [[nodiscard]] Path slot_path(int slot) const;

  [[nodiscard]] std::optional<TaskStatus> status(TaskId id) const;
  /// The intervals that have yet to end, as far as they have got.
  [[nodiscard]] std::vector<BusyInterval> open_busy_intervals() const;
  /// The tasks that have a process.
  [[nodiscard]] std::vector<TaskId> active_tasks() const;

  /// Where every part of the client waits for what the host lacks.
  [[nodiscard]] Shortages& shortages();

  /// For settings and questions. After changing anything through it, call reconsider().
  [[nodiscard]] sched::Scheduler& scheduler();
  /// Asks the scheduler again, on the loop's next turn.
  void reconsider();

  /// Starts nothing more, asks each app to checkpoint and quit, and calls back when all have.
  void stop(std::function<void()> stopped);

  /// For a user who will not wait for stop().
  void kill_apps();
  /// Its task is queued again, from its last checkpoint.
  void kill_app(TaskId id);
  /// The same for those that have not released the card. After its fault they may hang, or checkpoint wrong
  /// data.
  void kill_apps_on(coproc::DeviceId card);
  /// Any task that has the card now, and then fails, runs again. `why` is a clause.
  void excuse_tasks_on(coproc::DeviceId card, const std::string& why);

  /// How long apps go on if this process dies, so that the next one can adopt them. A minute by default.
  void set_patience(Seconds patience);

 private:
  struct Parts;

  void forget(TaskId id, const TaskRecord& record);
  void free_if_unused(std::optional<AppId> app);
  [[nodiscard]] TaskProcess* process_of(TaskId id) const;
  void take_mps_obstacle(coproc::DeviceId card, const std::string& obstacle);
  void kill_unless_released(TaskId id);
  void runs_changed();
  void report_if_stopped();
  void save_statistics_soon();
  void save_statistics();

  sched::Host host_;
  bool devices_known_ = false;
  std::vector<std::function<void()>> waiting_for_devices_;
  std::function<void()> on_stopped_;
  std::unique_ptr<Parts> parts_;
};

}  // namespace stoker::client
