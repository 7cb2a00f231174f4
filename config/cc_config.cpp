#include "config/cc_config.h"

#include <algorithm>

#include "config/preferences.h"

namespace stoker::config {
namespace {

constexpr std::string_view kUnusedOptions =
    "no_opencl ignore_apple_dev prioritize_gpu "
    "lower_client_priority dont_suspend_nci max_overdue_days use_certs use_certs_only "
    "run_apps_manually dont_use_vbox dont_use_docker dont_use_podman dont_use_wsl abort_jobs_on_exit "
    "exit_when_idle exit_after_finish exit_before_start ignore_tty fetch_minimal_work fetch_on_update "
    "force_auth dont_contact_ref_site no_info_fetch no_disk_usage max_event_log_lines max_stdout_file_size "
    "max_stderr_file_size save_stats_days simple_gui_only os_random_only vbox_window allow_gui_rpc_get "
    "no_rdp_check disallowed_wsl client_download_url client_new_version_text client_version_check_url "
    "network_test_url";

constexpr std::string_view kLogFlags =
    "task file_xfer sched_ops app_msg_receive app_msg_send async_file_debug benchmark_debug checkpoint_debug "
    "coproc_debug cpu_sched cpu_sched_debug cpu_sched_status dcf_debug disk_usage_debug file_xfer_debug "
    "gui_rpc_debug gui_rpc_msg_debug heartbeat_debug http_debug http_xfer_debug idle_detection_debug "
    "mem_usage_debug network_status_debug notice_debug poll_debug priority_debug proxy_debug rr_simulation "
    "rrsim_detail sched_op_debug scrsave_debug slot_debug sporadic_debug state_debug statefile_debug "
    "suspend_debug task_debug time_debug trickle_debug unparsed_xml work_fetch_debug android_debug";

/// None has an effect, but an option that has strayed among them must not be lost in silence.
void read_log_flags(const xml::Element& element, const xml::FieldSpec& /*spec*/, CcConfig& out,
                    xml::Findings& findings) {
  const std::size_t before = findings.unused.size();
  read_fields(element, with_unused<CcConfig>({}, kLogFlags), out, findings);
  findings.unused.resize(before);
}

void read_options(const xml::Element& element, const xml::FieldSpec& /*spec*/, CcConfig& out,
                  xml::Findings& findings) {
  xml::Element options = element;
  const auto preferences = xml::specs_of<Preferences::fields>();
  std::erase_if(options.children, [&](const xml::Element& child) {
    if (std::ranges::count(preferences, child.name, &xml::FieldSpec::name) == 0) return false;
    findings.add(child, fmt::format("<{}> is a preference, and has no effect here", child.name),
                 "move it to global_prefs_override.xml");
    return true;
  });
  // An attribute may have been meant to narrow all of them.
  const Mark before{findings};
  ClientOptions read;
  read_fields(options, ClientOptions::fields(), read, findings);
  if (!element.attributes.empty()) return note_dropped(element, before, findings);
  out.options = std::move(read);
}

void read_gpu_type(const xml::Element& element, const xml::FieldSpec& /*spec*/, ExcludeGpu& out,
                   xml::Findings& findings) {
  std::string written;
  if (!xml::read_value(element, {.required = true}, written, findings)) return;
  for (const std::string_view type : {"NVIDIA", "ATI", "intel_gpu"}) {
    if (lower_case(written) == lower_case(type)) out.type = type;
  }
  if (lower_case(written) == "cuda") out.type = "NVIDIA";
  if (out.type.empty()) {
    findings.add(element, fmt::format("<type> cannot be \"{}\"", written), "write NVIDIA, ATI or intel_gpu");
  }
}

}  // namespace

const xml::Fields<ExcludeGpu>& ExcludeGpu::fields() {
  static const xml::Fields<ExcludeGpu> table{
      {{.name = "url", .help = "The project.", .required = true}, &ExcludeGpu::url},
      {{.name = "device_num",
        .help = "The card's CUDA ordinal, or else its OpenCL index. Without it, all.",
        .min = -1,
        .selects = true},
       &ExcludeGpu::device_num},
      {{.name = "type", .help = "NVIDIA, ATI or intel_gpu. Without it, all.", .selects = true},
       read_gpu_type},
      selector_field("app", "The app's short name. Without it, all.", &ExcludeGpu::app),
  };
  return table;
}

const xml::Fields<ProxyInfo>& ProxyInfo::fields() {
  using P = ProxyInfo;
  static const auto table = with_unused<P>(
      {
          {{"http_server_name", "The HTTP proxy."}, &P::http_server_name},
          {{"http_server_port", "Its port.", 0, 65535}, &P::http_server_port},
          {{"http_user_name", "Its user."}, &P::http_user_name},
          {{"http_user_passwd", "Its password."}, &P::http_user_passwd},
          {{"socks_server_name", "The SOCKS 5 proxy."}, &P::socks_server_name},
          {{"socks_server_port", "Its port.", 0, 65535}, &P::socks_server_port},
          {{"socks5_user_name", "Its user."}, &P::socks5_user_name},
          {{"socks5_user_passwd", "Its password."}, &P::socks5_user_passwd},
          {{"socks5_remote_dns", "Let it look up names."}, &P::socks5_remote_dns},
          {{"no_proxy", "Hosts to reach directly, with commas between."}, &P::no_proxy},
      },
      "use_http_proxy use_socks_proxy use_http_auth no_autodetect socks_version");
  return table;
}

const xml::Fields<ClientOptions>& ClientOptions::fields() {
  using O = ClientOptions;
  const auto many = [](std::string_view name, std::string_view help) {
    return xml::FieldSpec{.name = name, .help = help, .repeats = true};
  };
  static const auto table = with_unused<O>(
      {
          {{"no_gpus", "Use no GPU. Its tasks wait."}, &O::no_gpus},
          {{"use_all_gpus",
            "0 uses only each vendor's best card and those like it. Without it, all are used."},
           &O::use_all_gpus},
          {many("ignore_nvidia_dev", "Leave out the NVIDIA card with this number."), &O::ignore_nvidia_dev},
          {many("ignore_cuda_dev", "The same."), &O::ignore_nvidia_dev},
          {many("ignore_ati_dev", "Leave out the AMD card with this number."), &O::ignore_ati_dev},
          {many("ignore_intel_dev", "Leave out the Intel GPU with this number."), &O::ignore_intel_dev},
          {many("exclude_gpu", "Keep a project or app off a card."), &O::exclude_gpu},
          {many("exclusive_app", "Compute nothing while a program of this name runs. Case is ignored."),
           &O::exclusive_app},
          {many("exclusive_gpu_app", "The same for GPU tasks only."), &O::exclusive_gpu_app},
          {{"start_delay", "Seconds after the daemon's start in which no task starts.", 0, 1e6},
           &O::start_delay},
          {{"ncpus", "If positive, act as if there were this many CPUs.", -1, 65536}, &O::ncpus},
          {{"rec_half_life_days", "How fast past computing fades in resource shares.", -1, 36500},
           &O::rec_half_life_days},
          {{"process_priority", "For CPU tasks, from 0 (lowest) to 5.", -1, 5}, &O::process_priority},
          {{"process_priority_special", "The same for GPU tasks and wrappers.", -1, 5},
           &O::process_priority_special},
          {{"no_priority_change", "Tasks keep the daemon's priority."}, &O::no_priority_change},
          {{"stderr_head", "Report the start of a task's stderr, not its end."}, &O::stderr_head},
          {{"dont_check_file_sizes", "Accept project files of another size."}, &O::dont_check_file_sizes},
          {{"unsigned_apps_ok", "Run programs that have no signature."}, &O::unsigned_apps_ok},
          {{"skip_cpu_benchmarks", "Do not measure the CPU's speed."}, &O::skip_cpu_benchmarks},
          {{"report_results_immediately", "Report each task once it is uploaded."},
           &O::report_results_immediately},
          {{"max_tasks_reported", "In one request. 0 is no limit."}, &O::max_tasks_reported},
          {{"max_file_xfers", "Transfers at a time.", 1}, &O::max_file_xfers},
          {{"max_file_xfers_per_project", "The same for one project.", 1}, &O::max_file_xfers_per_project},
          {{"http_transfer_timeout", "Seconds after which a stalled transfer ends."},
           &O::http_transfer_timeout},
          {{"http_transfer_timeout_bps", "Bytes a second below which it counts as stalled."},
           &O::http_transfer_timeout_bps},
          {{"http_1_0", "Speak HTTP/1.0."}, &O::http_1_0},
          {{"proxy_info", "Proxies."}, &O::proxy_info},
          {many("alt_platform", "Another platform to ask work for."), &O::alt_platform},
          {{"no_alt_platform", "Ask work for the main platform only."}, &O::no_alt_platform},
          {{"suppress_net_info", "Keep the host's name and address from servers."}, &O::suppress_net_info},
          {{"device_name", "Told to servers in place of the host's name."}, &O::device_name},
          {{"disallow_attach", "Refuse new projects."}, &O::disallow_attach},
          {{"allow_remote_gui_rpc", "Take GUI RPC from any address."}, &O::allow_remote_gui_rpc},
          {{"allow_multiple_clients", "Tell servers that this host may run several clients."},
           &O::allow_multiple_clients},
      },
      kUnusedOptions);
  static const auto whole = with_unused_block(table, "coproc");
  return whole;
}

const xml::Fields<CcConfig>& CcConfig::fields() {
  static const xml::Fields<CcConfig> table{
      {xml::with_elements<ClientOptions::fields>({"options", "All settings."}), read_options},
      {{.name = "log_flags", .opaque = true, .holds = xml::Holds::kUnused}, read_log_flags},
  };
  return table;
}

std::optional<CcConfig> read_cc_config(std::string_view text, xml::Findings& findings) {
  return read_record<CcConfig>(text, "cc_config", findings);
}

}  // namespace stoker::config
