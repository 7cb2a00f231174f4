#include "client/project/project.h"

#include <algorithm>

#include "client/project/card_choice.h"
#include "client/project/job.h"
#include "client/project/project_info.h"
#include "client/project/reports.h"
#include "client/protocol/boinc.h"
#include "client/protocol/url.h"
#include "config/app_info.h"

namespace stoker::client::remote {
namespace {

constexpr int kHeadOfQueue = 2000;  // More than a project is ever asked for.
constexpr int kTasksInASlice = 500;

std::string_view purpose(RequestReason reason) {
  switch (reason) {
    case RequestReason::kUserAsked: return "at the user's request";
    case RequestReason::kReport: return "to report tasks";
    case RequestReason::kTrickle: return "to send a trickle";
    case RequestReason::kManagerAsked: return "for the account manager";
    case RequestReason::kFirstContact: return "for the first time";
    case RequestReason::kProjectAsked: return "as it asked";
    default: return "to fetch work";
  }
}

std::string describe_request(const protocol::SchedulerRequest& request) {
  std::vector<std::string> wants;
  if (request.cpu.seconds > Seconds{}) wants.push_back(to_string(request.cpu.seconds) + " of CPU work");
  for (const protocol::GpuOffer& offer : request.gpus) {
    if (offer.want.seconds == Seconds{}) continue;
    wants.push_back(fmt::format("{} of work for {}", to_string(offer.want.seconds), offer.card.name));
  }
  return fmt::format("reporting {}, asking for {}", count_of(request.reports.size(), "task"),
                     wants.empty() ? "no work" : join(wants, " and "));
}

/// For a server that wants a longer wait than it states.
constexpr Seconds kLongestGuessedDelay{60};

/// Such a reply says nothing about whether there is work. The words are for a server whose delay has changed,
/// or that has counted a request which failed.
bool came_too_soon(const protocol::Reply& reply, Seconds since_last) {
  const auto says_so = [](const protocol::Message& one) {
    return one.text.find("too recent") != std::string::npos;
  };
  return since_last < 0.99 * reply.request_delay || std::ranges::any_of(reply.messages, says_so);
}

void note_lack_of_work(std::vector<std::string>& without_work, const sched::WorkRequest& wanted,
                       const sched::PerResource<int>& received) {
  for (const sched::Resource resource : sched::kResources) {
    if (received[resource] == 0 && wanted.resources[resource].req_secs == Seconds{}) continue;
    std::erase(without_work, sched::name_of(resource));
    if (received[resource] == 0) without_work.emplace_back(sched::name_of(resource));
  }
}

}  // namespace

Result<std::unique_ptr<Project>> Project::open(const RemoteServices& services, protocol::Account account,
                                               const Log& log) {
  const std::string folder_name = protocol::escaped_url(account.master_url);
  std::unique_ptr<Project> project{new Project{{services, folder_name, log, std::move(account)}}};
  STOKER_TRY(project->load());
  return project;
}

Project::Project(ProjectContext context) : context_(std::move(context)) {
  tasks_.on_saved = std::bind_front(&Project::advance, this);
  tasks_.on_ended = std::bind_front(&Project::count_ending, this);
  trickles_.on_new = [this] { rpc_.note_reason(RequestReason::kTrickle); };
}

Result<> Project::load() {
  STOKER_TRY(make_folders(context_.folder()));
  context_.anonymous = config::has_app_info(context_.folder());
  if (!context_.anonymous && path_exists(context_.folder() / "app_info.xml"))
    context_.log.notice("app_info.xml is too large or not a plain file, and is ignored; remove it");
  const auto stored = context_.table<ProjectState>("project").load();
  STOKER_TRY(stored);
  ProjectState& state = context_.state;
  if (!stored->empty()) state = stored->front();
  if (state.first_url.empty()) state.first_url = context_.account.master_url;
  if (!state.profile.project_name.empty()) context_.account.project_name = state.profile.project_name;
  context_.log = context_.log.about(context_.name());
  rpc_.restore();
  Result<> whole = TaskTable{context_.records, context_.folder_name}.check().and_then([this] {
    return FileTable{context_.records, context_.folder_name}.check();
  });
  if (!whole && whole.error().shortage != Shortage::kNone) return whole;
  if (!whole) note_unreadable(whole.error());
  STOKER_TRY(files_.load_more());
  STOKER_TRY(catalog_.load());
  STOKER_TRY(trickles_.load());
  return take_up_head();
}

Result<> Project::take_up_head() {
  auto names = tasks_.load_more(kHeadOfQueue);
  STOKER_TRY(names);
  const auto started = context_.engine.started_tasks(context_.state.first_url);
  STOKER_TRY(started);
  for (const std::string& name : *started) {
    const auto further = tasks_.load_named(name);
    STOKER_TRY(further);
    names->insert(names->end(), further->begin(), further->end());
  }
  const auto id = context_.engine.put_project(*this, context_.for_scheduler());
  STOKER_TRY(id);
  context_.id = *id;
  refresh();
  // The engine must adopt these before it starts anything, even if the disk then refuses the rest.
  for (const std::string& name : *started) staging_.advance({&name, 1});
  advance(*names);
  for (const std::string& name : *started) posts_.follow_uploads(name);
  if (loaded()) tidy_after_loading();
  return {};
}

bool Project::load_more() {
  if (read_failed_ || (files_.loaded() && tasks_.loaded())) return false;
  const Result<> read =
      files_.loaded() ? tasks_.load_more(kTasksInASlice).map([this](const auto& names) { advance(names); })
                      : files_.load_more();
  read_failed_ = !read;
  if (!read) note_unreadable(read.error());
  if (loaded()) tidy_after_loading();
  return true;
}

void Project::note_unreadable(const Error& error) {
  unreadable_ = error.message + "; the project is not contacted until you detach it and attach it again";
  context_.log.notice("{}", unreadable_);
}

void Project::tidy_after_loading() {
  refresh();
  const auto orphans = std::ranges::count_if(tasks_.all(), [](const auto& entry) {
    return entry.second.version == nullptr && !entry.second.ending;
  });
  if (orphans > 0) {
    context_.log.notice(
        "{} wait for an app version that is not there; list it in app_info.xml, or abort them",
        count_of(orphans, "task"));
  }
  catalog_.prune();
  // Work fetch goes by the versions, also those without a task. What fails is tried again with the next one.
  (void)catalog_.publish();
  files_.sweep_when_saved();
}

void Project::ask(RequestReason reason, const sched::WorkRequest& wanted,
                  protocol::SchedulerRequest request) {
  const sched::ResourceRequest& cpu = wanted.resources[sched::Resource::kCpu];
  request.cpu = {cpu.req_secs, cpu.req_instances, cpu.estimated_delay};
  request.gpus = choose_cards(context_.engine.devices(), wanted);
  request.sticky_files = files_.list_sticky();
  account_.add_to(request);
  add_tasks(request, context_, files_, catalog_, tasks_);
  trickles_.add_to(request);
  std::vector<coproc::DeviceId>& unanswered = context_.state.unanswered;
  for (const protocol::GpuOffer& offer : request.gpus) {
    if (offer.want.seconds > Seconds{} && std::ranges::count(unanswered, offer.card.id) == 0)
      unanswered.push_back(offer.card.id);
  }
  const Seconds since_last = context_.loop.now() - context_.state.last_contact;
  context_.save_state();
  context_.log.info("Contacting the project {}: {}", purpose(reason), describe_request(request));
  rpc_.send(request, [this, wanted, since_last, cards = request.gpus](const protocol::Reply& reply,
                                                                      const std::string& url) {
    const bool in_vain = reply.tasks.empty() && came_too_soon(reply, since_last);
    if (!in_vain) context_.state.unanswered.clear();
    if (in_vain && reply.request_delay <= since_last)
      rpc_.rest_for(std::min(2 * since_last, kLongestGuessedDelay));
    take_reply(reply, url, in_vain ? sched::WorkRequest{wanted.project} : wanted, cards);
  });
}

void Project::take_reply(const protocol::Reply& reply, const std::string& scheduler_url,
                         const sched::WorkRequest& wanted, std::span<const protocol::GpuOffer> cards) {
  account_.take(reply);
  const sched::PerResource<int> received = intake_.take(reply, cards);
  note_lack_of_work(context_.state.without_work, wanted, received);
  take_acknowledgements(reply, context_, tasks_);
  trickles_.take(reply);
  refresh();
  catalog_.prune();
  files_.sweep_when_saved();
  context_.save_state();
  context_.replied(context_, reply, scheduler_url);
  context_.log.info("The project sent {} and acknowledged {}", count_of(reply.tasks.size(), "task"),
                    reply.acks.size());
  // The engine hears of the tasks once they are saved. Until then the need for them must not be seen again.
  settling_ = true;
  context_.records.when_saved(lifeline_.guard([this, wanted, received] {
    settling_ = false;
    context_.engine.scheduler().fetch_answered(wanted, received, context_.loop.moment());
    context_.changed();
  }));
}

void Project::advance(std::span<const std::string> names) {
  staging_.advance(names);
  for (const std::string& name : names) uploader_.advance(name);
}

bool Project::confirm_files(TaskId id, bool resumes) {
  const ProjectTask* task = tasks_.find(id);
  return task == nullptr || staging_.confirm_files(*task, resumes);
}

bool Project::outputs_look_right(TaskId id, const Path& slot) {
  const ProjectTask* task = tasks_.find(id);
  return task == nullptr || look_right(slot, context_.folder(), expected_outputs(context_, files_, *task));
}

bool Project::knows_file(const std::string& name) const {
  // A file on its way has a mark in its name.
  return !loaded() || files_.find(name) != nullptr || name.ends_with("%part") || name.ends_with("%gz");
}

Result<Job> Project::describe(const Assignment& assignment) {
  const ProjectTask* task = tasks_.find(assignment.task);
  if (task == nullptr) return fail("the project no longer has this task");
  meter_.begin(assignment);
  return make_job(context_, *task, assignment);
}

void Project::collect(TaskId id, const Outcome& outcome, const Path& slot) {
  meter_.end(id, outcome.run_time);
  if (const ProjectTask* task = tasks_.find(id)) collector_.collect(*task, outcome, slot);
}

void Project::count_ending(const protocol::Ending& ending) {
  ProjectState& state = context_.state;
  const bool succeeded = ending.state == protocol::TaskState::kUploaded;
  ++(succeeded ? state.tasks_succeeded : state.tasks_failed);
  // This keeps a broken host from failing a project's whole stock. A burst of failures counts as one.
  const bool already_resting = state.failures > 0 && rpc_.wait() > Seconds{};
  if (!succeeded && ending.state != protocol::TaskState::kAborted && !already_resting) rpc_.back_off();
  context_.save_state();
}

void Project::refresh() {
  context_.log = context_.log.about(context_.name());
  const std::string for_apps = context_.preferences.for_apps;
  context_.preferences =
      protocol::read_project_preferences(context_.account.project_preferences, context_.state.profile.venue);
  if (const auto share = context_.state.management.share; share >= 0)
    context_.preferences.resource_share = *share;
  if (context_.state.own_share) context_.preferences.resource_share = *context_.state.own_share;
  // Its row exists, so this writes nothing.
  (void)context_.engine.put_project(*this, context_.for_scheduler());
  if (context_.preferences.for_apps != for_apps) context_.engine.refresh_init_data(context_.id);
  if (!loaded()) return;

  std::vector<protocol::FileRef> kept = context_.state.project_files;
  for (const protocol::FileInfo& file : context_.preferences.app_files) files_.describe(file);
  kept.insert(kept.end(), context_.preferences.app_file_refs.begin(),
              context_.preferences.app_file_refs.end());
  kept_files_.keep(std::move(kept));
}

SourceInfo Project::info() const { return info_of(context_); }

std::optional<ServerInfo> Project::server() const {
  ServerInfo info = server_info_of(context_);
  info.tasks = tasks_.all().size();
  info.in_contact = in_contact();
  info.wait = rpc_.wait();
  info.trouble = unreadable_.empty() ? rpc_.trouble() : unreadable_;
  return info;
}

AppList Project::apps() const { return apps_of(catalog_); }

Result<> Project::set_suspended(bool suspended) {
  change_state([&](ProjectState& state) { state.suspended = suspended; });
  return {};
}

void Project::change_state(const std::function<void(ProjectState&)>& change) {
  change(context_.state);
  context_.save_state();
  refresh();
}

std::vector<TaskInfo> Project::next_tasks(TaskPlace& place, std::size_t most) const {
  std::vector<TaskInfo> next;
  for (auto at = tasks_.all().upper_bound(place.name); at != tasks_.all().end() && next.size() < most; ++at)
    next.push_back(info_of(at->second));
  if (!next.empty()) place.name = next.back().name;
  return next;
}

std::optional<TaskInfo> Project::find_task(const std::string& name) const {
  const ProjectTask* task = tasks_.find(name);
  return task != nullptr ? std::optional{info_of(*task)} : std::nullopt;
}

Result<> Project::suspend_task(const std::string& name, bool suspended) {
  if (const ProjectTask* task = tasks_.find(name)) staging_.set_suspended(*task, suspended);
  return {};
}

void Project::abort_task(const std::string& name, int exit_status, const std::string& why) {
  if (const ProjectTask* task = tasks_.find(name)) staging_.abort(*task, exit_status, why);
}

void Project::give_back(const sched::GiveBack& broken) {
  const auto is_it = [&](const RemoteVersion& one) {
    return one.published && one.published->id == broken.version;
  };
  const auto has_tasks = [&](const auto& entry) { return entry.second.tasks > 0 && is_it(entry.second); };
  if (std::ranges::none_of(catalog_.versions(), has_tasks)) return;
  std::vector<const ProjectTask*> unstarted;
  for (const auto& [name, task] : tasks_.all()) {
    if (task.ending || task.suspended || !task.id || task.version == nullptr || !is_it(*task.version))
      continue;
    const auto status = context_.engine.status(*task.id);
    // One that has put itself off, and saved nothing, is as good as unstarted.
    if (status && status->pid == 0 && status->checkpoint.run_time == Seconds{} &&
        context_.engine.scheduler().find_task(*task.id))
      unstarted.push_back(&task);
  }
  if (unstarted.empty()) return;
  const std::string why = to_string(broken.reason);
  context_.log.info("Giving back {}, to make room for other work: {}",
                    count_of(unstarted.size(), "unstarted task"), why);
  for (const ProjectTask* task : unstarted)
    staging_.abort(*task, boinc::kAbortedByClient, "given back unstarted: " + why);
}

void Project::update() {
  rpc_.end_rest();
  rpc_.note_reason(RequestReason::kUserAsked);
  context_.engine.scheduler().clear_fetch_backoff(context_.id);
  files_.retry_all();
}

void Project::set_no_new_work(bool no_new_work) {
  context_.state.no_new_work = no_new_work;
  context_.save_state();
}

void Project::set_detach_when_done(bool detach) {
  context_.state.detach_when_done = detach;
  set_no_new_work(detach);
}

void Project::set_own_share(std::optional<double> share) {
  context_.state.own_share = share;
  context_.save_state();
  refresh();
}

Result<> Project::reset() {
  if (!loaded()) return fail("{}", unreadable_);
  rpc_.cancel();
  while (!tasks_.all().empty()) {
    const ProjectTask& task = tasks_.all().begin()->second;
    if (task.id) STOKER_TRY(context_.engine.remove_task(*task.id));
    tasks_.forget(task);
  }
  collector_.cancel_all();
  trickles_.clear();
  kept_files_.keep({});
  catalog_.prune(true);
  files_.unstick_all();
  files_.sweep_when_saved();
  context_.state.project_files.clear();
  context_.state.no_apps_for.clear();
  context_.state.failures = 0;
  rpc_.end_rest();
  context_.engine.scheduler().clear_fetch_backoff(context_.id);
  context_.save_state();
  context_.log.info("Reset: its tasks and files are discarded");
  return {};
}

}  // namespace stoker::client::remote
