// `stoker run`: the daemon's Core inside the command, with one batch for all its work.
#include "client/cli/run.h"

#include <sys/stat.h>

#include <algorithm>
#include <csignal>

#include "base/printable.h"
#include "base/text.h"
#include "client/batch/host_fit.h"
#include "client/batch/last_look.h"
#include "client/claims/claimant.h"
#include "client/cli/dry_run.h"
#include "client/cli/progress.h"
#include "client/cli/project_run.h"
#include "client/cli/run_rules.h"
#include "client/cli/run_waits.h"
#include "client/cli/stop_signals.h"
#include "client/daemon/core/core.h"
#include "client/host/host.h"
#include "client/loop/watch.h"
#include "client/settings/environment.h"
#include "client/store/lock.h"
#include "client/tuning/user_memory.h"

namespace stoker::client {
namespace {

constexpr Seconds kPlaceCheckPeriod{1};

struct RunOptions : ForegroundOptions {
  EnvironmentSwitches environment;
};

/// 0 if there is no such folder.
ino_t folder_identity(const Path& folder) {
  struct stat status {};
  return ::stat(folder.c_str(), &status) == 0 ? status.st_ino : 0;
}

bool needs_card(const LocalVersion& version) { return version.plan_class.api != sched::Api::kNone; }

/// Asking the drivers takes a moment, which a batch for CPUs is spared.
std::optional<Survey> survey_for(const Batch& batch, Loop& loop) {
  if (!may_use_cards(batch)) return std::nullopt;
  const Log warnings{
      [](const LogEntry& entry) { fmt::print(stderr, "warning: {}\n", one_line(entry.text)); }};
  Survey survey = Shortages{loop, batch.request.out, warnings}.wait_out([] { return take_survey(); }).value();
  for (const std::string& warning : survey.inventory.warnings) warnings.notice("{}", warning);
  return survey;
}

std::string opening_line(const Batch& batch, const Admitted& admitted) {
  std::vector<std::string> classes;
  for (const LocalVersion& version : batch.app.versions) classes.push_back(version.plan_class.name);
  const bool by_default =
      batch.request.class_name.empty() && batch.app.versions.front().program == batch.request.program;
  return fmt::format(
      "Running {} of {}, class {}{}", count_of(admitted.queued, "task"), batch.app.name,
      join(classes, " or "),
      by_default && classes.front() == "cpu" ? " (for GPUs, add --class cuda or --class opencl)" : "");
}

class BatchRun {
 public:
  BatchRun(Loop& loop, Store& store, const Path& data_dir, sched::Host host, std::optional<Path> rules_dir,
           const RunOptions& options)
      : loop_(loop),
        options_(options),
        host_(std::move(host)),
        rules_dir_(std::move(rules_dir)),
        outlet_(loop, options.json ? stderr : stdout),
        log_([this](const LogEntry& entry) {
          if (entry.severity == Severity::kNotice) say(one_line(entry.text));
        }),
        core_(
            loop, store, data_dir, host_, [this](const Settings&) { return load_rules(); }, log_),
        memory_(loop, engine_, log_),
        display_(loop, std::bind_front(&BatchRun::running, this), tally_, outlet_),
        waits_(loop, engine_, std::bind_front(&BatchRun::say, this)),
        store_(store),
        data_dir_(data_dir),
        place_timer_(loop, [this] { watch_place(); }) {
    // Nobody may ever run the command again, so apps do not wait to be adopted.
    engine_.set_patience({});
    engine_.on_busy_interval = [this](const BusyInterval& interval) {
      tally_.intervals.push_back(interval);
      place_timer_.start();  // Before the next task starts.
    };
    core_.batches().saves_late = true;
    core_.batches().may_deliver = [this] { return check_place(); };
    core_.batches().on_retry = [this] { stop_if_at_rest(); };
    core_.batches().on_result = [this](const LocalResult& result) { note_result(result); };
    signals_ = watch_stop_signals(loop, [this](int signal) { interrupt(signal); });
  }

  /// `whole` still has its inputs or points.
  Result<int> run(const Batch& batch, BatchRequest whole, const std::optional<Survey>& survey,
                  Instant began) {
    core_.governor().reload();
    // Whoever types the command wants it run now, whatever the hour and whoever is at the keyboard.
    STOKER_TRY(core_.governor().set_mode(Activity::kTasks, Mode::kAlways));
    STOKER_TRY(core_.governor().set_mode(Activity::kGpus, Mode::kAlways));
    const auto admitted = core_.batches().submit(batch);
    STOKER_TRY(admitted);
    tally_.admitted = *admitted;
    tally_.again = batch.request.again;
    tally_.per_card = batch.request.per_card;
    print_batch_notes(batch.request, *admitted);
    // After a power cut, an old row must not vouch for what a new task has half written.
    store_.sync([](const Result<>& /*synced*/) {});
    while (admitted->displaces && loop_.working()) loop_.wait();
    survey ? core_.watch_devices(survey) : engine_.set_devices({});
    if (admitted->queued > 0 && !stopping_) {
      if (std::ranges::all_of(batch.app.versions, needs_card)) STOKER_TRY(waits_.check_cards());
      say(opening_line(batch, *admitted));
      waits_.start();
      energy_.start(engine_.devices());
      watch_place();
      loop_.run();
      energy_.stop();
      tally_.energy = energy_.tracks();
      while (loop_.working()) loop_.wait();  // Results may still be on their way to their folders.
      memory_.save();
    }
    if (!moved_) core_.batches().flush_lists();
    while (loop_.working()) loop_.wait();
    display_.close();
    if (!moved_ && tally_.left() > 0) note_stop(batch.request);
    const bool all_done = tally_.failures.empty() && tally_.left() == 0;
    const LastLook edits =
        all_done && !ran_.empty() ? look_for_edits(std::move(whole), ran_, tables_, data_dir_) : LastLook{};
    tally_.elapsed = loop_.uptime() - began;
    std::fputs((options_.json ? run_summary_json : run_summary)(tally_, engine_.devices()).c_str(), stdout);
    std::fflush(stdout);
    if (!edits.words.empty()) say(edits.words);
    outlet_.drain();
    if (tally_.left() > 0 && signal_ != 0) return kSignalBase + signal_;
    return all_done && !edits.outdated ? 0 : kSomeFailed;
  }

 private:
  void say(std::string_view line) const { ProgressDisplay::say(outlet_, line); }

  [[nodiscard]] ProgressDisplay::Running running() const {
    ProgressDisplay::Running now{.tasks = engine_.open_busy_intervals().size()};
    for (const TaskId id : engine_.active_tasks()) now.done += engine_.status(id)->progress.fraction_done;
    return now;
  }

  [[nodiscard]] Settings load_rules() const {
    Settings settings = rules_dir_ ? load_settings(*rules_dir_) : Settings{};
    options_.environment.apply(settings);
    if (!rules_dir_ || settings.shortage) return settings;
    for (const std::string& line : describe_rules(*rules_dir_, settings, host_)) say(line);
    return settings;
  }

  /// Tasks and results are found by their paths, so the batch cannot go on once DIR has another.
  bool check_place() {
    if (moved_ || folder_identity(data_dir_) == place_) return !moved_;
    moved_ = true;
    say(fmt::format("Stopping: {} has been moved or deleted. To carry on, give --out its new name.",
                    data_dir_.parent_path().native()));
    place_timer_.start();
    return false;
  }

  void watch_place() { check_place() ? place_timer_.start(kPlaceCheckPeriod) : stop(); }

  void stop_if_at_rest() {
    if (core_.batches().at_rest()) stop();
  }

  void stop() {
    if (std::exchange(stopping_, true)) return;
    // The scheduler forgets the batch's versions with its last task.
    tally_.tuning = engine_.scheduler().tuning();
    std::erase_if(tally_.tuning, [](const sched::TuningReport& report) { return report.versions.empty(); });
    waits_.stop();
    core_.stop([this] { loop_.stop(); });
  }

  void note_stop(const BatchRequest& request) {
    core_.batches().each_unfinished([&](const OpenTask& task) {
      if (!task.id) return;
      const auto status = engine_.status(*task.id);
      // Without this note, the next batch goes by what it knows after a kill.
      if (status && status->slot) (void)note_files_at_stop(request, task.row, tables_);
    });
  }

  void note_result(const LocalResult& result) {
    if (result.outcome.kind == Outcome::Kind::kSucceeded) {
      ++tally_.succeeded;
      ran_.insert(result.name);
    } else {
      tally_.failures.push_back(result);
    }
    display_.task_ended(result);
    stop_if_at_rest();
  }

  void interrupt(int signal) {
    if (std::exchange(signal_, signal) != 0) return engine_.kill_apps();
    say("Stopping: the tasks are asked to checkpoint. Ctrl-C again kills them.");
    stop();
  }

  Loop& loop_;
  const RunOptions& options_;
  sched::Host host_;
  std::optional<Path> rules_dir_;
  mutable Outlet outlet_;
  Log log_;
  Core core_;
  Engine& engine_ = core_.engine();
  claims::Claimant claimant_{loop_, engine_, log_};
  tuning::UserMemory memory_;
  history::BatchEnergy energy_{loop_, engine_.shortages()};
  RunTally tally_;
  ProgressDisplay display_;
  WaitReporter waits_;
  Store& store_;
  LocalTables tables_{store_.db()};
  std::set<std::string> ran_;  ///< The tasks that have succeeded.
  Path data_dir_;
  ino_t place_ = folder_identity(data_dir_);
  Timer place_timer_;
  std::vector<Watch> signals_;
  int signal_ = 0;
  bool moved_ = false;
  bool stopping_ = false;
};

}  // namespace

Result<int> run_in_foreground(BatchRequest request, const ForegroundOptions& given) {
  STOKER_TRY(given.project.check());
  if (!given.project.url.empty()) return run_on_project(std::move(request), given);
  RunOptions options{given};
  Loop loop;
  const Instant began = loop.uptime();
  const auto environment = EnvironmentSwitches::read();
  STOKER_TRY(environment);
  options.environment = *environment;
  auto batch = check_batch(request);
  STOKER_TRY(batch);
  const auto rules_dir = find_rules_dir(options.dir);
  STOKER_TRY(rules_dir);
  const auto survey = survey_for(*batch, loop);
  const sched::Host host = to_sched_host(describe_host());
  STOKER_TRY(fit_to_host(*batch, host, survey.value_or(Survey{}).inventory.devices));
  if (options.dry_run) return show_dry_run(*batch, loop, options.json).map([] { return 0; });

  STOKER_TRY(make_folders(batch->request.out));
  const Path data_dir = batch->request.out / kRunFolderName;
  const auto lock = lock_data_dir(data_dir);
  STOKER_TRY(lock);
  const auto store = Store::open(loop, data_dir / kStoreName);
  STOKER_TRY(store);
  std::signal(SIGPIPE, SIG_IGN);  // `stoker run | head` is no reason to drop the work.
  return BatchRun{loop, **store, data_dir, host, *rules_dir, options}.run(*batch, std::move(request), survey,
                                                                          began);
}

void ForegroundOptions::add_to(Command& command) {
  command.options.insert(command.options.end(),
                         {{"--dry-run", &dry_run, "Show the commands that would run, and run none"},
                          {"--dir", &dir,
                           "The data directory whose rules apply (default: $STOKER_DIR, else this folder if "
                           "it is one, else the service's)",
                           "PATH"}});
  project.add_to(command);
}

Command run_command() {
  const auto options = std::make_shared<ForegroundOptions>();
  Command command = options->command("run", "Run a program on many inputs, keeping every card busy");
  options->add_to(command);
  command.run = [options] {
    return options->request().and_then(
        [&](BatchRequest request) { return run_in_foreground(std::move(request), *options); });
  };
  return command;
}

}  // namespace stoker::client
