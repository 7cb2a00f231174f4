#include "client/engine/engine.h"

#include <algorithm>

#include "client/engine/abort_queue.h"
#include "client/engine/dispatcher.h"
#include "client/engine/supervisor.h"
#include "client/runner/host_launcher.h"
#include "client/runner/slot.h"

namespace stoker::client {
namespace {

constexpr std::string_view kStatisticsName = "scheduler_experience";
constexpr Seconds kStatisticsDelay{60};

}  // namespace

/// The wiring. Each part keeps its own state, and knows only those above it.
struct Engine::Parts {
  Parts(Engine& engine, Loop& loop, Store& own_store, const Path& data_dir, const Log& log,
        std::unique_ptr<Launcher> own_launcher)
      : store(own_store),
        rows(store.db()),
        shortages(loop, data_dir, log),
        launcher(own_launcher ? std::move(own_launcher)
                              : std::make_unique<HostLauncher>(loop, data_dir, rows.slots_in_use())),
        records(rows, shortages),
        sources(records, log),
        limiter(loop, shortages,
                {.count_processes = [this] { return runs.count_processes(); },
                 .set_limit =
                     [this](std::optional<sched::ProcessLimit> limit) {
                       scheduler.set_process_limit(std::move(limit));
                       dispatcher.reconsider();
                     }}),
        disk(loop, *launcher, records, sources, shortages, log,
             {.fail_task =
                  [this](TaskId id, const Outcome& outcome) {
                    runs.abort(id, outcome);
                    runs.post(id, run::event::Kill{});
                  },
              .room_made =
                  [this] {
                    shortages.retry_soon();
                    limiter.retry_soon();
                  }}),
        context{loop,
                *launcher,
                scheduler,
                records,
                sources,
                shortages,
                limiter,
                disk,
                devices,
                engine,
                [this] { dispatcher.reconsider(); },
                [&engine] { engine.save_statistics_soon(); },
                [&engine] { engine.save_statistics(); }},
        runs(context, [&engine] { engine.runs_changed(); }),
        aborts(context, runs),
        recovery(context, runs),
        supervisor(context, runs),
        dispatcher(context, runs, recovery, log),
        statistics_timer(loop, [&engine] { engine.save_statistics(); }) {}

  Store& store;
  EngineRows rows;
  Shortages shortages;
  std::unique_ptr<Launcher> launcher;
  sched::Scheduler scheduler;
  std::vector<coproc::Device> devices;
  TaskRecords records;
  Sources sources;
  ProcessLimiter limiter;
  DiskWatch disk;
  RunContext context;
  Runs runs;
  AbortQueue aborts;
  Recovery recovery;
  Supervisor supervisor;
  Dispatcher dispatcher;
  Timer statistics_timer;
};

Engine::Engine(Loop& loop, Store& store, const Path& data_dir, sched::Host host, const Log& log,
               std::unique_ptr<Launcher> launcher)
    : parts_(std::make_unique<Parts>(*this, loop, store, data_dir, log, std::move(launcher))) {
  parts_->launcher->on_idle_workers_changed = [this] {
    for (const TaskId id : parts_->runs.ids()) parts_->runs.post(id, run::event::IdleWorkersChanged{});
    report_if_stopped();
  };
  parts_->launcher->on_mps_obstacle = std::bind_front(&Engine::take_mps_obstacle, this);
  parts_->launcher->on_mps_lost = std::bind_front(&Engine::kill_unless_released, this);
  if (!store.damage_notice().empty()) log.notice("{}", store.damage_notice());
  if (const auto text = store.value(kStatisticsName); text && !text->empty())
    scheduler().load_statistics(*text);
  set_host(std::move(host));
}

Engine::~Engine() = default;

void Engine::set_devices(std::vector<coproc::Device> devices) {
  parts_->devices = devices;
  scheduler().set_devices(std::move(devices));
  parts_->launcher->set_devices(parts_->devices);
  if (on_devices) on_devices();
  parts_->dispatcher.begin();
  devices_known_ = true;
  for (const auto& then : std::exchange(waiting_for_devices_, {})) then();
}

const std::vector<coproc::Device>& Engine::devices() const { return parts_->devices; }

void Engine::when_devices_known(std::function<void()> then) {
  if (devices_known_) return then();
  waiting_for_devices_.push_back(std::move(then));
}

void Engine::set_readings(std::span<const coproc::Reading> readings) {
  std::vector<coproc::Reading> own;
  for (const coproc::Reading& reading : readings) own.push_back(parts_->supervisor.by_task(reading));
  scheduler().set_readings(own, parts_->context.loop.moment());
  reconsider();
}

void Engine::set_host(sched::Host host) {
  host_ = host;
  scheduler().set_host(std::move(host));
  reconsider();
}

void Engine::set_cpu_duty(double part) { parts_->supervisor.set_cpu_duty(part); }

void Engine::request_checkpoint(TaskId id) {
  if (TaskProcess* process = process_of(id)) process->request_checkpoint();
}

Result<ProjectId> Engine::put_project(WorkSource& source, sched::Project project) {
  return parts_->rows.project_id(project.url).map([&](ProjectId id) {
    project.id = id;
    parts_->sources.put(source, project);
    scheduler().put_project(std::move(project));
    reconsider();
    return id;
  });
}

Result<std::vector<std::string>> Engine::started_tasks(std::string_view project_url) const {
  return parts_->rows.started_tasks(project_url);
}

Result<sched::AppVersion> Engine::put_version(std::string_view key, sched::AppVersion version,
                                              std::string_view app_key) {
  const auto app = parts_->rows.app_id(version.project, app_key.empty() ? version.app_name : app_key);
  STOKER_TRY(app);
  return parts_->rows.version_id(version.project, key).map([&](VersionId id) {
    version.id = id;
    version.app = *app;
    parts_->sources.put(version);
    scheduler().put_version(version);
    reconsider();
    return version;
  });
}

Result<TaskId> Engine::put_task(sched::Task task) {
  const auto id = parts_->rows.task_id(task.project, task.name);
  STOKER_TRY(id);
  task.id = *id;
  const Result<bool> is_new = parts_->records.offer(task);
  STOKER_TRY(is_new);
  if (*is_new) parts_->recovery.consider(*id);
  const TaskRecord& record = parts_->records.find(*id)->record;
  if (record.checkpointed && record.version && parts_->sources.app_of(*record.version)) {
    task.version = task.version.value_or(*record.version);
    task.checkpoint = record.checkpoint;
    task.cards = record.cards;
  }
  if (status(*id)->phase != TaskStatus::Phase::kEnded && !record.outcome)
    scheduler().put_task(std::move(task));
  reconsider();
  return *id;
}

void Engine::hold_task(TaskId id, sched::Hold hold) {
  scheduler().hold_task(id, hold);
  reconsider();
}

void Engine::abort_task(TaskId id, int exit_status, std::string message) {
  parts_->aborts.add(id, {Outcome::Kind::kAborted, exit_status, std::move(message)});
}

bool Engine::has_aborts_waiting() const { return !parts_->aborts.empty(); }

Result<> Engine::remove_task(TaskId id) {
  const OfferedTask* task = parts_->records.find(id);
  // One that has not been offered since the last start may still have a slot, and even a process.
  const Result<TaskRecord> record = task != nullptr ? task->record : parts_->rows.load(id);
  STOKER_TRY(record);
  STOKER_TRY(parts_->rows.remove(id));
  const auto app = task != nullptr ? std::optional{task->app} : std::nullopt;
  forget(id, *record);
  free_if_unused(app);
  return {};
}

Result<> Engine::reopen_task(TaskId id) {
  return parts_->records.change_now(id, [](TaskRecord& record) { record.outcome.reset(); });
}

bool Engine::has_checkpoint(ProjectId project, std::string_view name) {
  EngineRows& rows = parts_->rows;
  const auto record = rows.task_id(project, name).and_then([&](TaskId id) { return rows.load(id); });
  // An app that outlived its client has had nobody to tell.
  return record && record->slot && !record->outcome &&
         (record->checkpointed || holds_checkpoint(slot_path(*record->slot)));
}

Result<> Engine::remove_version(VersionId id) {
  STOKER_TRY(parts_->rows.remove(id));
  const auto app = parts_->sources.app_of(id);
  parts_->sources.remove(id);
  scheduler().remove_version(id);
  free_if_unused(app);
  save_statistics_soon();
  return {};
}

Result<> Engine::remove_project(ProjectId id) {
  STOKER_TRY(parts_->rows.remove(id));
  for (const TaskId task : parts_->records.of_project(id))
    forget(task, TaskRecord{parts_->records.find(task)->record});
  parts_->sources.remove(id);
  scheduler().remove_project(id);
  save_statistics_soon();
  return {};
}

void Engine::forget(TaskId id, const TaskRecord& record) {
  parts_->records.forget(id);
  parts_->aborts.forget(id);
  const TaskRun* run = parts_->runs.find(id);
  // A source that collects a task removes it during the last step of its run.
  if (run != nullptr && !std::holds_alternative<run::NoRun>(run->state())) return parts_->runs.remove(id);
  if (record.slot) parts_->launcher->free_slot(*record.slot, id, record.keeper);
  scheduler().remove_task(id);
  reconsider();
}

/// A row that cannot be removed now only takes room.
void Engine::free_if_unused(std::optional<AppId> app) {
  if (app && !parts_->sources.in_use(*app)) (void)parts_->rows.remove(*app);
}

void Engine::notify_app(TaskId id, std::string message) {
  if (TaskProcess* process = process_of(id)) process->notify(std::move(message));
}

void Engine::refresh_init_data(ProjectId id) {
  for (const TaskId task : active_tasks()) {
    if (parts_->records.find(task)->project != id) continue;
    const TaskRun& run = *parts_->runs.find(task);
    const Result<> updated = parts_->sources.describe(run.start(), devices()).and_then([&](Launch launch) {
      return run.process()->update_init_data(std::move(launch.job.init_data));
    });
    if (!updated)
      parts_->sources.log_about(task).info("keeps its old preferences: {}", updated.error().message);
  }
}

Path Engine::slot_path(int slot) const { return parts_->launcher->slot_path(slot); }

std::optional<TaskStatus> Engine::status(TaskId id) const {
  const OfferedTask* task = parts_->records.find(id);
  if (task == nullptr) return std::nullopt;
  const TaskRecord& record = task->record;
  TaskStatus status{record.outcome ? run::Phase::kEnded : run::Phase::kWaiting, record.checkpoint,
                    record.checkpoint, record.slot};
  const TaskRun* run = parts_->runs.find(id);
  if (run == nullptr || std::holds_alternative<run::NoRun>(run->state())) return status;
  status.phase = run::shown_phase(run->state());
  if (run->process() != nullptr) {
    const ProcessStatus process = run->process()->status();
    status.progress = process.progress;
    status.pid = process.pid;
    status.resident = process.resident;
    status.smoothed = process.memory;
    status.swapped = process.swapped;
    status.cards = record.cards;
  }
  return status;
}

std::vector<BusyInterval> Engine::open_busy_intervals() const {
  std::vector<BusyInterval> intervals;
  for (const auto& [id, run] : parts_->runs.all()) {
    if (run::holds_cards(run.state())) intervals.push_back(run.busy_interval());
  }
  return intervals;
}

std::vector<TaskId> Engine::active_tasks() const {
  std::vector<TaskId> ids;
  for (const auto& [id, run] : parts_->runs.all()) {
    if (run.process() != nullptr && parts_->records.find(id) != nullptr) ids.push_back(id);
  }
  return ids;
}

Shortages& Engine::shortages() { return parts_->shortages; }

sched::Scheduler& Engine::scheduler() { return parts_->scheduler; }

void Engine::reconsider() { parts_->dispatcher.reconsider(); }

void Engine::stop(std::function<void()> stopped) {
  parts_->aborts.flush();
  parts_->dispatcher.stop();
  on_stopped_ = std::move(stopped);
  report_if_stopped();
}

void Engine::kill_apps() {
  for (const TaskId id : parts_->runs.ids()) kill_app(id);
}

void Engine::kill_app(TaskId id) { parts_->runs.post(id, run::event::Kill{}); }

void Engine::kill_apps_on(coproc::DeviceId card) {
  for (const TaskId id : parts_->runs.ids_on(card)) kill_unless_released(id);
}

void Engine::excuse_tasks_on(coproc::DeviceId card, const std::string& why) {
  for (const TaskId id : parts_->runs.ids_on(card)) parts_->runs.blame_card(id, why);
}

void Engine::set_patience(Seconds patience) { parts_->launcher->patience = patience; }

TaskProcess* Engine::process_of(TaskId id) const {
  const TaskRun* run = parts_->runs.find(id);
  return run == nullptr ? nullptr : run->process();
}

void Engine::take_mps_obstacle(coproc::DeviceId card, const std::string& obstacle) {
  scheduler().set_mps_obstacle(card, obstacle);
  reconsider();
  if (obstacle.empty()) return;
  for (const TaskId id : parts_->runs.ids()) {
    const TaskRun* run = parts_->runs.find(id);
    const bool waits = run != nullptr && run->process() == nullptr && run::is_booked(run->state());
    if (!waits || run->start().mps_percent == 0 || run->start().cards.front().card != card) continue;
    parts_->sources.log_about(id).info("cannot start under MPS, and is queued again: {}", obstacle);
    parts_->runs.stop(id);
  }
}

/// It may hang in its next call, or carry on with wrong data, so it is not asked to checkpoint.
void Engine::kill_unless_released(TaskId id) {
  const TaskRun* run = parts_->runs.find(id);
  if (run == nullptr || run::stored_phase(run->state()) == run::StoredPhase::kReleased) return;
  parts_->runs.post(id, run::event::Kill{});
}

void Engine::runs_changed() {
  reconsider();
  parts_->supervisor.wake();
  const auto has_cards = [](const auto& run) { return !run.second.start().cards.empty(); };
  if (on_cards_in_use) on_cards_in_use(std::ranges::any_of(parts_->runs.all(), has_cards));
  report_if_stopped();
}

void Engine::report_if_stopped() {
  const auto holds_up = [](const auto& run) { return run::holds_up_shutdown(run.second.state()); };
  if (!on_stopped_ || parts_->launcher->has_idle_workers() ||
      std::ranges::any_of(parts_->runs.all(), holds_up))
    return;
  save_statistics();
  std::exchange(on_stopped_, {})();
}

void Engine::save_statistics_soon() {
  if (!parts_->statistics_timer.pending()) parts_->statistics_timer.start(kStatisticsDelay);
}

/// They are written again after the next task, and losing them costs only some accuracy.
void Engine::save_statistics() {
  (void)parts_->store.set_value(kStatisticsName, scheduler().save_statistics());
}

}  // namespace stoker::client
