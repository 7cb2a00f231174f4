#include "client/project/job.h"

#include <algorithm>
#include <array>
#include <cstdlib>

#include "base/beneath.h"
#include "client/project/host_record.h"
#include "client/protocol/app_text.h"
#include "client/runner/app_info_origin.h"

namespace stoker::client::remote {
namespace {

Path folder_from_slot(const ProjectContext& project) { return Path{"../../projects"} / project.folder_name; }

std::vector<std::string> arguments_of(const ProjectContext& project, const ProjectTask& task,
                                      const Assignment& assignment) {
  const protocol::AppVersion& version = task.version->info;
  std::vector<std::string> arguments = protocol::split_command_line(task.workunit.command_line);
  const auto append = [&](const std::vector<std::string>& more) {
    arguments.insert(arguments.end(), more.begin(), more.end());
  };
  append(protocol::split_command_line(assignment.usage.cmdline.value_or(version.command_line)));
  append(assignment.usage.arguments);
  if (protocol::expects_device_flag(version.api_version) ||
      project.settings.forces_device_flag(project.for_scheduler(), *task.version->published)) {
    append(device_flags(assignment));
  }
  return arguments;
}

void set_priority(Job& job, const RemoteSettings& settings, bool special) {
  if (!settings.change_priority) return;
  constexpr std::array kNiceness{19, 10, 0, -10, -15, -20};
  const int chosen = special ? settings.special_priority : settings.priority;
  const bool valid = chosen >= 0 && chosen < std::ssize(kNiceness);
  job.niceness = kNiceness[static_cast<std::size_t>(valid ? chosen : int{special})];
  job.idle_priority = !special;
}

/// A project whose programs are the user's own is confined too, since an app could write `app_info.xml`.
std::optional<Confinement> confinement_of(const ProjectContext& project, const ProjectTask& task) {
  const sched::AppVersion& version = *task.version->published;
  if (project.settings.runs_unconfined(project.for_scheduler(), version)) return std::nullopt;
  Confinement confinement{.project_dir = project.folder(),
                          .opened = project.settings.opened_paths(project.for_scheduler(), version),
                          .project_url = project.account.master_url};
  const bool own_build = !task.version->build_stamp.empty();
  if (!own_build || app_may_have_written_app_info(project.folder(), project.data_dir)) return confinement;
  for (const protocol::FileRef& ref : task.version->info.files)
    confinement.builds.push_back(project.folder() / ref.file);
  return confinement;
}

void write_account_part(xml::Writer& out, const ProjectContext& project) {
  const protocol::Profile& profile = project.state.profile;
  out.add("userid", profile.user_id).add("teamid", profile.team_id).add("hostid", project.state.host_id);
  protocol::encode(out, "user_name", profile.user_name);
  protocol::encode(out, "team_name", profile.team_name);
  protocol::encode(out, "acct_mgr_url", project.manager.url);
  out.add("project_dir", project.folder().native())
      .add("authenticator", project.account.key)
      .add("user_total_credit", profile.user_total_credit)
      .add("user_expavg_credit", profile.user_average_credit)
      .add("host_total_credit", profile.host_total_credit)
      .add("host_expavg_credit", profile.host_average_credit)
      .add("resource_share_fraction", project.share_fraction);
  const std::string& for_apps = project.preferences.for_apps;
  if (!for_apps.empty()) out.open("project_preferences").raw(for_apps).close();
}

std::string project_init_data(const ProjectContext& project, const ProjectTask& task) {
  const protocol::AppVersion& version = task.version->info;
  const RemoteSettings& settings = project.settings;
  xml::Writer out;
  out.add("app_version", version.number).add("app_name", version.app_name);
  protocol::encode(out, "plan_class", version.plan_class);
  write_account_part(out, project);
  out.add("wu_name", task.workunit.name)
      .add("result_name", task.order.name)
      .add("rsc_fpops_est", task.workunit.fpops_estimate)
      .add("rsc_fpops_bound", task.workunit.fpops_bound)
      .add("rsc_memory_bound", task.workunit.memory_bound.count)
      .add("rsc_disk_bound", task.workunit.disk_bound.count)
      .add("computation_deadline", to_unix(task.order.deadline - settings.min_buffer))
      .add("no_priority_change", !settings.change_priority)
      .add("process_priority", settings.priority)
      .add("process_priority_special", settings.special_priority);
  protocol::write_host_info(out, project.host.info(), project.engine.devices(), true);
  out.raw(settings.preferences);
  for (const protocol::FileRef& ref : version.files) out.add("app_file", ref.file);
  return out.finish();
}

}  // namespace

SlotFile slot_entry(const ProjectContext& project, const protocol::AppVersion& version,
                    const protocol::FileRef& ref, FileRole role) {
  SlotFile entry{ref.name_in_slot(), folder_from_slot(project) / ref.file, SlotFile::Kind::kSoftLink,
                 role == FileRole::kOutput};
  const bool prefixed = role != FileRole::kProgram && !version.file_prefix.empty();
  if (prefixed && !ref.open_name.empty()) entry.name = version.file_prefix + '/' + entry.name;
  entry.name = protocol::plain_name(entry.name);
  if (prefixed || ref.copy) entry.kind = entry.output ? SlotFile::Kind::kNothing : SlotFile::Kind::kCopy;
  return entry;
}

Result<Job> make_job(const ProjectContext& project, const ProjectTask& task, const Assignment& assignment) {
  const protocol::AppVersion& version = task.version->info;
  const Path folder = folder_from_slot(project);
  // Of several, BOINC runs the last.
  const auto main = std::find_if(version.files.rbegin(), version.files.rend(),
                                 [](const protocol::FileRef& ref) { return ref.main_program; });
  Job job{.program = folder / main->file,
          .arguments = arguments_of(project, task, assignment),
          .init_data = project_init_data(project, task),
          .checkpoint_period = project.settings.checkpoint_period,
          .boinc_app = true,
          .memory_bound = project.settings.memory_limit};
  const char* inherited = std::getenv("LD_LIBRARY_PATH");
  job.environment["LD_LIBRARY_PATH"] =
      fmt::format("{}:.:../..{}", folder.native(),
                  inherited != nullptr && *inherited != '\0' ? fmt::format(":{}", inherited) : "");
  for (const auto& ref : version.files)
    job.files.push_back(slot_entry(project, version, ref, FileRole::kProgram));
  for (const auto& ref : task.workunit.inputs) {
    if (ref.optional) {
      const auto size = look_beneath(project.folder(), ref.file);
      STOKER_TRY(size);
      if (!*size) continue;
    }
    job.files.push_back(slot_entry(project, version, ref, FileRole::kInput));
  }
  for (const auto& ref : task.order.outputs) {
    // BOINC makes no folder for what the app is to create, so an app may insist on making it.
    SlotFile entry = slot_entry(project, version, ref, FileRole::kOutput);
    if (entry.kind != SlotFile::Kind::kNothing) job.files.push_back(std::move(entry));
  }
  for (const auto& ref : project.preferences.app_file_refs)
    job.files.push_back(slot_entry(project, version, ref, FileRole::kProgram));
  if (task.workunit.disk_bound > Bytes{}) job.disk_bound = task.workunit.disk_bound;
  job.confinement = confinement_of(project, task);
  set_priority(job, project.settings,
               !assignment.cards.empty() || assignment.usage.cpus < 1 || version.is_wrapper);
  return job;
}

}  // namespace stoker::client::remote
