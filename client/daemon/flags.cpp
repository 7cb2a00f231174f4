#include "client/daemon/flags.h"

#include <algorithm>

#include "base/text.h"

namespace stoker::client {
namespace {

// So that a service file or a launcher written for BOINC starts Stoker too.
constexpr std::string_view kIdleFlags =
    "abort_jobs_on_exit check_all_logins detach detach_console detach_phase_two "
    "exit_after_finish exit_before_start exit_before_upload fetch_minimal_work insecure launched_by_manager "
    "run_by_updater saver";
constexpr std::string_view kIdleFlagsWithValue =
    "exit_after_app_start file_xfer_giveup_period master_fetch_interval master_fetch_period "
    "master_fetch_retry_cap pers_giveup pers_retry_delay_max pers_retry_delay_min retry_cap "
    "sched_retry_delay_max sched_retry_delay_min start_delay";

bool listed(std::string_view list, std::string_view word) {
  return word.starts_with("--") && std::ranges::count(split(list, ' '), word.substr(2)) != 0;
}

}  // namespace

std::vector<Option> DaemonFlags::options() {
  return {
      {"--dir", &dir, "The data directory, which is made if need be (default: this folder)", "PATH"},
      {"--daemon", &daemon, "Go into the background, and log as --redirectio does"},
      {"--redirectio", &redirectio, "Log only to stdoutdae.txt and stderrdae.txt in the data directory"},
      {"--gui_rpc_port", &gui_rpc_port, "The loopback port for BOINC's tools (default: 31416)", "N"},
      {"--gui_rpc_unix_domain", &gui_rpc_unix_domain, "Open no port, only the socket in the data directory"},
      {"--no_gui_rpc", &no_gui_rpc, "The same: `stoker` needs that socket"},
      {"--allow_remote_gui_rpc", &allow_remote_gui_rpc, "Let any host that has the password connect"},
      {"--no_info_fetch", &no_info_fetch, "Has no effect: Stoker only ever contacts attached projects"},
      {"--attach_project", &attach_project, "Attach to a project, and keep running", "URL KEY", false, 2},
      {"--update_prefs", &update_prefs, "Contact a project, and keep running", "URL"},
      {"--detach_project", &detach_project, "Detach from a project, and exit", "URL"},
      {"--reset_project", &reset_project, "Discard a project's tasks and files, and exit", "URL"},
      {"--show_projects", &show_projects, "List the projects, and exit"},
      {"--exit_when_idle", &exit_when_idle, "Report each task at once, and exit when none is left"},
      {"--allow_multiple_clients", &allow_multiple_clients,
       "Tell servers that other clients share this host"},
      {"--no_gpus", &no_gpus, "Use no GPU"},
      {"--no_priority_change", &no_priority_change, "Run projects' apps at the daemon's own priority"},
      {"--run_cpu_benchmarks", &run_cpu_benchmarks, "Measure the CPU's speed again"},
      {"--skip_cpu_benchmarks", &skip_cpu_benchmarks, "Do not measure it"},
      {"--suppress_net_info", &suppress_net_info, "Withhold the host's name and address from servers"},
      {"--unsigned_apps_ok", &unsigned_apps_ok, "Run programs that the project has not signed"},
  };
}

std::vector<std::string> DaemonFlags::sift(std::span<const char* const> arguments) {
  std::vector<std::string> kept;
  for (std::size_t index = 0; index < arguments.size(); ++index) {
    std::string word = arguments[index];
    if (word.size() > 2 && word[0] == '-' && word[1] >= 'a') word.insert(0, "-");
    if (listed(kIdleFlagsWithValue, word)) ++index;
    (listed(kIdleFlags, word) || listed(kIdleFlagsWithValue, word) ? ignored : kept).push_back(word);
  }
  return kept;
}

void DaemonFlags::apply(Settings& settings) const {
  const auto set = [&](bool given, bool& option, const std::string& name, const std::string& flag = "") {
    if (!given) return;
    option = true;
    settings.set_by_flags[name] = "--" + (flag.empty() ? name : flag);
  };
  config::ClientOptions& own = settings.options;
  set(allow_multiple_clients, own.allow_multiple_clients, "allow_multiple_clients");
  set(allow_remote_gui_rpc, own.allow_remote_gui_rpc, "allow_remote_gui_rpc");
  set(no_gpus, own.no_gpus.value, "no_gpus");
  set(no_priority_change, own.no_priority_change, "no_priority_change");
  set(exit_when_idle, own.report_results_immediately, "report_results_immediately", "exit_when_idle");
  set(skip_cpu_benchmarks, own.skip_cpu_benchmarks, "skip_cpu_benchmarks");
  set(suppress_net_info, own.suppress_net_info, "suppress_net_info");
  set(unsigned_apps_ok, own.unsigned_apps_ok, "unsigned_apps_ok");
  if (no_gpus) settings.rules.exclusions.push_back({.where = {"--no_gpus"}});
  environment.apply(settings);
}

}  // namespace stoker::client
