#include "client/project/projects.h"

#include <algorithm>

#include "client/project/project_folders.h"
#include "client/project/work_fetch.h"
#include "client/protocol/url.h"

namespace stoker::client::remote {

Result<std::unique_ptr<Projects>> Projects::open(Loop& loop, Store& store, Engine& engine,
                                                 const Path& data_dir, RemoteSettings settings, Log log) {
  std::unique_ptr<Projects> projects{
      new Projects{loop, store, engine, data_dir, std::move(settings), std::move(log)}};
  STOKER_TRY(projects->host_.load());
  STOKER_TRY(projects->open_accounts());
  return projects;
}

Projects::Projects(Loop& loop, Store& store, Engine& engine, const Path& data_dir, RemoteSettings settings,
                   Log log)
    : log_(std::move(log)),
      records_(loop, store, engine.shortages()),
      http_(loop),
      transfers_(http_, engine.shortages()),
      host_(loop, records_, settings_, data_dir),
      trail_(loop, data_dir, log_),
      services_{loop,
                store,
                engine,
                records_,
                http_,
                transfers_,
                host_,
                trail_,
                settings_,
                manager_,
                data_dir,
                [this] { reconsider(); },
                std::bind_front(&Projects::take_preferences, this),
                [this](const ProjectContext& project, const TaskInfo& task) { on_reported(project, task); }},
      look_timer_(loop, [this] { look(); }) {
  host_.on_new_identity = [this] { spread_identity(); };
  configure(std::move(settings));
}

Projects::~Projects() {
  if (!host_.info().cpid.empty()) host_.update();
}

void Projects::load_rest(const std::function<bool()>& between) {
  // By index, since a project that had to wait out a shortage may be added in between.
  for (std::size_t index = 0; index < projects_.size(); ++index) {  // NOLINT(modernize-loop-convert)
    while (!projects_[index]->loaded()) {
      if (!between()) return;
      if (!projects_[index]->load_more()) break;
    }
  }
  loaded_ = true;
}

void Projects::configure(RemoteSettings settings) {
  settings_ = std::move(settings);
  http_.configure(settings_.http);
  transfers_.set_limits(settings_.max_transfers, settings_.max_transfers_per_project);
  transfers_.set_paused(!settings_.network_allowed);
  reconsider();
}

void Projects::start() {
  started_ = true;
  reconsider();
}

void Projects::stop() {
  started_ = false;
  for (const auto& project : projects_) project->count_effort();
}

/// A look weighs every project, and every project's events bring one. So many projects get fewer looks.
void Projects::reconsider() {
  constexpr double kProjectsWithoutRest = 8;
  constexpr Seconds kRestForEach{0.005};
  const Seconds rest = kRestForEach * (static_cast<double>(projects_.size()) - kProjectsWithoutRest);
  look_timer_.start(std::max(Seconds{}, last_look_ + rest - services_.loop.uptime()));
}

Project* Projects::find(std::string_view url_or_name) const {
  const auto url = protocol::canonical_url(url_or_name);
  for (const auto& project : projects_) {
    if (url && protocol::same_project(*url, project->context().account.master_url)) return project.get();
  }
  for (const auto& project : projects_) {
    if (lower_case(project->context().name()) == lower_case(trim(url_or_name))) return project.get();
  }
  return nullptr;
}

protocol::NetStats Projects::net_stats() const { return net_stats_of(transfers_); }

/// An account manager adds up a host's credit by its id across projects.
void Projects::spread_identity() {
  constexpr Seconds kRest{15};  // Lest a server that renews the id with every reply be asked every second.
  for (const auto& project : projects_) {
    if (!project->context().state.management.managed) continue;
    project->rpc().rest_for(kRest);
    project->rpc().note_reason(RequestReason::kManagerAsked);
  }
}

void Projects::look() {
  if (!started_) return;
  last_look_ = services_.loop.uptime();
  leave_finished();
  if (projects_.empty()) return on_idle();
  const Seconds next = make_due_requests(services_, projects_);
  if (!look_timer_.pending()) look_timer_.start(std::max(next, Seconds{0.001}));
  const auto idle = [](const auto& project) {
    // After the delay that follows a good reply, it may yet be asked for more.
    const bool may_be_asked = project->rpc().wait() > Seconds{} && project->rpc().trouble().empty();
    return project->tasks().all().empty() && !project->in_contact() && !may_be_asked;
  };
  if (std::ranges::all_of(projects_, idle)) on_idle();
}

void Projects::take_preferences(const ProjectContext& from, const protocol::Reply& reply,
                                const std::string& scheduler_url) {
  bool changed =
      std::exchange(venues_[from.folder_name], from.state.profile.venue) != from.state.profile.venue;
  const Path file = services_.data_dir / "global_prefs.xml";
  if (reply.global_preferences) {
    const std::string held = read_file(file).value_or("");
    if (!protocol::preferences_come_from(held, manager_.url) &&
        protocol::preferences_are_newer(*reply.global_preferences, held, services_.loop.now())) {
      const auto written =
          replace_file(file, protocol::global_preferences_file(*reply.global_preferences,
                                                               from.account.master_url, scheduler_url));
      written ? from.log.info("Took the account's computing preferences")
              : from.log.notice("{}", written.error().message);
      changed = changed || written.has_value();
    }
  }
  if (changed) on_preferences();
  on_reply(from);
}

Result<> Projects::open_accounts() {
  remove_discarded_folders(services_.loop, services_.data_dir);
  auto files = read_folder(services_.data_dir);
  STOKER_TRY(files);
  std::ranges::sort(*files);
  for (const Path& file : *files) {
    const std::string name = file.filename();
    if (name.starts_with("account_") && name.ends_with(".xml")) open_account(file);
  }
  return {};
}

void Projects::open_account(const Path& file) {
  const std::string name = file.filename();
  const auto added =
      read_file(file)
          .and_then(protocol::read_account)
          .and_then([&](protocol::Account account) -> Result<Project*> {
            const std::string proper = protocol::account_file_name(account.master_url);
            if (name != proper)
              return fail("the file for {} must be called {}; rename it", account.master_url, proper);
            if (find(account.master_url) != nullptr)
              return fail("another file attaches the same project; remove one");
            return add(std::move(account));
          });
  if (added) return;
  if (added.error().shortage == Shortage::kNone)
    return log_.notice("{} is not used: {}", name, added.error().message);
  services_.engine.shortages().wait(added.error(), lifeline_.guard([this, file] { open_account(file); }));
}

Result<Project*> Projects::add(protocol::Account account) {
  auto project = Project::open(services_, std::move(account), log_);
  STOKER_TRY(project);
  while (loaded_ && (*project)->load_more()) {
  }
  venues_[(*project)->context().folder_name] = (*project)->context().state.profile.venue;
  reconsider();
  return projects_.emplace_back(std::move(*project)).get();
}

Result<Project*> Projects::attach(std::string_view url, std::string_view key, std::string_view name) {
  if (settings_.disallow_attach) return fail("<disallow_attach> in cc_config.xml rules out new projects");
  const auto canonical = protocol::canonical_url(url);
  STOKER_TRY(canonical);
  key = trim(key);
  if (!protocol::is_account_key(key)) {
    return fail("that is not an account key; copy it from your account's page on the project's web site");
  }
  const Path file = services_.data_dir / protocol::account_file_name(*canonical);
  const auto same_folder = [&](const auto& other) {
    return other->context().folder_name == protocol::escaped_url(*canonical);
  };
  // A key that the server has never accepted was most likely mistyped.
  if (Project* held = find(*canonical); held != nullptr && held->context().state.host_id == 0 &&
                                        held->tasks().all().empty() && held->context().account.key != key) {
    STOKER_TRY(drop(*held));
  }
  // BOINC's tools act on these very words.
  if (find(*canonical) != nullptr || std::ranges::any_of(projects_, same_folder))
    return fail("Already attached to project");
  const protocol::Account account{*canonical, std::string{key}, std::string{name}};
  STOKER_TRY(replace_file(file, write_account(account), 0600));
  auto project = add(account);
  if (project) (*project)->context().log.info("Attached to {}", *canonical);
  if (!project) (void)remove_tree(file);
  return project;
}

Result<> Projects::drop(Project& project) {
  const ProjectContext& context = project.context();
  STOKER_TRY(services_.engine.remove_project(context.id));
  const Path account = services_.data_dir / protocol::account_file_name(context.account.master_url);
  trail_.forget(context.folder_name);
  records_.erase_project(context.folder_name);
  (void)records_.flush();  // If that fails, the record store keeps trying.
  std::erase_if(projects_, [&](const auto& own) { return own.get() == &project; });
  reconsider();
  return remove_tree(account);
}

Result<> Projects::detach(Project& project) {
  const Path folder = project.context().folder();
  const Log log = project.context().log;
  STOKER_TRY(drop(project));
  return discard_project_folder(services_.loop, folder, log);
}

Result<> Projects::follow_move(Project& project) {
  constexpr std::size_t kMostFormerUrls = 16;
  const ProjectContext& context = project.context();
  protocol::Account account = context.account;
  ProjectState state = context.state;
  if (std::ranges::count(state.former_urls, state.first_url) == 0)
    state.former_urls.push_back(state.first_url);
  // The oldest stays, as the one that a user is most likely to have written.
  if (state.former_urls.size() > kMostFormerUrls) state.former_urls.erase(state.former_urls.begin() + 1);
  account.master_url = state.first_url = std::exchange(state.moving_to, "");
  const std::string folder_name = protocol::escaped_url(account.master_url);
  if (std::ranges::any_of(projects_,
                          [&](const auto& other) { return other->context().folder_name == folder_name; })) {
    return fail("that URL is attached too; detach this one");
  }
  // The folder goes along for the user's own files in it. The server's are checked again as they are needed.
  const Path from = context.folder();
  const Path to = from.parent_path() / folder_name;
  state.needs_master_page = true;
  state.project_files.clear();
  Table<ProjectState>{records_, folder_name, "project"}.put("", state);
  STOKER_TRY(records_.flush());
  STOKER_TRY(replace_file(services_.data_dir / protocol::account_file_name(account.master_url),
                          write_account(account), 0600));
  if (!path_exists(to)) STOKER_TRY(move_path(from, to));
  const Seconds wait = project.rpc().wait();
  STOKER_TRY(drop(project));
  return add(account).map([&](Project* moved) {
    moved->rpc().rest_for(wait);
    moved->context().log.notice("Now attached at {}", account.master_url);
  });
}

void Projects::leave_finished() {
  for (std::size_t index = projects_.size(); index-- > 0;) {
    Project& project = *projects_[index];
    const ProjectState& state = project.context().state;
    if (!project.loaded() || !project.tasks().all().empty() || project.in_contact()) continue;
    const Log log = project.context().log;
    Result<> left;
    if (state.detach_when_done) {
      // A manager must first hear of the last work done.
      if (!state.management.managed) left = detach(project);
    } else if (!state.moving_to.empty()) {
      left = follow_move(project);
    }
    if (!left) log.notice("Cannot leave the project's URL: {}", left.error().message);
  }
}

}  // namespace stoker::client::remote
