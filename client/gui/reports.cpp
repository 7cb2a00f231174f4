#include "client/gui/operations.h"
#include "client/gui/records.h"
#include "client/work/boinc.h"

namespace stoker::client::gui {
namespace {

void write_projects(xml::Writer& out, remote::Projects& projects) {
  for (const auto& project : projects.all()) {
    write_project(out, *project, projects.host().disk_used_by(project->context().folder_name));
  }
}

void write_state(xml::Writer& out, remote::Projects& projects, const Engine& engine) {
  protocol::write_host_info(out, projects.host().info(), engine.devices(), true);
  out.flag("have_cuda", protocol::count_cards(engine.devices(), sched::Resource::kNvidia) > 0);
  out.flag("have_ati", protocol::count_cards(engine.devices(), sched::Resource::kAmd) > 0);
  protocol::encode(out, "net_stats", projects.net_stats());
  protocol::encode(out, "time_stats", projects.host().time_stats());
  // Only their position ties the other records to a project.
  for (const auto& project : projects.all()) {
    write_project(out, *project, projects.host().disk_used_by(project->context().folder_name));
    write_catalog(out, *project);
    write_results(out, *project, false);
  }
  out.add("platform_name", protocol::primary_platform())
      .add("core_client_major_version", boinc::kMajorVersion)
      .add("core_client_minor_version", boinc::kMinorVersion)
      .add("core_client_release", boinc::kRelease)
      .add("executing_as_daemon", 0)
      .add("platform", protocol::primary_platform());
  protocol::encode(out, "platform", projects.settings().alt_platforms);
  out.raw(projects.settings().preferences);
}

void write_disk_usage(xml::Writer& out, remote::Projects& projects) {
  remote::HostRecord& host = projects.host();
  host.measure_disk();
  for (const auto& project : projects.all()) {
    out.open("project").add("master_url", project->context().account.master_url);
    out.add("disk_usage", host.disk_used_by(project->context().folder_name).count).close();
  }
  const remote::DiskUsage disk = host.disk();
  out.add("d_total", disk.total.count).add("d_free", disk.free.count);
  out.add("d_boinc", host.disk_used_by("").count).add("d_allowed", disk.allowed.count);
}

}  // namespace

void add_report_operations(rpc::Server& server, remote::Projects& projects, Engine& engine) {
  using Fill = std::function<void(xml::Writer&, const xml::Element& arguments)>;
  const auto report = [&](const char* operation, std::string_view root, Fill fill) {
    server.add(operation, rpc::Access::kLocal, [root, fill = std::move(fill)](const rpc::Request& request) {
      xml::Writer out{root};
      fill(out, request.operation);
      return Result<std::string>{out.finish()};
    });
  };
  report("exchange_versions", "server_version", [](xml::Writer& out, const xml::Element&) {
    out.add("major", boinc::kMajorVersion).add("minor", boinc::kMinorVersion).add("release", boinc::kRelease);
  });
  report("get_state", "client_state",
         [&](xml::Writer& out, const xml::Element&) { write_state(out, projects, engine); });
  report("get_project_status", "projects",
         [&](xml::Writer& out, const xml::Element&) { write_projects(out, projects); });
  report("get_results", "results", [&](xml::Writer& out, const xml::Element& arguments) {
    for (const auto& project : projects.all()) write_results(out, *project, arguments.flag_of("active_only"));
  });
  report("get_simple_gui_info", "simple_gui_info", [&](xml::Writer& out, const xml::Element&) {
    write_projects(out, projects);
    for (const auto& project : projects.all()) write_results(out, *project, true);
  });
  report("get_file_transfers", "file_transfers", [&](xml::Writer& out, const xml::Element&) {
    for (const auto& project : projects.all()) write_transfers(out, *project);
  });
  report("get_disk_usage", "disk_usage_summary",
         [&](xml::Writer& out, const xml::Element&) { write_disk_usage(out, projects); });
  server.add("get_host_info", rpc::Access::kLocal, [&](const rpc::Request&) {
    xml::Writer out;
    protocol::write_host_info(out, projects.host().info(), engine.devices(), true);
    return Result<std::string>{out.finish()};
  });
}

}  // namespace stoker::client::gui
