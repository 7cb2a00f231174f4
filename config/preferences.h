// BOINC's computing preferences: its defaults, then global_prefs.xml from the account, then
// global_prefs_override.xml element by element. Members are named after the elements.
#pragma once

#include <map>

#include "config/tables.h"

namespace stoker::config {

struct Preferences {
  std::string source_project;
  double mod_time = 0;

  double max_ncpus_pct = 0;  ///< 0 is all, here and in the next two.
  double ram_max_used_busy_pct = 50;
  double ram_max_used_idle_pct = 90;
  double cpu_scheduling_period_minutes = 60;
  double disk_interval = 60;
  double work_buf_min_days = 0.1;
  double work_buf_additional_days = 0.5;
  double disk_max_used_gb = 0;
  double disk_max_used_pct = 90;
  double disk_min_free_gb = 0.1;
  double max_bytes_sec_up = 0;
  double max_bytes_sec_down = 0;
  std::map<std::string, std::string> others;  ///< Those that are only passed on, to servers and apps.

  [[nodiscard]] static const xml::Fields<Preferences>& fields();
};

/// The host's venue at the project with this URL.
using VenueOf = std::function<std::string(const std::string& url)>;

/// `from_account` may be empty. Mistakes in the override go to `findings`, and it gives nothing if it is not
/// such a file at all. The account's file is a program's work, so what cannot be read in it is passed over.
[[nodiscard]] std::optional<Preferences> read_preferences(std::string_view from_account,
                                                          const std::optional<std::string>& override_text,
                                                          const VenueOf& venue_of, xml::Findings& findings);

/// The element `global_preferences`.
[[nodiscard]] std::string to_xml(const Preferences& preferences);

}  // namespace stoker::config
