// BOINC's computing preferences: the defaults, then global_prefs.xml from the account, then
// global_prefs_override.xml element by element. Members are named after the elements.
//
// BOINC's defaults are those of a screen saver: half the memory, and no GPU while someone is at the keyboard.
// They hold beneath an account's file, whose author counted on them. A host without one works flat out.
#pragma once

#include <map>

#include "config/tables.h"

namespace stoker::config {

/// Local hours. Equal ones mean always, and 24 to 0 never.
struct Hours {
  double start = 0;
  double end = 0;
};

struct DayPreferences {
  int day_of_week = 0;
  std::optional<double> start_hour;
  std::optional<double> end_hour;
  std::optional<double> net_start_hour;
  std::optional<double> net_end_hour;

  [[nodiscard]] static const xml::Fields<DayPreferences>& fields();
  void check(const xml::Element& element, xml::Findings& findings) const;
};

/// What may differ with whether the computer is in use.
struct Limits {
  double cpus_pct = 100;
  double cpu_time_pct = 100;
  double memory_pct = 100;
  double others_cpu_pct = 0;  ///< Above which tasks are suspended. 0 is never.
  bool operator==(const Limits&) const = default;
};

struct Preferences {
  std::string source_project;
  double mod_time = 0;
  std::string host_venue;

  bool run_on_batteries = false;
  bool run_if_user_active = true;
  bool run_gpu_if_user_active = true;
  double idle_time_to_run = 3;
  double suspend_if_no_recent_input = 0;
  double suspend_cpu_usage = 0;
  double start_hour = 0;
  double end_hour = 0;
  double net_start_hour = 0;
  double net_end_hour = 0;
  std::vector<DayPreferences> day_prefs;

  double max_ncpus_pct = 0;  ///< 0 is all, here and in the next three.
  double cpu_usage_limit = 100;
  double ram_max_used_busy_pct = 90;
  double ram_max_used_idle_pct = 90;
  std::optional<bool> leave_apps_in_memory;
  std::optional<double> niu_max_ncpus_pct;
  std::optional<double> niu_cpu_usage_limit;
  std::optional<double> niu_suspend_cpu_usage;

  double cpu_scheduling_period_minutes = 60;
  double disk_interval = 60;
  double work_buf_min_days = 0.1;
  double work_buf_additional_days = 0.5;
  double disk_max_used_gb = 0;
  double disk_max_used_pct = 90;
  double disk_min_free_gb = 0.1;
  double max_bytes_sec_up = 0;
  double max_bytes_sec_down = 0;
  double daily_xfer_limit_mb = 0;
  double daily_xfer_period_days = 0;
  std::map<std::string, std::string> others;  ///< Those that are only passed on, to servers and apps.

  [[nodiscard]] Limits limits(bool in_use) const;
  [[nodiscard]] bool keeps_hours() const;
  /// Day 0 is Sunday.
  [[nodiscard]] Hours task_hours(int day) const;
  [[nodiscard]] Hours network_hours(int day) const;

  [[nodiscard]] static const xml::Fields<Preferences>& fields();
};

/// The host's venue at the project with this URL.
using VenueOf = std::function<std::string(const std::string& url)>;

// Each gives nothing if the text is not such a file at all.
/// The file is a server's work, so elements that Stoker does not know are no mistakes.
[[nodiscard]] std::optional<Preferences> read_account_preferences(std::string_view text,
                                                                  const VenueOf& venue_of,
                                                                  xml::Findings& findings);
[[nodiscard]] std::optional<Preferences> read_override(std::string_view text, Preferences beneath,
                                                       xml::Findings& findings);

/// The element `global_preferences`.
[[nodiscard]] std::string to_xml(const Preferences& preferences);

}  // namespace stoker::config
