// BOINC's cc_config.xml. Members are named after its elements.
#pragma once

#include "config/tables.h"

namespace stoker::config {

struct ExcludeGpu {
  std::string url;
  int device_num = -1;  ///< Negative for all.
  std::string type;     ///< "NVIDIA", "ATI", "intel_gpu", or empty for all.
  std::string app;
  SourceLine where;

  [[nodiscard]] static const xml::Fields<ExcludeGpu>& fields();
};

struct ProxyInfo {
  std::string http_server_name;
  int http_server_port = 80;
  std::string http_user_name;
  std::string http_user_passwd;
  std::string socks_server_name;
  int socks_server_port = 1080;
  std::string socks5_user_name;
  std::string socks5_user_passwd;
  bool socks5_remote_dns = false;
  std::string no_proxy;

  [[nodiscard]] static const xml::Fields<ProxyInfo>& fields();
};

struct ClientOptions {
  Located<bool> no_gpus;
  std::optional<Located<bool>> use_all_gpus;
  std::vector<Located<int>> ignore_nvidia_dev;
  std::vector<Located<int>> ignore_ati_dev;
  std::vector<Located<int>> ignore_intel_dev;
  std::vector<ExcludeGpu> exclude_gpu;
  std::vector<Located<std::string>> exclusive_app;
  std::vector<Located<std::string>> exclusive_gpu_app;
  double start_delay = 0;
  int ncpus = -1;
  double rec_half_life_days = 10;

  int process_priority = -1;
  int process_priority_special = -1;
  bool no_priority_change = false;
  bool stderr_head = false;
  bool dont_check_file_sizes = false;
  bool unsigned_apps_ok = false;
  bool skip_cpu_benchmarks = false;

  bool report_results_immediately = false;
  int max_tasks_reported = 0;
  int max_file_xfers = 8;
  int max_file_xfers_per_project = 2;
  int http_transfer_timeout = 300;
  int http_transfer_timeout_bps = 10;
  bool http_1_0 = false;
  ProxyInfo proxy_info;
  std::vector<std::string> alt_platform;
  bool no_alt_platform = false;
  bool suppress_net_info = false;
  std::string device_name;
  bool disallow_attach = false;
  bool allow_remote_gui_rpc = false;
  bool allow_multiple_clients = false;

  [[nodiscard]] static const xml::Fields<ClientOptions>& fields();
};

struct CcConfig {
  ClientOptions options;

  [[nodiscard]] static const xml::Fields<CcConfig>& fields();
};

/// Nothing if the text is not such a file at all. Mistakes go to `findings`, and the rest counts.
[[nodiscard]] std::optional<CcConfig> read_cc_config(std::string_view text, xml::Findings& findings);

}  // namespace stoker::config
