#include "client/protocol/boinc.h"
#include "client/rpc/operations/operations.h"
#include "client/rpc/operations/records.h"

namespace stoker::client::operations {
namespace {

void list_projects(LongReply& reply, const Parts& parts) {
  for (const ProjectRef& project : parts.work.projects()) list_project(reply, parts, project);
}

void list_all_results(LongReply& reply, const Parts& parts, bool active_only) {
  for (const ProjectRef& project : parts.work.projects()) list_results(reply, parts, project, active_only);
}

void write_host_state(xml::Writer& out, const Parts& parts) {
  remote::Projects& projects = parts.projects;
  const Engine& engine = parts.engine;
  protocol::write_host_info(out, projects.host().info(), engine.devices(), true);
  out.flag("have_cuda", protocol::count_cards(engine.devices(), sched::Resource::kNvidia) > 0);
  out.flag("have_ati", protocol::count_cards(engine.devices(), sched::Resource::kAmd) > 0);
  protocol::encode(out, "net_stats", projects.net_stats());
  protocol::encode(out, "time_stats", projects.host().time_stats());
}

void write_client_state(xml::Writer& out, const remote::Projects& projects) {
  out.add("platform_name", protocol::primary_platform())
      .add("core_client_major_version", boinc::kMajorVersion)
      .add("core_client_minor_version", boinc::kMinorVersion)
      .add("core_client_release", boinc::kRelease)
      .add("executing_as_daemon", 0)
      .add("platform", protocol::primary_platform());
  protocol::encode(out, "platform", projects.settings().alt_platforms);
  out.raw(projects.settings().preferences);
}

void list_whole_state(LongReply& reply, const Parts& parts) {
  reply.add([&parts](xml::Writer& out) { write_host_state(out, parts); });
  // Only their position ties the other records to a project.
  for (const ProjectRef& project : parts.work.projects()) {
    list_project(reply, parts, project);
    list_state(reply, parts, project);
  }
  reply.add([&parts](xml::Writer& out) { write_client_state(out, parts.projects); });
}

void write_disk_usage(xml::Writer& out, const Parts& parts) {
  remote::HostRecord& host = parts.projects.host();
  host.measure_disk();
  for (const ProjectRef& project : parts.work.projects()) {
    out.open("project")
        .add("master_url", project.url)
        .add("disk_usage", disk_used_by(parts, project).count)
        .close();
  }
  const remote::DiskUsage disk = host.disk();
  out.add("d_total", disk.total.count).add("d_free", disk.free.count);
  out.add("d_boinc", host.disk_used_by("").count).add("d_allowed", disk.allowed.count);
}

}  // namespace

void add_report_operations(rpc::Server& server, Parts& parts) {
  add_report(server, "exchange_versions", "server_version", [](xml::Writer& out, const xml::Element&) {
    out.add("major", boinc::kMajorVersion).add("minor", boinc::kMinorVersion).add("release", boinc::kRelease);
  });
  const auto add_list = std::bind_front(add_long_report, std::ref(server), std::cref(parts.work));
  add_list("get_state", "client_state",
           [&](LongReply& reply, const xml::Element&) { list_whole_state(reply, parts); });
  add_list("get_project_status", "projects",
           [&](LongReply& reply, const xml::Element&) { list_projects(reply, parts); });
  add_list("get_results", "results", [&](LongReply& reply, const xml::Element& arguments) {
    list_all_results(reply, parts, arguments.flag_of("active_only"));
  });
  add_list("get_simple_gui_info", "simple_gui_info", [&](LongReply& reply, const xml::Element&) {
    list_projects(reply, parts);
    list_all_results(reply, parts, true);
  });
  add_list("get_file_transfers", "file_transfers", [&](LongReply& reply, const xml::Element&) {
    for (const ProjectRef& project : parts.work.projects()) list_transfers(reply, parts, project);
  });
  add_report(server, "get_disk_usage", "disk_usage_summary",
             [&](xml::Writer& out, const xml::Element&) { write_disk_usage(out, parts); });
  server.add("get_host_info", rpc::Access::kLocal, [&](const rpc::Call&) {
    xml::Writer out;
    protocol::write_host_info(out, parts.projects.host().info(), parts.engine.devices(), true);
    return Result<std::string>{out.finish()};
  });
  // Stoker asks nobody about new versions.
  server.add("get_newer_version", rpc::Access::kLocal, [](const rpc::Call&) {
    return Result<std::string>{xml::Writer{}.add("newer_version", "").add("download_url", "").finish()};
  });
}

}  // namespace stoker::client::operations
