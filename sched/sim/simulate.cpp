#include "sched/sim/simulate.h"

#include <algorithm>
#include <map>
#include <random>

#include "base/text.h"
#include "sched/fit.h"
#include "sched/state/shares.h"

namespace stoker::sched::sim {
namespace {

using coproc::Device;
using coproc::DeviceId;

constexpr Time kBeginning = from_unix(1'800'000'000);
constexpr Time kFarOff = from_unix(1e18);
constexpr Seconds kRequestDelay{30};
constexpr int kMostTasksInReply = 200;
constexpr double kStatedFlops = 1e12;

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

struct Run {
  Start order;
  Time ready_at;  ///< The end of its start-up.
  bool ready = false;
  bool allowed = false;  ///< Neither on standby nor suspended.
  Seconds whole;         ///< The task's length where it now is.
  Progress progress;
  double luck = 1;   ///< Its speed wavers.
  double speed = 1;  ///< With that, and its neighbours.
  double card_part = 0;
  Seconds reported{};  ///< Its run time at its last report.

  [[nodiscard]] bool computes() const { return ready && allowed; }
};

class Simulation {
 public:
  Simulation(const Scenario& scenario, const Rules& rules, unsigned seed, const Observer& observer)
      : scenario_(scenario), host_(*scenario.host), rules_(rules), observer_(observer), random_(seed) {
    scheduler_.set_host(host_);
    scheduler_.set_devices(scenario.devices);
    scheduler_.set_rules(rules);
    for (const Device& card : scenario.devices) {
      if (card.cuda) scheduler_.set_mps_obstacle(card.id, "");
    }
    for (const Server& server : scenario.projects) add_project(server);
  }

  Summary run(Seconds span) && {
    const Time end = kBeginning + span;
    while (now_ < end) {
      Time next = decide();
      if (fetch_at_ <= now_ && fetch()) continue;
      share_cards();
      for (const auto& [id, one] : runs_) next = std::min(next, next_event(id, one));
      pass_time(std::min({next, fetch_at_, end}));
      happen();
    }
    return sum_up(span);
  }

 private:
  /// The date never jumps here, so one clock serves as both.
  [[nodiscard]] Moment moment() const { return {now_, Instant{now_.time_since_epoch()}}; }
  [[nodiscard]] Time after(std::optional<Seconds> span) const { return span ? now_ + *span : kFarOff; }

  [[nodiscard]] const Device& device(DeviceId id) const {
    return *std::ranges::find(scenario_.devices, id, &Device::id);
  }

  static double peak_of(const Device& card) { return std::max(card.peak_fp32_flops, 1e9); }

  void add_project(const Server& server) {
    const Project& project = projects_.emplace_back(
        Project{ProjectId{std::ssize(projects_) + 1}, server.url, server.name, server.resource_share});
    scheduler_.put_project(project);
    for (const App& app : server.apps) {
      const std::int64_t number = ++apps_listed_;
      Offered one{&app,
                  {VersionId{number}, AppId{number}, project.id, app.name, app.plan_class, kStatedFlops}};
      for (const Device& card : scenario_.devices) {
        if (fits(app, &card)) one.fastest = std::max(one.fastest, peak_of(card));
      }
      if (const auto why = why_never(app.plan_class, host_, scenario_.devices); !why.empty()) {
        summary_.warnings.push_back(fmt::format("app {} can never run: {}", app.name, join(why, "; ")));
        continue;
      }
      offered_.emplace(one.version.id, std::move(one));
    }
  }

  [[nodiscard]] bool fits(const App& app, const Device* card) const {
    if (app.plan_class.api == Api::kNone) return card == nullptr;
    return card != nullptr && fit_card(app.plan_class, host_, *card, scenario_.devices).has_value();
  }

  /// Hands out tasks as BOINC's server does: until both the seconds and the instances asked for are used up.
  int serve(ProjectId project, ResourceRequest request) {
    const Device* card = request.describe ? &device(*request.describe) : nullptr;
    std::vector<Offered*> able;
    for (auto& [id, one] : offered_) {
      if (one.version.project == project && fits(*one.app, card)) able.push_back(&one);
    }
    int sent = 0;
    while (!able.empty() && sent < kMostTasksInReply &&
           (request.req_secs > Seconds{} || request.req_instances > 0)) {
      Offered& one = *able[random_() % able.size()];
      const App& app = *one.app;
      const Seconds length =
          app.length * app.estimate_ratio * (card != nullptr ? one.fastest / peak_of(*card) : 1);
      if (request.estimated_delay > Seconds{} && request.estimated_delay + length > app.deadline) {
        std::erase(able, &one);
        continue;
      }
      const double usage =
          card != nullptr ? app.plan_class.ngpus : fit_cpus(app.plan_class, host_)->usage.cpus;
      request.req_secs -= length * usage;
      request.req_instances -= usage;
      send_task(one, card);
      ++sent;
    }
    return sent;
  }

  /// Returns the card's place in AppVersion::sent_for.
  std::optional<std::size_t> send_version(Offered& one, const Device* card) {
    AppVersion& version = one.version;
    if (card == nullptr) {
      if (versions_sent_.insert(version.id).second) scheduler_.put_version(version);
      return std::nullopt;
    }
    const double flops = kStatedFlops * peak_of(*card) / one.fastest;
    const std::size_t known = version.sent_for.size();
    const std::size_t index = note_sending(version.sent_for, *card, flops);
    if (std::exchange(version.flops, flops) != flops || index == known) scheduler_.put_version(version);
    return index;
  }

  void send_task(Offered& one, const Device* card) {
    const App& app = *one.app;
    const TaskId id{++tasks_sent_};
    jobs_[id] = {&one, app.length * vary(app.spread), now_ + app.deadline};
    const auto sent_for = send_version(one, card);
    scheduler_.put_task({.id = id,
                         .project = one.version.project,
                         .app = one.version.app,
                         .name = app.name,
                         .version = one.version.id,
                         .fpops_estimate = app.length.count() * app.estimate_ratio * kStatedFlops,
                         .memory = app.memory,
                         .deadline = now_ + app.deadline,
                         .sent_for = sent_for});
  }

  /// Makes at most one request, since its answer changes what the others should be asked for.
  bool fetch() {
    std::vector<FetchSource> sources;
    fetch_at_ = kFarOff;
    for (const Project& project : projects_) {
      const Time allowed = next_request_[project.id];
      sources.push_back({project.id, allowed > now_ ? "it was asked a moment ago" : ""});
      if (allowed > now_) fetch_at_ = std::min(fetch_at_, allowed);
    }
    const FetchPlan plan = scheduler_.plan_fetch(sources, moment());
    fetch_at_ = std::min(fetch_at_, after(plan.look_again_in));
    const auto request = std::ranges::find_if(plan.requests, &WorkRequest::wants_work);
    if (request == plan.requests.end()) return false;
    PerResource<int> sent;
    for (const Resource resource : kResources) {
      const ResourceRequest& asked = request->resources[resource];
      if (asked.req_secs > Seconds{}) sent[resource] = serve(request->project, asked);
    }
    scheduler_.fetch_answered(*request, sent, moment());
    next_request_[request->project] = now_ + kRequestDelay;
    fetch_at_ = now_;
    return true;
  }

  void begin(const Start& order) {
    const Job& job = jobs_.at(order.task);
    const App& app = *job.offered->app;
    double slowdown = order.cards.empty() ? 1 : 0;
    for (const AssignedCard& assigned : order.cards) {
      const double crowding =
          follows_curve(app) ? 1 : std::min(app.plan_class.ngpus, 1.0) / std::min(order.usage.gpus, 1.0);
      slowdown = std::max(slowdown, crowding * job.offered->fastest / peak_of(device(assigned.card)));
    }
    runs_[order.task] = {order,     now_ + app.startup, false, !order.standby, job.length * slowdown,
                         job.saved, waver(app)};
  }

  /// Any other app is slowed in step with its share of a card.
  static bool follows_curve(const App& app) {
    return app.plan_class.api != Api::kNone && app.plan_class.ngpus == 1;
  }

  double waver(const App& app) { return app.noise > 0 ? vary(app.noise) : 1; }
  double vary(double spread) { return 1 + spread * (static_cast<double>(random_() % 2001) / 1000 - 1); }

  void share_cards() {
    std::map<DeviceId, int> tasks;
    for (const auto& [id, one] : runs_) {
      for (const AssignedCard& assigned : one.order.cards) tasks[assigned.card] += one.computes() ? 1 : 0;
    }
    for (auto& [id, one] : runs_) {
      const App& app = *jobs_.at(id).offered->app;
      one.speed = one.luck;
      one.card_part = std::min(one.order.usage.gpus, 1.0);
      if (!one.computes() || !follows_curve(app)) continue;
      const int crowd = tasks[one.order.cards.front().card];
      one.speed *= app.speed_among(crowd, one.order.mps_percent > 0);
      one.card_part = 1.0 / crowd;
    }
  }

  void interrupt(TaskId id) {
    const Run& one = runs_.at(id);
    summary_.lost_work += one.progress.run_time - jobs_.at(id).saved.run_time;
    if (!one.order.cards.empty())
      summary_.card_work -=
          (one.progress.fraction_done - jobs_.at(id).saved.fraction_done) * jobs_.at(id).length;
    summary_.preemptions += one.allowed ? 1 : 0;
    runs_.erase(id);
    scheduler_.task_exited(id, {Exit::Kind::kInterrupted}, moment());
  }

  void move_memory(TaskId id, ParkingNews::Kind result) {
    Run& one = runs_.at(id);
    one.allowed = result == ParkingNews::Kind::kRestored;
    scheduler_.parking_changed(id, {result, one.order.usage.gpu_ram}, moment());
  }

  /// Returns when the scheduler wants to be asked again.
  Time decide() {
    for (;;) {
      const Plan plan = scheduler_.decide(moment());
      if (observer_) observer_(scheduler_);
      const bool reads = plan.wants_readings && std::exchange(read_at_, now_) != now_;
      bool again = reads;
      for (const Action& action : plan.actions) {
        if (const auto* start = std::get_if<Start>(&action)) begin(*start);
        if (const auto* promote = std::get_if<Promote>(&action)) runs_.at(promote->task).allowed = true;
        if (const auto* resume = std::get_if<Resume>(&action)) runs_.at(resume->task).allowed = true;
        if (const auto* suspend = std::get_if<Suspend>(&action)) runs_.at(suspend->task).allowed = false;
        if (const auto* stop = std::get_if<Stop>(&action)) interrupt(stop->task);
        if (const auto* park = std::get_if<Park>(&action))
          move_memory(park->task, ParkingNews::Kind::kParked);
        if (const auto* restore = std::get_if<Restore>(&action))
          move_memory(restore->task, ParkingNews::Kind::kRestored);
        again = again || std::holds_alternative<Stop>(action) || std::holds_alternative<Park>(action) ||
                std::holds_alternative<Restore>(action);
      }
      if (!again) return after(plan.look_again_in);
      if (reads) send_readings();
    }
  }

  void send_readings() {
    std::vector<coproc::Reading> readings;
    for (const Device& card : scenario_.devices) readings.push_back({.device = card.id, .utilisation = 1});
    scheduler_.set_readings(readings, moment());
  }

  /// The run time until its next report. Real apps make one each second, of which only tuning needs many.
  [[nodiscard]] Seconds time_to_report(const Job& job, const Run& one) const {
    const bool tuned = rules_.tune && follows_curve(*job.offered->app);
    return std::min(time_to_checkpoint(job, one),
                    Seconds{tuned ? 31 : 600} - (one.progress.run_time - one.reported));
  }

  static Seconds time_to_checkpoint(const Job& job, const Run& one) {
    const Seconds period = job.offered->app->checkpoint_period;
    return period > Seconds{} ? period - (one.progress.run_time - job.saved.run_time) : Seconds::max();
  }

  static Seconds time_to_end(const Run& one) {
    return (1 - one.progress.fraction_done) * one.whole / one.speed;
  }

  [[nodiscard]] Time next_event(TaskId id, const Run& one) const {
    if (!one.computes()) return one.ready ? kFarOff : one.ready_at;
    return now_ + std::max(std::min(time_to_end(one), time_to_report(jobs_.at(id), one)), Seconds{1e-4});
  }

  void pass_time(Time until) {
    const Seconds passed = until - now_;
    std::set<DeviceId> busy;
    double cpus = 0;
    for (auto& [id, one] : runs_) {
      if (!one.computes()) continue;
      one.progress.run_time += passed;
      one.progress.cpu_time += passed * one.order.usage.cpus;
      one.progress.fraction_done += passed * one.speed / one.whole;
      if (!one.order.cards.empty())
        summary_.card_work += passed * one.speed / one.whole * jobs_.at(id).length;
      cpus += one.order.usage.cpus;
      auto& used = used_[jobs_.at(id).offered->version.project];
      if (one.order.cards.empty()) used[0] += passed.count() * one.order.usage.cpus * host_.flops_per_cpu;
      for (const AssignedCard& assigned : one.order.cards) {
        busy.insert(assigned.card);
        used[1] += passed.count() * one.card_part * policy::card_charge_rate(peak_of(device(assigned.card)));
      }
    }
    for (const DeviceId card : busy) busy_[card] += passed;
    cpus_busy_ += passed * std::min(cpus / host_.cpus, 1.0);
    now_ = until;
  }

  void happen() {
    std::vector<TaskId> done;
    for (auto& [id, one] : runs_) {
      Job& job = jobs_.at(id);
      const App& app = *job.offered->app;
      if (!one.ready && one.ready_at <= now_) {
        one.ready = true;
        one.reported = one.progress.run_time;
        if (app.uses_gate) scheduler_.task_reached_gate(id, moment());
      }
      if (!one.computes()) continue;
      if (time_to_end(one) < Seconds{1e-3}) {
        done.push_back(id);
      } else if (time_to_report(job, one) < Seconds{1e-3}) {
        one.reported = one.progress.run_time;
        one.luck = waver(app);
        Progress told = one.progress;
        if (!app.reports_progress) told.fraction_done = 0;
        scheduler_.task_progressed(id, told, moment());
        if (time_to_checkpoint(job, one) >= Seconds{1e-3}) continue;
        job.saved = one.progress;
        scheduler_.task_checkpointed(id, told, moment());
      }
    }
    for (const TaskId id : done) finish(id);
  }

  void finish(TaskId id) {
    const Run& one = runs_.at(id);
    ++summary_.tasks_done;
    summary_.missed_deadlines += now_ > jobs_.at(id).deadline ? 1 : 0;
    summary_.cpus.tasks += one.order.cards.empty() ? 1 : 0;
    for (const AssignedCard& assigned : one.order.cards) ++done_on_[assigned.card];
    scheduler_.task_exited(id, {Exit::Kind::kSucceeded, one.progress}, moment());
    runs_.erase(id);
    jobs_.erase(id);
    fetch_at_ = std::min(fetch_at_, now_ + Seconds{5});
  }

  /// The project's share of CPUs or cards, or 0 if it has no app for them.
  [[nodiscard]] double share_of(const Project& project, bool cpus, bool cards) const {
    const bool takes_part = std::ranges::any_of(offered_, [&](const auto& one) {
      const AppVersion& version = one.second.version;
      return version.project == project.id && (version.plan_class.api == Api::kNone ? cpus : cards);
    });
    double share = project.resource_share;
    for (const ShareRule& rule : rules_.shares) {
      if (matches(rule.project, project)) share = (cpus ? rule.cpu : rule.gpu).value_or(share);
    }
    return takes_part ? share : 0;
  }

  void add_shares(const std::string& of, bool cpus, bool cards) {
    const auto used_by = [&](const Project& one) {
      return (cpus ? used_[one.id][0] : 0) + (cards ? used_[one.id][1] : 0);
    };
    double shares = 0;
    double used = 0;
    for (const Project& project : projects_) {
      shares += share_of(project, cpus, cards);
      used += used_by(project);
    }
    for (const Project& project : projects_) {
      if (shares == 0 || used == 0) break;
      const Summary::Share share{project.name, of, share_of(project, cpus, cards) / shares,
                                 used_by(project) / used};
      summary_.shares.push_back(share);
      summary_.share_error = std::max(summary_.share_error, std::abs(share.got - share.wanted));
    }
  }

  Summary sum_up(Seconds span) {
    for (const Device& card : scenario_.devices) {
      if (card.kind == coproc::DeviceKind::kCpu) continue;
      summary_.cards.push_back({label(card), std::max(1 - busy_[card.id] / span, 0.0), done_on_[card.id]});
    }
    summary_.cpus.name = count_of(static_cast<std::size_t>(host_.cpus), "CPU");
    summary_.cpus.idle = std::max(1 - cpus_busy_ / span, 0.0);
    for (const auto& [id, job] : jobs_) summary_.missed_deadlines += job.deadline < now_ ? 1 : 0;
    if (policy::sides_are_separate(rules_)) {
      add_shares("CPUs", true, false);
      add_shares("cards", false, true);
    } else {
      add_shares("host", true, true);
    }
    summary_.tuning = scheduler_.tuning();
    return std::move(summary_);
  }

  const Scenario& scenario_;
  const Host& host_;
  const Rules& rules_;
  const Observer& observer_;
  std::mt19937 random_;
  Scheduler scheduler_;
  Time now_ = kBeginning;
  Time fetch_at_ = kBeginning;

  std::vector<Project> projects_;
  std::map<VersionId, Offered> offered_;
  std::set<VersionId> versions_sent_;
  std::map<ProjectId, Time> next_request_;
  std::int64_t apps_listed_ = 0;
  std::int64_t tasks_sent_ = 0;
  std::map<TaskId, Job> jobs_;
  std::map<TaskId, Run> runs_;
  Time read_at_;

  std::map<DeviceId, Seconds> busy_;
  std::map<DeviceId, std::size_t> done_on_;
  Seconds cpus_busy_{};
  std::map<ProjectId, std::array<double, 2>> used_;  ///< Of the CPUs, and of the cards.
  Summary summary_;
};

}  // namespace

Summary simulate(const Scenario& scenario, const Rules& rules, Seconds span, unsigned seed,
                 const Observer& observer) {
  return Simulation{scenario, rules, seed, observer}.run(span);
}

}  // namespace stoker::sched::sim
