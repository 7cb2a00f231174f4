#include "client/project/work_fetch.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "client/project/host_record.h"
#include "client/project/reports.h"

namespace stoker::client::remote {
namespace {

using AllProjects = std::span<const std::unique_ptr<Project>>;

/// For each model of card. Beyond this, a longer queue only makes every request larger.
constexpr std::size_t kMostTasksToAskAt = 1000;
/// Timers stand still while the machine sleeps, and deadlines do not.
constexpr Seconds kLongestSleep = std::chrono::minutes{10};
/// A card waits this long for work of its own, before it takes another model's.
constexpr Seconds kBriefWait = std::chrono::minutes{2};

std::optional<Seconds> report_wait_of(const Project& project) {
  return report_wait(project.context(), project.files(), project.tasks());
}

/// What it must be contacted for now, apart from work.
RequestReason reason_to_contact(const Project& project) {
  const ProjectState& state = project.context().state;
  if (project.in_contact()) return RequestReason::kNone;
  if (state.request_reason == RequestReason::kUserAsked) return state.request_reason;
  if (project.rpc().wait() > Seconds{} || !project.context().settings.network_allowed)
    return RequestReason::kNone;
  if (state.request_reason == RequestReason::kManagerAsked) return state.request_reason;
  // A suspended project is left alone, except that finished work must not miss its deadline.
  if (!state.suspended && state.request_reason != RequestReason::kNone) return state.request_reason;
  if (report_wait_of(project) == Seconds{}) return RequestReason::kReport;
  if (!state.suspended && project.rpc().next_contact_in() == Seconds{}) return RequestReason::kProjectAsked;
  return RequestReason::kNone;
}

/// How long until reason_to_contact() or fetch_source_of() changes by itself.
Seconds quiet_for(const Project& project) {
  if (project.in_contact() || !project.context().settings.network_allowed) return kLongestSleep;
  if (const Seconds left = project.rpc().wait(); left > Seconds{}) return left;
  const auto asked = project.context().state.suspended ? std::nullopt : project.rpc().next_contact_in();
  return std::min(report_wait_of(project).value_or(kLongestSleep), asked.value_or(kLongestSleep));
}

std::size_t most_tasks_to_ask_at(std::span<const coproc::Device> devices) {
  std::set<std::string_view> models;
  for (const coproc::Device& device : devices) {
    if (sched::resource_of(device)) models.insert(device.name);
  }
  return kMostTasksToAskAt * (models.size() + 1);  // The CPUs have an allowance too.
}

/// Two for each CPU or card, as in BOINC, and one more for each card and minute of the first half hour. Short
/// tasks so outlast a short outage, and the pile stays bounded in a long one.
bool uploads_pile_up(const Project& project) {
  const Engine& engine = project.context().engine;
  const int cards = std::max(1, static_cast<int>(engine.devices().size()));
  const double minutes =
      std::min(std::floor(project.tasks().uploading_for() / std::chrono::minutes{1}), 30.0);
  return static_cast<double>(project.tasks().uploading()) >
         2 * std::max(engine.host().cpus, cards) + cards * minutes;
}

/// Why a project is not to be asked for work.
struct Bar {
  std::string because;  ///< Empty if it may be.
  bool brief = false;
};

Bar bar_of(const Project& project) {
  const ProjectState& state = project.context().state;
  const TaskList& tasks = project.tasks();
  if (!project.loaded()) return {"some of its stored tasks cannot be read", true};
  if (state.suspended) return {"it is suspended"};
  if (state.no_new_work) return {"it is set to no new tasks"};
  if (state.ended) return {"it has ended"};
  if (!state.moving_to.empty())
    return {fmt::format("it moves to {} once its tasks are done", state.moving_to)};
  if (tasks.any_suspended()) return {"one of its tasks is suspended"};
  if (const std::size_t most = most_tasks_to_ask_at(project.context().engine.devices());
      tasks.unfinished() > most)
    return {fmt::format("it has over {} tasks here", most)};
  if (state.non_cpu_intensive && tasks.unfinished() > 0) return {"it runs one task at a time"};
  if (project.files().downloads().wait() > Seconds{}) return {"its downloads keep failing"};
  if (uploads_pile_up(project)) {
    return {fmt::format("{} finished tasks wait to be uploaded", tasks.uploading()),
            tasks.uploading_for() < kBriefWait};
  }
  if (project.in_contact()) return {"a request to it is under way", true};
  if (state.request_reason == RequestReason::kUserAsked) return {};
  if (!project.context().settings.network_allowed) return {"network use is suspended"};
  if (const Seconds left = project.rpc().wait(); left > Seconds{}) {
    const Seconds whole = project.context().loop.now() - state.last_contact + left;
    // The scheduler keeps these words for a while, in which a span would go out of date.
    const std::string end = to_string(project.context().loop.now() + left);
    return {state.failures > 0 ? fmt::format("it is left alone until {}, after a failure", end)
                               : fmt::format("it has asked to be left alone until {}", end),
            (state.failures > 0 ? left : whole) <= kBriefWait};
  }
  return {};
}

/// An account's id across projects is that of the oldest one with the same address.
std::string oldest_cross_project_id(const protocol::Profile& own, AllProjects all) {
  const auto age = [](const protocol::Profile& of) {
    return of.cpid_time > Time{} ? of.cpid_time : of.user_created;
  };
  const protocol::Profile* oldest = &own;
  for (const auto& project : all) {
    const protocol::Profile& other = project->context().state.profile;
    const bool same_user = !own.email_hash.empty() && other.email_hash == own.email_hash;
    if (same_user && !other.cross_project_id.empty() && age(other) < age(*oldest)) oldest = &other;
  }
  return oldest->cross_project_id;
}

/// A request with what it says about the host and the other projects.
protocol::SchedulerRequest host_part(const ProjectContext& asking, AllProjects all) {
  const DiskUsage disk = asking.host.disk();
  protocol::SchedulerRequest request{.cross_project_id = oldest_cross_project_id(asking.state.profile, all),
                                     .allow_multiple_clients = asking.settings.allow_multiple_clients,
                                     .share_fraction = asking.share_fraction,
                                     .host = asking.host.info(),
                                     .devices = asking.engine.devices(),
                                     .time_stats = asking.host.update(),
                                     .net_stats = net_stats_of(asking.transfers),
                                     .disk_used = disk.used,
                                     .disk_used_by_project = asking.host.disk_used_by(asking.folder_name),
                                     .disk_share = {static_cast<std::int64_t>(
                                         static_cast<double>(disk.allowed.count) * asking.share_fraction)},
                                     .preferences = asking.settings.preferences};
  asking.host.measure_disk();
  if (!asking.state.send_full_workload) return request;
  request.workload.emplace();
  for (const auto& project : all) {
    for (const auto& [name, task] : project->tasks().all()) {
      if (task.ending || !task.id) continue;
      const Seconds left = asking.engine.scheduler().time_left(*task.id).value_or(Seconds{});
      request.workload->push_back({&task.order, left, task.version->info.cpus});
    }
  }
  return request;
}

void bar_if_disk_is_used_up(std::vector<sched::FetchSource>& sources, HostRecord& host) {
  const DiskUsage disk = host.disk();
  if (disk.used < disk.allowed) return;
  host.measure_disk();
  for (sched::FetchSource& source : sources) {
    source.barred_because = fmt::format("the preferences allow {} of the disk, and {} is in use",
                                        to_string(disk.allowed), to_string(disk.used));
    source.barred_briefly = false;
  }
}

}  // namespace

sched::FetchSource fetch_source_of(const Project& project) {
  const ProjectContext& context = project.context();
  Bar bar = bar_of(project);
  const RequestReason reason = reason_to_contact(project);
  sched::FetchSource source{.project = context.id,
                            .barred_because = std::move(bar.because),
                            .contacting = reason != RequestReason::kNone,
                            .invited = reason == RequestReason::kProjectAsked,
                            .upload_due = project.tasks().upload_due(),
                            .barred_briefly = bar.brief,
                            .share_unknown = context.state.last_contact == Time{} &&
                                             context.account.project_preferences.empty() &&
                                             !context.state.management.share,
                            .takes_no_cpu = context.state.non_cpu_intensive,
                            .unanswered = context.state.unanswered,
                            .makes_room = project.tasks().any_card_task_reportable()};
  sched::PerResource<bool> without_apps;
  bool any_left = false;
  for (const sched::Resource resource : sched::kResources) {
    const std::string_view name = sched::name_of(resource);
    source.refused[resource] = std::ranges::count(context.preferences.refused, name) != 0 ||
                               std::ranges::count(context.state.management.refused, name) != 0;
    without_apps[resource] = std::ranges::count(context.state.no_apps_for, name) != 0;
    if (context.anonymous) {
      without_apps[resource] = std::ranges::none_of(project.catalog().versions(), [&](const auto& entry) {
        return entry.second.info.gpu.value_or(protocol::GpuUse{"CPU"}).type == name;
      });
    }
    const bool present =
        resource == sched::Resource::kCpu || protocol::count_cards(context.engine.devices(), resource) > 0;
    any_left = any_left || (present && !without_apps[resource] && !source.refused[resource]);
  }
  // With nothing left to ask for, the project would never be contacted again, and so never heard to have
  // apps.
  for (const sched::Resource resource : sched::kResources) {
    if (without_apps[resource] && (any_left || context.anonymous)) source.refused[resource] = true;
  }
  return source;
}

Seconds make_due_requests(const RemoteServices& services, AllProjects projects) {
  double all_shares = 0;
  for (const auto& project : projects) all_shares += project->context().preferences.resource_share;
  std::vector<sched::FetchSource> sources;
  for (const auto& project : projects) {
    project->set_share_fraction(all_shares > 0 ? project->context().preferences.resource_share / all_shares
                                               : 1);
    sources.push_back(fetch_source_of(*project));
  }
  std::vector<sched::FetchSource> within_disk = sources;
  bar_if_disk_is_used_up(within_disk, services.host);
  const protocol::TimeStats& time = services.host.time_stats();
  const sched::FetchPlan plan = services.engine.scheduler().plan_fetch(
      within_disk, services.loop.moment(), {time.on * time.active, time.on * time.gpu_active});
  services.engine.reconsider();

  Seconds next = std::min(kLongestSleep, plan.look_again_in.value_or(kLongestSleep));
  for (std::size_t index = 0; index < projects.size(); ++index) {
    Project& project = *projects[index];
    if (!project.loaded()) continue;  // It would tell the server that it has lost the rest.
    for (const sched::GiveBack& broken : plan.give_back) project.give_back(broken);
    RequestReason reason = reason_to_contact(project);
    if (reason == RequestReason::kNone && plan.requests[index].wants_work()) reason = RequestReason::kWork;
    if (reason != RequestReason::kNone && !project.rpc().knows_schedulers()) {
      project.rpc().read_master_page();  // Its end brings the next look.
    } else if (reason != RequestReason::kNone) {
      project.ask(reason, plan.requests[index], host_part(project.context(), projects));
    }
    // A wait that has ended since the source was described has not been seen by the plan.
    const bool freed = sources[index].barred_because.empty() != bar_of(project).because.empty();
    next = std::min(next, freed ? Seconds{} : quiet_for(project));
  }
  return next;
}

protocol::NetStats net_stats_of(const TransferPool& transfers) {
  const DailyVolume& up = transfers.volume(Direction::kUp);
  const DailyVolume& down = transfers.volume(Direction::kDown);
  return {.up = transfers.speed(Direction::kUp),
          .down = transfers.speed(Direction::kDown),
          .daily_up = up.bytes,
          .last_up = up.as_of.date,
          .daily_down = down.bytes,
          .last_down = down.as_of.date};
}

}  // namespace stoker::client::remote
