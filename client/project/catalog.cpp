#include "client/project/catalog.h"

#include <algorithm>

#include "base/app_reach.h"
#include "base/digest.h"
#include "client/runner/app_info_origin.h"
#include "config/app_info.h"

namespace stoker::client::remote {
namespace {

/// A server sends a version again with each task for it, so dropping one too early costs only a download.
constexpr Seconds kUnneededVersionKept = std::chrono::days{30};

protocol::AppVersion from_app_info(const config::AppInfo::Version& own, double flops_per_cpu) {
  protocol::AppVersion info{
      .app_name = own.app_name,
      .number = own.number,
      .platform = own.platform.empty() ? std::string{protocol::primary_platform()} : own.platform,
      .plan_class = own.plan_class,
      .api_version = own.api_version,
      .cpus = own.cpus,
      .flops = own.flops > 0 ? own.flops : flops_per_cpu * (own.cpus + 10 * own.gpus),
      .command_line = own.command_line,
      .gpu_ram = {static_cast<std::int64_t>(own.gpu_ram)},
      .file_prefix = own.file_prefix,
      .is_wrapper = own.is_wrapper,
      .needs_network = own.needs_network};
  if (own.gpus > 0) info.gpu = {own.gpu_type, own.gpus};
  for (const config::AppInfo::FileRef& ref : own.files) {
    info.files.push_back({ref.file, ref.open_name, ref.main_program, ref.copy, ref.optional});
  }
  return info;
}

std::string build_stamp_of(const protocol::AppVersion& info, const Path& folder) {
  std::string stamp = info.command_line;
  for (const protocol::FileRef& ref : info.files) {
    std::error_code ignored;
    stamp +=
        fmt::format("\n{} {} {}", ref.file, std::filesystem::file_size(folder / ref.file, ignored),
                    std::filesystem::last_write_time(folder / ref.file, ignored).time_since_epoch().count());
  }
  return stamp;
}

}  // namespace

Result<> check_refs(std::span<const protocol::FileRef> refs, const ProjectFiles& files) {
  for (const protocol::FileRef& ref : refs) {
    const bool safe = protocol::is_safe_name(ref.file);
    if (!safe || !protocol::is_safe_open_name(ref.name_in_slot()))
      return fail("\"{}\" is not allowed as a file name", safe ? ref.open_name : ref.file);
    if (files.find(ref.file) == nullptr) return fail("the project did not describe the file {}", ref.file);
  }
  return {};
}

std::optional<std::string> choose_version(const RemoteVersions& versions, const std::string& app,
                                          const protocol::TaskOrder& task, bool anonymous) {
  if (!task.platform.empty()) {
    std::string exact = protocol::version_key(app, task.platform, task.version_number, task.plan_class);
    if (versions.contains(exact)) return exact;
    if (!anonymous) return std::nullopt;
  }
  // A user who renumbers a build means the waiting tasks to run on it, and a server that is told of an
  // anonymous platform may echo any name for it.
  std::optional<std::string> newest;
  for (const auto& [key, version] : versions) {
    const protocol::AppVersion& info = version.info;
    const bool fits =
        anonymous ? info.plan_class == task.plan_class : info.platform == protocol::primary_platform();
    if (info.app_name == app && fits && (!newest || info.number > versions.at(*newest).info.number))
      newest = key;
  }
  return newest;
}

Catalog::Catalog(const ProjectContext& project, ProjectFiles& files)
    : project_(project),
      files_(files),
      app_table_(project.table<protocol::App>("app")),
      version_table_(project.table<RemoteVersion>("version")) {}

Result<> Catalog::load() {
  auto apps = app_table_.load();
  STOKER_TRY(apps);
  auto versions = version_table_.load();
  STOKER_TRY(versions);
  for (const RemoteVersion& version : *versions) STOKER_TRY(files_.load_named(version.info.files));
  if (project_.anonymous) {
    STOKER_TRY(load_app_info());
    // The server's programs stay, for tasks that were sent for them and for the day the file is removed.
    for (const RemoteVersion& version : *versions) files_.hold(version.info.files);
    return {};
  }
  for (const protocol::App& app : *apps) apps_[app.name] = app;
  for (const RemoteVersion& version : *versions) {
    const std::string key = version_key(version.info);
    RemoteVersion& own = versions_[key] = version;
    const Seconds unneeded = project_.loop.now() - own.needed;
    own.needed_at = project_.loop.uptime() - std::clamp<Seconds>(unneeded, {}, kUnneededVersionKept);
    if (own.needed == Time{}) note_need(key, own);
    files_.hold(version.info.files);
  }
  return {};
}

Result<> Catalog::load_app_info() {
  const Path file = project_.folder() / "app_info.xml";
  // A shortage is no mistake of the user's.
  if (const auto text = read_settings_file(file); !text && text.error().shortage != Shortage::kNone)
    return fail(text.error());
  const config::AppInfo own = config::load_app_info(file);
  for (const Diagnostic& mistake : own.mistakes) project_.log.notice("{}", to_string(mistake));
  if (app_may_have_written_app_info(project_.folder(), project_.data_dir)) {
    project_.log.notice(
        "app_info.xml has changed while the server's apps ran, so its programs cannot use builds outside the "
        "project's folder; if you wrote it, touch it while none of the project's tasks runs");
  }
  for (const std::string& name : own.files) files_.add_users_own(name);
  for (const config::AppInfo::App& app : own.apps) {
    apps_[app.name] = {app.name, app.friendly_name, app.non_cpu_intensive, app.fraction_done_exact};
  }
  for (const config::AppInfo::Version& version : own.versions) {
    const protocol::AppVersion info = from_app_info(version, project_.settings.host.flops);
    versions_[version_key(info)] = {.info = info, .build_stamp = build_stamp_of(info, project_.folder())};
  }
  project_.log.info("Using {} from app_info.xml", count_of(versions_.size(), "app version"));
  return {};
}

void Catalog::put(const protocol::App& app) {
  apps_[app.name] = app;
  app_table_.put(app.name, app);
}

Result<> Catalog::put(const protocol::AppVersion& info) {
  STOKER_TRY(check_refs(info.files, files_));
  if (!info.files.empty() && std::ranges::none_of(info.files, &protocol::FileRef::main_program)) {
    return fail("it has no main program");
  }
  if (!protocol::is_safe_prefix(info.file_prefix)) {
    return fail("\"{}\" is not allowed as a folder name", info.file_prefix);
  }
  if (!apps_.contains(info.app_name)) put({.name = info.app_name});
  const std::string key = version_key(info);
  const auto [entry, added] = versions_.try_emplace(key);
  RemoteVersion& version = entry->second;
  // Tasks that are ready to run rely on the files that were checked for them.
  auto files = added ? info.files : version.info.files;
  if (added) files_.hold(files);
  version.info = info;
  version.info.files = std::move(files);
  version.outdated = true;
  note_need(key, version);
  return {};
}

std::optional<std::size_t> Catalog::note_sending(RemoteVersion& version, const coproc::Device* card) {
  // For the user's own builds the server checks no plan class, and gives credit without regard to the card.
  if (card == nullptr || project_.anonymous) return std::nullopt;
  const std::vector<StoredModel> before = version.sent_for;
  const std::size_t index = sched::note_sending(version.sent_for, *card, version.info.flops);
  if (index == before.size() || before[index].flops != version.info.flops) {
    version.outdated = true;
    note_need(version_key(version.info), version);
  }
  return index;
}

RemoteVersion* Catalog::find(const std::string& app, const protocol::TaskOrder& task) {
  const auto key = choose_version(versions_, app, task, project_.anonymous);
  return key ? &versions_.at(*key) : nullptr;
}

Result<> Catalog::publish() {
  for (auto& [key, version] : versions_) {
    if (version.published && !version.outdated) continue;
    auto published = project_.engine.put_version(key, for_scheduler(version));
    STOKER_TRY(published);
    version.published = std::move(*published);
    version.outdated = false;
  }
  return {};
}

sched::AppVersion Catalog::for_scheduler(const RemoteVersion& version) const {
  constexpr double kNextToNoCpu = 0.01;
  const protocol::AppVersion& info = version.info;
  const auto app = apps_.find(info.app_name);
  const bool idles =
      project_.state.non_cpu_intensive || (app != apps_.end() && app->second.non_cpu_intensive);
  const protocol::GpuUse gpu = info.gpu.value_or(protocol::GpuUse{});
  const double cpus = idles ? kNextToNoCpu : std::max(info.cpus, kNextToNoCpu);
  sched::AppVersion made{
      .project = project_.id,
      .app_name = info.app_name,
      .plan_class = sched::stated_class({info.plan_class, gpu.type, gpu.count, info.gpu_ram, cpus}),
      .tuning_key = md5_hex(
          fmt::format("{}\n{}\n{}", project_.account.master_url, version_key(info), version.build_stamp))};
  // The figures in app_info.xml are the user's own.
  made.plan_class.from_server = !project_.anonymous;
  if (info.flops > 0) made.flops = info.flops;
  made.sent_for.assign(version.sent_for.begin(), version.sent_for.end());
  return made;
}

bool Catalog::has_successor(const protocol::AppVersion& info) const {
  return std::ranges::any_of(versions_, [&](const auto& entry) {
    const protocol::AppVersion& other = entry.second.info;
    return other.app_name == info.app_name && other.platform == info.platform &&
           other.plan_class == info.plan_class && other.number > info.number;
  });
}

void Catalog::note_need(const std::string& key, RemoteVersion& version) {
  version.needed = project_.loop.now();
  version.needed_at = project_.loop.uptime();
  version_table_.put(key, version);
}

void Catalog::prune(bool all) {
  if (project_.anonymous) return;
  std::vector<std::string> spent;
  for (auto& [key, version] : versions_) {
    const Seconds unneeded = project_.loop.uptime() - version.needed_at;
    if (version.tasks > 0) {
      if (unneeded > std::chrono::days{1}) note_need(key, version);
    } else if (all || unneeded >= kUnneededVersionKept || has_successor(version.info)) {
      spent.push_back(key);
    }
  }
  // Publishing a version is how the engine's row for it is found. What fails is tried after the next reply.
  if (spent.empty() || !publish()) return;
  for (const std::string& key : spent) (void)drop(key);
}

Result<> Catalog::drop(const std::string& key) {
  STOKER_TRY(project_.engine.remove_version(versions_.at(key).published->id));
  const protocol::AppVersion info = std::move(versions_.extract(key).mapped().info);
  files_.release(info.files);
  version_table_.erase(key);
  const auto same_app = [&](const auto& entry) { return entry.second.info.app_name == info.app_name; };
  if (std::ranges::any_of(versions_, same_app)) return {};
  apps_.erase(info.app_name);
  app_table_.erase(info.app_name);
  return {};
}

}  // namespace stoker::client::remote
