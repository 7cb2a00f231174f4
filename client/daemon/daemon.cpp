#include "client/daemon/daemon.h"

#include <algorithm>
#include <csignal>

#include "client/daemon/remote_settings.h"
#include "client/runner/confinement.h"
#include "client/settings/check/listing.h"
#include "client/switching/switching.h"

namespace stoker::client {

Daemon::Daemon(Loop& loop, Store& store, Path data_dir, const DaemonFlags& flags)
    : loop_(loop),
      store_(store),
      data_dir_(std::move(data_dir)),
      flags_(flags),
      journal_(loop),
      log_(journal_.log()),
      host_(describe_host()),
      core_(loop, store, data_dir_, to_sched_host(host_), std::bind_front(&Daemon::load, this), log_),
      log_files_(data_dir_, flags.daemon || flags.redirectio, engine_.shortages()),
      gauges_(loop, engine_, [this](bool wanted) { core_.set_report_wants_readings(wanted); }),
      traffic_(loop, store),
      allow_list_(loop, data_dir_, log_),
      rpc_(loop, engine_.shortages()),
      metrics_(loop, engine_, gauges_) {
  core_.on_readings = [this](const auto& readings) { gauges_.take(readings); };
  governor_.traffic = [this](int days) { return traffic_.in_last(days); };
  journal_.copy_to(log_files_.listener());
  governor_.on_change = [this] { pass_on_settings(); };
  core_.on_settings = [this] {
    pass_on_settings();
    unmatched_.clear();
    note_unmatched_rules();
    if (const Result<> opened = gui_ ? open_port() : Result<>{}; !opened)
      log_.notice("{}", opened.error().message);
    open_metrics();
    alarms_.review();
    const config::StokerConfig& own = governor_.settings().stoker;
    recorder_.set_bounds({std::chrono::days{own.history_days}, mib(own.history_megabytes)});
  };
  core_.on_devices = [this] {
    recorder_.take_devices();
    if (projects_) projects_->reconsider();
    alarms_.review();
    note_unmatched_rules();
  };
  core_.watch_devices();
}

Result<> Daemon::start() {
  for (const int signal : {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGPWR}) {
    signals_.push_back(watch_signal(loop_, signal, [this] { quit(); }));
  }
  log_.info("Stoker " STOKER_VERSION " is working in {}", data_dir_.native());
  for (const std::string& flag : flags_.ignored) log_.info("{} has no effect in Stoker", flag);
  if (const auto able = confinement_available(); !able)
    log_.notice("Apps run unconfined: {}", able.error().message);
  STOKER_TRY(switching::take_over(loop_, store_, data_dir_, log_));
  // From here on callers wait, and neither find no daemon nor take a part of the queue for the whole.
  rpc_.set_accepting(false);
  STOKER_TRY(rpc_.open(data_dir_));
  STOKER_TRY(open_projects());
  STOKER_TRY(open_rpc());
  STOKER_TRY(core_.batches().resume());
  if (const Result<> named = submitter_.name_the_nameless(); !named) log_.notice("{}", named.error().message);
  projects_->load_rest([this] {
    if (!flags_.only_visits()) loop_.poll();
    return !quitting_;
  });
  if (quitting_) return {};
  engine_.when_devices_known([this] {
    if (quitting_) return;
    if (!flags_.only_visits()) manager_->start();
    projects_->start();
  });
  rpc_.set_accepting(true);
  return obey_project_flags();
}

void Daemon::run() {
  while (!stopped_) loop_.wait();
}

Result<> Daemon::open_projects() {
  const bool skip = flags_.skip_cpu_benchmarks || load_settings(data_dir_).options.skip_cpu_benchmarks;
  const Measure when =
      flags_.run_cpu_benchmarks ? Measure::kAgain : (skip ? Measure::kNever : Measure::kIfUnknown);
  const Benchmark benchmark = cpu_benchmark(store_, host_.cpu_model, when, loop_.now());
  host_.speed = benchmark.speed;
  cpu_measured_ = benchmark.measured;
  governor_.set_host(to_sched_host(host_));
  governor_.reload();

  auto projects = remote::Projects::open(loop_, store_, engine_, data_dir_, settings_for_projects(), log_);
  STOKER_TRY(projects);
  projects_ = std::move(*projects);
  manager_.emplace(
      loop_, engine_, *projects_, data_dir_, [this] { return facts_for_manager(); }, log_);
  pass_on_settings();
  projects_->on_preferences = [this] { governor_.reload(); };
  projects_->http().count_with([this](Bytes up, Bytes down) { traffic_.add(up, down); });
  projects_->on_reply = [this](const remote::ProjectContext& project) {
    operations::note_credit(project);
    recorder_.take_credit({project.name(), project.account.master_url, project.state.host_id,
                           project.state.profile.host_total_credit, loop_.now()});
    note_unmatched_rules();
  };
  projects_->on_idle = [this] {
    if (flags_.exit_when_idle && !quitting_ && !manager_->in_contact() && engine_.active_tasks().empty())
      quit();
  };
  // Only now is the host's venue known, which chooses among the account's preferences.
  const remote::Project* source = projects_->find(governor_.settings().preferences.source_project);
  if (!(source != nullptr ? source->context().state.profile.venue : projects_->host().venue()).empty())
    governor_.reload();
  return {};
}

Result<> Daemon::obey_project_flags() {
  for (std::size_t at = 0; at + 1 < flags_.attach_project.size(); at += 2) {
    // A service that always passes this flag must start the second time too.
    if (projects_->find(flags_.attach_project[at]) != nullptr) continue;
    STOKER_TRY(projects_->attach(flags_.attach_project[at], flags_.attach_project[at + 1]));
  }
  for (const std::string& url : {flags_.update_prefs, flags_.reset_project, flags_.detach_project}) {
    if (!url.empty() && projects_->find(url) == nullptr) return fail("{} is not attached", url);
  }
  if (!flags_.update_prefs.empty()) projects_->find(flags_.update_prefs)->update();
  if (!flags_.reset_project.empty()) STOKER_TRY(projects_->find(flags_.reset_project)->reset());
  if (!flags_.detach_project.empty()) STOKER_TRY(projects_->detach(*projects_->find(flags_.detach_project)));
  for (const auto& project : projects_->all()) {
    project->context().log.info("Attached at {}, with {}", project->context().account.master_url,
                                count_of(project->tasks().all().size(), "task"));
  }
  if (flags_.only_visits()) quit();
  return {};
}

Settings Daemon::load(const Settings& before) const {
  Settings settings = load_settings(data_dir_, before, [this](const std::string& url) {
    if (!projects_) return std::string{};
    const remote::Project* project = projects_->find(url);
    return project != nullptr ? project->context().state.profile.venue : projects_->host().venue();
  });
  flags_.apply(settings);
  stock_.apply(settings.rules);
  operations::add_stored_proxy(store_, settings.options.proxy_info);
  return settings;
}

remote::RemoteSettings Daemon::settings_for_projects() const {
  remote::RemoteSettings settings = remote_settings(governor_.settings(), host_, cpu_measured_, data_dir_);
  settings.network_allowed = !governor_.suspension(Activity::kNetwork);
  return settings;
}

void Daemon::pass_on_settings() {
  if (!projects_) return;
  projects_->host().set_activity(!governor_.suspension(Activity::kTasks),
                                 !governor_.suspension(Activity::kGpus));
  projects_->configure(settings_for_projects());
  manager_->reconsider();
}

void Daemon::take_host(HostFacts host) {
  host_ = std::move(host);
  governor_.set_host(to_sched_host(host_));
  pass_on_settings();
}

void Daemon::note_unmatched_rules() {
  if (!projects_) return;
  const auto before = std::exchange(
      unmatched_, unmatched_rules(governor_.settings(), engine_.devices(), known_projects(*projects_)));
  for (const Diagnostic& rule : unmatched_) {
    if (std::ranges::count(before, rule.problem, &Diagnostic::problem) == 0)
      log_.notice("{}", to_string(rule));
  }
}

void Daemon::quit() {
  if (std::exchange(quitting_, true)) return engine_.kill_apps();
  log_.info("Stopping");
  manager_->stop();
  projects_->stop();
  core_.stop([this] {
    (void)tuning_.save();
    recorder_.close([this] {
      stopped_ = true;
      loop_.stop();
    });
  });
}

}  // namespace stoker::client
