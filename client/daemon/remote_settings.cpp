#include "client/daemon/remote_settings.h"

#include <algorithm>

namespace stoker::client {
namespace {

constexpr std::string_view kBenchmarkName = "cpu_benchmark";

struct StoredBenchmark {
  std::string cpu_model;
  Benchmark result;

  static void fields(auto& self, auto&& field) {
    field("p_model", self.cpu_model);
    field("p_fpops", self.result.speed.flops);
    field("p_iops", self.result.speed.integer_ops);
    field("p_calculated", self.result.measured);
  }
};

protocol::HostInfo host_for_servers(const HostFacts& host, const config::ClientOptions& options,
                                    Time measured) {
  const std::string name = options.device_name.empty() ? host.hostname : options.device_name;
  return {.timezone = host.timezone,
          .name = options.suppress_net_info ? "" : name,
          .address = options.suppress_net_info ? "" : host.ip_address,
          .cpus = options.ncpus > 0 ? options.ncpus : host.cpus,
          .cpu_vendor = host.cpu_vendor,
          .cpu_model = host.cpu_model,
          .cpu_features = host.cpu_features,
          .flops = host.speed.flops,
          .integer_ops = host.speed.integer_ops,
          .memory_bandwidth = host.speed.memory_bandwidth,
          .measured = measured,
          .memory = host.memory,
          .cache = host.cache,
          .swap = host.swap,
          .os_name = host.os_name,
          .os_version = host.os_version};
}

HttpSettings http_settings(const Settings& settings, const Path& data_dir) {
  const config::ProxyInfo& proxy = settings.options.proxy_info;
  HttpSettings http{.no_proxy = proxy.no_proxy,
                    .http_1_0 = settings.options.http_1_0,
                    .stall_time = Seconds{settings.options.http_transfer_timeout},
                    .stall_rate = settings.options.http_transfer_timeout_bps,
                    .download_rate = settings.preferences.max_bytes_sec_down,
                    .upload_rate = settings.preferences.max_bytes_sec_up};
  if (path_exists(data_dir / "ca-bundle.crt")) http.ca_bundle = data_dir / "ca-bundle.crt";
  if (!proxy.http_server_name.empty()) {
    http.proxy = fmt::format("{}:{}", proxy.http_server_name, proxy.http_server_port);
    http.proxy_user = proxy.http_user_name;
    http.proxy_password = proxy.http_user_passwd;
  } else if (!proxy.socks_server_name.empty()) {
    http.proxy = fmt::format("socks5{}://{}:{}", proxy.socks5_remote_dns ? "h" : "", proxy.socks_server_name,
                             proxy.socks_server_port);
    http.proxy_user = proxy.socks5_user_name;
    http.proxy_password = proxy.socks5_user_passwd;
  }
  return http;
}

std::vector<std::string> alt_platforms(const config::ClientOptions& options) {
  if (options.no_alt_platform) return {};
  std::vector<std::string> platforms = options.alt_platform;
  const bool runs_32_bits =
      protocol::primary_platform().starts_with("x86_64") && path_exists("/lib/ld-linux.so.2");
  if (runs_32_bits && std::ranges::count(platforms, "i686-pc-linux-gnu") == 0)
    platforms.emplace_back("i686-pc-linux-gnu");
  return platforms;
}

OpenedPaths opened_paths(const Settings& settings, const sched::Project& project,
                         const sched::AppVersion& version) {
  OpenedPaths opened;
  for (const config::ConfinementSettings& rule : settings.stoker.confinements) {
    if (!matches(sched::WorkPattern{rule.project, rule.app}, project, version)) continue;
    opened.read.insert(opened.read.end(), rule.read.begin(), rule.read.end());
    opened.write.insert(opened.write.end(), rule.write.begin(), rule.write.end());
  }
  return opened;
}

}  // namespace

Benchmark cpu_benchmark(Store& store, const std::string& cpu_model, Measure when, Time now) {
  const auto stored =
      store.value(kBenchmarkName).and_then(protocol::parse_piece).map(protocol::decoded<StoredBenchmark>);
  if (stored && stored->cpu_model == cpu_model && when != Measure::kAgain) return stored->result;
  if (when == Measure::kNever) return {};
  const Benchmark fresh{measure_cpu_speed(), now};
  keep_benchmark(store, cpu_model, fresh);
  return fresh;
}

void keep_benchmark(Store& store, const std::string& cpu_model, const Benchmark& benchmark) {
  xml::Writer out;
  protocol::encode(out, kBenchmarkName, StoredBenchmark{cpu_model, benchmark});
  (void)store.set_value(kBenchmarkName, out.finish());  // If that fails, the next start measures again.
}

remote::RemoteSettings remote_settings(const Settings& settings, const HostFacts& host, Time measured,
                                       const Path& data_dir) {
  const config::ClientOptions& options = settings.options;
  const config::Preferences& preferences = settings.preferences;
  const auto part = [](double percent) { return percent > 0 ? percent / 100 : 1; };
  const double most_memory =
      std::max(part(preferences.ram_max_used_busy_pct), part(preferences.ram_max_used_idle_pct));
  return {
      .host = host_for_servers(host, options, measured),
      .alt_platforms = alt_platforms(options),
      .allow_multiple_clients = options.allow_multiple_clients,
      .disallow_attach = options.disallow_attach,
      .http = http_settings(settings, data_dir),
      .max_transfers = options.max_file_xfers,
      .max_transfers_per_project = options.max_file_xfers_per_project,
      .unsigned_apps_ok = options.unsigned_apps_ok,
      .check_file_sizes = !options.dont_check_file_sizes,
      .max_tasks_reported = options.max_tasks_reported,
      .stderr_head = options.stderr_head,
      .change_priority = !options.no_priority_change,
      .priority = options.process_priority,
      .special_priority = options.process_priority_special,
      .checkpoint_period = Seconds{preferences.disk_interval},
      .memory_limit = Bytes{static_cast<std::int64_t>(static_cast<double>(host.memory.count) * most_memory)},
      .preferences = config::to_xml(preferences),
      .min_buffer = settings.rules.min_buffer,
      .disk_limit = gib(std::min(preferences.disk_max_used_gb, 1e6)),
      .disk_fraction = part(preferences.disk_max_used_pct),
      .disk_left_free = gib(std::min(preferences.disk_min_free_gb, 1e6)),
      .reports_at_once = std::bind_front(&Settings::reports_at_once, &settings),
      .runs_unconfined = std::bind_front(&Settings::runs_unconfined, &settings),
      .forces_device_flag = std::bind_front(&Settings::forces_device_flag, &settings),
      .opened_paths = std::bind_front(opened_paths, std::cref(settings))};
}

std::vector<KnownProject> known_projects(const remote::Projects& projects) {
  std::vector<KnownProject> known;
  for (const auto& project : projects.all()) {
    KnownProject& one = known.emplace_back(KnownProject{project->context().for_scheduler()});
    for (const auto& [key, version] : project->catalog().versions()) {
      one.classes[version.info.app_name].insert(version.info.plan_class);
    }
  }
  return known;
}

}  // namespace stoker::client
