#include "client/manager/request.h"

#include <algorithm>

#include "base/xml/characters.h"
#include "client/protocol/boinc.h"
#include "client/rpc/wire.h"

namespace stoker::client::manager {
namespace {

using protocol::encode;

void write_login(xml::Writer& out, const Credentials& credentials) {
  if (credentials.authenticator.empty()) {
    out.add("name", credentials.login).add("password_hash", credentials.password_hash);
  } else {
    out.add("authenticator", credentials.authenticator);
  }
}

/// How long the project's tasks will take by the clock on the wall.
void write_backlog(xml::Writer& out, const remote::Project& project) {
  const remote::ProjectContext& context = project.context();
  const protocol::TimeStats& time = context.host.time_stats();
  Seconds unstarted{};
  Seconds begun{};
  for (const auto& [name, task] : project.tasks().all()) {
    const auto status = task.id && !task.ending ? context.engine.status(*task.id) : std::nullopt;
    if (!status) continue;
    const bool on_card = task.version != nullptr && task.version->info.gpu;
    const double available = std::max(time.on * (on_card ? time.gpu_active : time.active), 0.01);
    (status->slot ? begun : unstarted) +=
        context.engine.scheduler().time_left(*task.id).value_or(Seconds{}) / available;
  }
  out.add("not_started_dur", unstarted.count()).add("in_progress_dur", begun.count());
}

void write_attached(xml::Writer& out, const remote::Project& project, double all_shares, bool dynamic) {
  const remote::ProjectContext& context = project.context();
  const remote::ProjectState& state = context.state;
  const double part = all_shares > 0 ? context.preferences.resource_share / all_shares : 1;
  out.open("project")
      .add("url", context.account.master_url)
      .add("project_name", xml::with_valid_characters(context.account.project_name))
      .add("suspended_via_gui", state.suspended)
      .add("hostid", state.host_id);
  write_backlog(out, project);
  out.add("attached_via_acct_mgr", state.management.managed)
      .add("dont_request_more_work", state.no_new_work)
      .add("detach_when_done", state.detach_when_done)
      .add("ended", state.ended)
      .add("resource_share", context.preferences.resource_share)
      .add("disk_usage", context.host.disk_used_by(context.folder_name).count)
      .add("disk_share", static_cast<double>(context.host.disk().allowed.count) * part);
  if (dynamic) {
    out.add("nrpc_failures", state.failures);
    protocol::encode_fields(out, state.effort);
    out.add("njobs_success", state.tasks_succeeded).add("njobs_error", state.tasks_failed);
    encode(out, "sched_req_no_work", state.without_work);
  }
  if (state.management.managed) out.add("account_key", context.account.key);
  out.close();
}

void write_preferences(xml::Writer& out, const remote::RemoteSettings& settings, const Path& data_dir) {
  out.open("working_global_preferences").raw(settings.preferences).close();
  // Only the element: a declaration in the middle of the request would spoil it.
  const std::string file = read_file(data_dir / "global_prefs.xml").value_or("");
  if (const auto content = between(file, "<global_preferences>", "</global_preferences>"))
    out.open("global_preferences").raw(*content).close();
}

}  // namespace

std::string write_request(const Membership& membership, const DaemonFacts& daemon, remote::Projects& projects,
                          const Engine& engine, const Path& data_dir) {
  const protocol::HostInfo host = projects.host().info();
  const Switches& switches = membership.switches;
  xml::Writer out;
  out.raw(R"(<?xml version="1.0" encoding="UTF-8" ?>)").open("acct_mgr_request");
  write_login(out, membership.credentials);
  out.add("host_cpid", host.cpid)
      .add("domain_name", host.name)
      .add("client_version",
           fmt::format("{}.{}.{}", boinc::kMajorVersion, boinc::kMinorVersion, boinc::kRelease))
      .add("run_mode", daemon.run_mode);
  std::vector<std::string> platforms = projects.settings().alt_platforms;
  platforms.emplace(platforms.begin(), protocol::primary_platform());
  protocol::write_platforms(out, platforms);
  encode(out, "previous_host_cpid", membership.previous_host_id);
  if (membership.site.gets_gui_rpc_password) {
    out.add("gui_rpc_port", daemon.gui_rpc_port)
        .add("gui_rpc_password", rpc::read_password(data_dir / rpc::kPasswordName).value_or(""));
  }
  double all_shares = 0;
  for (const auto& project : projects.all()) all_shares += project->context().preferences.resource_share;
  for (const auto& project : projects.all()) {
    project->count_effort();
    write_attached(out, *project, all_shares, switches.dynamic);
  }
  write_preferences(out, projects.settings(), data_dir);
  protocol::write_host_info(out, host, engine.devices(), true);
  if (!membership.opaque.empty()) out.open("opaque").raw(membership.opaque).close();
  encode(out, "time_stats", projects.host().update());
  encode(out, "net_stats", projects.net_stats());
  if (switches.send_all_tasks || switches.send_active_tasks) {
    out.open("results");
    for (const auto& project : projects.all()) daemon.write_results(out, *project, !switches.send_all_tasks);
  }
  return out.finish();
}

}  // namespace stoker::client::manager
