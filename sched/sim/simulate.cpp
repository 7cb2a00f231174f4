#include "sched/sim/simulate.h"

#include <algorithm>
#include <map>
#include <random>

#include "base/text.h"
#include "sched/sim/servers.h"
#include "sched/state/shares.h"

namespace stoker::sched::sim {
namespace {

using coproc::Device;
using coproc::DeviceId;

constexpr Time kBeginning = from_unix(1'800'000'000);
constexpr Time kFarOff = from_unix(1e18);
constexpr Seconds kRequestDelay{30};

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

  /// Makes at most one request, since its answer changes what the others should be asked for.
  bool fetch() {
    std::vector<FetchSource> sources;
    fetch_at_ = kFarOff;
    for (const Project& project : servers_.projects()) {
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
      if (asked.req_secs > Seconds{}) sent[resource] = servers_.serve(request->project, asked, now_, jobs_);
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
      slowdown = std::max(slowdown, crowding * job.offered->fastest / peak_flops(device(assigned.card)));
    }
    runs_[order.task] = {order,     now_ + app.startup, false, !order.standby, job.length * slowdown,
                         job.saved, waver(app)};
  }

  /// Any other app is slowed in step with its share of a card.
  static bool follows_curve(const App& app) {
    return app.plan_class.api != Api::kNone && app.plan_class.ngpus == 1;
  }

  double waver(const App& app) { return app.noise > 0 ? vary(random_, app.noise) : 1; }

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
        used[1] +=
            passed.count() * one.card_part * policy::card_charge_rate(peak_flops(device(assigned.card)));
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
    const bool takes_part = std::ranges::any_of(servers_.offered(), [&](const auto& one) {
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
    for (const Project& project : servers_.projects()) {
      shares += share_of(project, cpus, cards);
      used += used_by(project);
    }
    for (const Project& project : servers_.projects()) {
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
    summary_.warnings = servers_.warnings();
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

  Servers servers_{scenario_, scheduler_, random_};
  std::map<ProjectId, Time> next_request_;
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
