#include "client/protocol/request.h"

#include "client/protocol/boinc.h"
#include "client/protocol/codec.h"

namespace stoker::client::protocol {
namespace {

void write_identity(xml::Writer& out, const SchedulerRequest& request) {
  out.add("authenticator", request.account_key)
      .add("hostid", request.host_id)
      .add("rpc_seqno", request.sequence_number)
      .add("core_client_major_version", boinc::kMajorVersion)
      .add("core_client_minor_version", boinc::kMinorVersion)
      .add("core_client_release", boinc::kRelease)
      .add("client_brand", "Stoker " STOKER_VERSION)
      .add("client_cap_plan_class", 1)  // Without it, no GPU work comes.
      .add("allow_multiple_clients", request.allow_multiple_clients)
      .add("sandbox", 0)
      .add("dont_use_docker", 1)
      .add("dont_use_wsl", 1);
  write_platforms(out, request.platforms);
  // The server compares it byte for byte.
  if (!request.code_sign_key.empty()) out.open("code_sign_key").raw(request.code_sign_key).close();
  encode(out, "cross_project_id", request.cross_project_id);
  encode(out, "user_keywords", request.keywords);
}

void write_wants(xml::Writer& out, const SchedulerRequest& request) {
  for (const char* name : {"resource_share_fraction", "rrs_fraction", "prrs_fraction"}) {
    out.add(name, request.share_fraction);
  }
  out.add("duration_correction_factor", 1.0)
      .add("dont_send_work", request.no_work)
      .add("work_req_seconds", request.cpu.seconds.count())
      .add("cpu_req_secs", request.cpu.seconds.count())
      .add("cpu_req_instances", request.cpu.instances)
      .add("estimated_delay", request.cpu.delay.count());
}

void write_host(xml::Writer& out, const SchedulerRequest& request) {
  if (!request.preferences.empty()) out.open("working_global_preferences").raw(request.preferences).close();
  encode(out, "time_stats", request.time_stats);
  encode(out, "net_stats", request.net_stats);
  write_host_info(out, request.host, request.devices, false);
  out.open("disk_usage")
      .add("d_boinc_used_total", request.disk_used.count)
      .add("d_boinc_used_project", request.disk_used_by_project.count)
      .add("d_project_share", request.disk_share.count)
      .close();
  write_coprocs(out, request.gpus);
}

void write_report(xml::Writer& out, const TaskReport& report) {
  const TaskOrder& task = *report.task;
  const Ending& ending = *report.ending;
  out.open("result")
      .add("name", task.name)
      .add("final_cpu_time", ending.cpu_time.count())
      .add("final_elapsed_time", ending.run_time.count())
      .add("exit_status", ending.exit_status)
      .add("state", static_cast<int>(ending.state))
      .add("platform", task.platform)
      .add("version_num", task.version_number)
      .add("plan_class", task.plan_class)
      .add("final_peak_working_set_size", ending.peak_memory.count)
      .add("final_peak_disk_usage", ending.peak_disk.count)
      .add("app_version_num", task.version_number);
  out.open("stderr_out").raw(ending.stderr_out).close();
  for (const FileInfo* file : report.uploaded) {
    out.open("file_info").add("name", file->name).add("nbytes", file->size.count);
    out.add("max_nbytes", file->max_size).add("md5_cksum", file->md5);
    encode(out, "upload_url", file->upload_urls);
    out.close();
  }
  out.close();
}

void write_holdings(xml::Writer& out, const SchedulerRequest& request) {
  for (const StickyFile& file : request.sticky_files) {
    out.open("file_info")
        .add("name", file.name)
        .add("nbytes", file.size.count)
        .add("status", file.status)
        .close();
  }
  out.open("app_versions");
  for (const AppVersion* version : request.versions) {
    AppVersion summary = *version;
    summary.files.clear();
    summary.command_line.clear();
    encode_fields(out.open("app_version"), summary);
    out.flag("dont_throttle", summary.gpu.has_value());  // cpu_usage_limit rests only CPU tasks.
    out.close();
  }
  // Even an empty list needs both tags, or the server stops resending lost tasks.
  out.close().open("other_results");
  for (const HeldTask& held : request.held) {
    out.open("other_result").add("name", held.task->name);
    encode(out, "app_version", held.version);
    encode(out, "plan_class", held.task->plan_class);
    out.close();
  }
  out.close();
}

void write_workload(xml::Writer& out, std::span<const WorkloadEntry> workload) {
  out.open("in_progress_results");
  for (const WorkloadEntry& entry : workload) {
    out.open("ip_result").add("name", entry.task->name).add("report_deadline", to_unix(entry.task->deadline));
    // The second is the one that servers read.
    out.add("time_remaining", entry.time_left.count()).add("cpu_time_remaining", entry.time_left.count());
    out.add("avg_ncpus", entry.cpus).close();
  }
  out.close();
}

void write_trickle(xml::Writer& out, const Trickle& trickle) {
  std::string text = replace_all(trickle.text, "</msg_from_host>", "&lt;/msg_from_host>");
  std::erase(text, '\0');
  out.open("msg_from_host").add("result_name", trickle.task).add("time", trickle.time).raw(text).close();
}

}  // namespace

void write_platforms(xml::Writer& out, std::span<const std::string> platforms) {
  for (const std::string& platform : platforms) {
    if (&platform == &platforms.front()) {
      out.add("platform_name", platform);
    } else {
      out.open("alt_platform").add("name", platform).close();
    }
  }
}

void write_host_info(xml::Writer& out, const HostInfo& host, std::span<const coproc::Device> devices,
                     bool with_cards) {
  std::vector<GpuOffer> best_cards;
  int cards = 0;
  for (const sched::Resource resource : sched::kResources) {
    const auto ranked = ranked_cards(devices, resource);
    if (!ranked.empty())
      cards += best_cards.emplace_back(GpuOffer{ranked.front(), static_cast<int>(ranked.size())}).count;
  }
  out.open("host_info").add("timezone", host.timezone);
  encode(out, "domain_name", host.name);
  encode(out, "ip_addr", host.address);
  out.add("host_cpid", host.cpid)
      .add("p_ncpus", host.cpus)
      .add("p_vendor", host.cpu_vendor)
      .add("p_model", host.cpu_model)
      // Older servers keep 1023 bytes, and lose the request if 4 KB are left over.
      .add("p_features", host.cpu_features.substr(0, 4096))
      .add("p_fpops", host.flops)
      .add("p_iops", host.integer_ops)
      .add("p_membw", host.memory_bandwidth)
      .add("p_calculated", to_unix(host.measured))
      .add("p_vm_extensions_disabled", 0)
      .add("m_nbytes", host.memory.count)
      .add("m_cache", host.cache.count)
      .add("m_swap", host.swap.count)
      .add("d_total", host.disk_total.count)
      .add("d_free", host.disk_free.count)
      .add("os_name", host.os_name)
      .add("os_version", host.os_version)
      .add("n_usable_coprocs", cards);
  if (with_cards) write_coprocs(out, best_cards);
  write_opencl_cpus(out, devices);
  out.close();
}

std::string write_request(const SchedulerRequest& request) {
  xml::Writer out{"scheduler_request"};
  write_identity(out, request);
  write_wants(out, request);
  write_host(out, request);
  for (const TaskReport& report : request.reports) write_report(out, report);
  for (const Trickle& trickle : request.trickles) write_trickle(out, trickle);
  write_holdings(out, request);
  if (request.workload) write_workload(out, *request.workload);
  return out.finish();
}

}  // namespace stoker::client::protocol
