// BOINC's app_config.xml, which lies in a project's folder. Members are named after its elements.
#pragma once

#include "config/tables.h"

namespace stoker::config {

struct GpuVersions {
  std::optional<Located<double>> gpu_usage;
  std::optional<double> cpu_usage;
  SourceLine where;

  [[nodiscard]] static const xml::Fields<GpuVersions>& fields();
};

struct AppSettings {
  std::string name;
  Located<int> max_concurrent;  ///< 0 is no limit.
  bool report_results_immediately = false;
  std::optional<GpuVersions> gpu_versions;
  SourceLine where;

  [[nodiscard]] static const xml::Fields<AppSettings>& fields();
};

struct VersionSettings {
  std::string app_name;
  std::string plan_class;  ///< Empty matches only the versions without one.
  double avg_ncpus = 0;    ///< 0 changes nothing, here and in the next.
  Located<double> ngpus;
  std::string cmdline;
  SourceLine where;

  [[nodiscard]] static const xml::Fields<VersionSettings>& fields();
};

struct AppConfig {
  Located<int> project_max_concurrent;
  bool report_results_immediately = false;
  std::vector<AppSettings> apps;
  std::vector<VersionSettings> app_versions;

  [[nodiscard]] static const xml::Fields<AppConfig>& fields();
};

/// Nothing if the text is not such a file at all. Mistakes go to `findings`, and the rest counts.
[[nodiscard]] std::optional<AppConfig> read_app_config(std::string_view text, xml::Findings& findings);

}  // namespace stoker::config
