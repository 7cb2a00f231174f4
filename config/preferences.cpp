#include "config/preferences.h"

#include "base/xml/writer.h"

namespace stoker::config {
namespace {

struct NumberPreference {
  xml::FieldSpec spec;
  double Preferences::*member;
};

constexpr NumberPreference kNumberPreferences[] = {
    {{"mod_time", "When the account's preferences were last changed."}, &Preferences::mod_time},
    {{"max_ncpus_pct", "The part of the CPUs to use. 0 is all.", 0, 100}, &Preferences::max_ncpus_pct},
    {{"ram_max_used_busy_pct", "The part of main memory to use. 0 is all.", 0, 100},
     &Preferences::ram_max_used_busy_pct},
    {{"ram_max_used_idle_pct", "The same while the host is idle.", 0, 100},
     &Preferences::ram_max_used_idle_pct},
    {{"cpu_scheduling_period_minutes", "How long a task runs before another project may have a turn.", 0,
      1e6},
     &Preferences::cpu_scheduling_period_minutes},
    {{"disk_interval", "Seconds between checkpoints.", 0, 1e9}, &Preferences::disk_interval},
    {{"work_buf_min_days", "Fetch work when less than this is queued.", 0, 365},
     &Preferences::work_buf_min_days},
    {{"work_buf_additional_days", "Then fetch up to this much more.", 0, 365},
     &Preferences::work_buf_additional_days},
    {{"disk_max_used_gb", "The most disk space to use. 0 is no limit.", 0, 1e9},
     &Preferences::disk_max_used_gb},
    {{"disk_max_used_pct", "The same as a part of the disk.", 0, 100}, &Preferences::disk_max_used_pct},
    {{"disk_min_free_gb", "Disk space to leave free.", 0, 1e9}, &Preferences::disk_min_free_gb},
    {{"max_bytes_sec_up", "The rate of uploads. 0 is no limit."}, &Preferences::max_bytes_sec_up},
    {{"max_bytes_sec_down", "The rate of downloads. 0 is no limit."}, &Preferences::max_bytes_sec_down},
};

constexpr std::string_view kPassedOn =
    "run_on_batteries run_if_user_active run_gpu_if_user_active idle_time_to_run suspend_if_no_recent_input "
    "suspend_cpu_usage max_cpus cpu_usage_limit niu_max_ncpus_pct niu_cpu_usage_limit niu_suspend_cpu_usage "
    "start_hour end_hour net_start_hour net_end_hour leave_apps_in_memory vm_max_used_pct "
    "daily_xfer_limit_mb "
    "daily_xfer_period_days dont_verify_images confirm_before_connecting hangup_if_dialed network_wifi_only "
    "battery_charge_min_pct battery_max_temperature";

xml::Fields<Preferences> preference_fields() {
  xml::Fields<Preferences> table{
      {{"source_project", "Whose account they came from."}, &Preferences::source_project}};
  for (const NumberPreference& number : kNumberPreferences) table.emplace_back(number.spec, number.member);
  for (const std::string_view name : split(kPassedOn, ' ')) {
    table.emplace_back(
        xml::FieldSpec{name, "Passed on to servers and apps."},
        [](const xml::Element& element, const xml::FieldSpec&, Preferences& out, xml::Findings&) {
          if (!element.text.empty()) out.others[element.name] = element.text;
        });
  }
  return with_unused(std::move(table),
                     "day_prefs venue host_venue host_specific source_scheduler override_file_present");
}

Preferences account_preferences(const xml::Element& root, const std::string& chosen_venue,
                                const VenueOf& venue_of) {
  xml::Findings unheard;
  Preferences outer;
  read_fields(root, Preferences::fields(), outer, unheard);
  const std::string venue = chosen_venue.empty() && venue_of ? venue_of(outer.source_project) : chosen_venue;
  for (const xml::Element* block : root.find_all("venue")) {
    const auto name = block->attributes.find("name");
    if (name == block->attributes.end() || name->second != venue) continue;
    Preferences inner{outer.source_project, outer.mod_time};
    read_fields(*block, Preferences::fields(), inner, unheard);
    return inner;
  }
  return outer;
}

}  // namespace

const xml::Fields<Preferences>& Preferences::fields() {
  static const auto table = preference_fields();
  return table;
}

std::optional<Preferences> read_preferences(std::string_view from_account,
                                            const std::optional<std::string>& override_text,
                                            const VenueOf& venue_of, xml::Findings& findings) {
  std::optional<xml::Element> own;
  if (override_text) {
    own = xml::parse_root(*override_text, "global_preferences", findings);
    if (!own) return std::nullopt;
  }
  Preferences preferences;
  if (const auto root = xml::parse(from_account, "")) {
    preferences = account_preferences(*root, own ? own->text_of("host_venue") : "", venue_of);
  }
  // The time tells servers which of the account's preferences the host has, so an override must not move it.
  const double mod_time = preferences.mod_time;
  if (own) read_fields(*own, Preferences::fields(), preferences, findings);
  preferences.mod_time = mod_time;
  return preferences;
}

std::string to_xml(const Preferences& preferences) {
  xml::Writer out{"global_preferences"};
  out.add("source_project", preferences.source_project);
  for (const NumberPreference& number : kNumberPreferences)
    out.add(number.spec.name, preferences.*number.member);
  for (const auto& [name, text] : preferences.others) out.add(name, text);
  return out.finish();
}

}  // namespace stoker::config
