#include "client/settings/settings.h"

#include <algorithm>

#include "client/settings/rules.h"

namespace stoker::client {
namespace {

/// Calls `read` with the file's text, or with nothing if it is missing or blank. If that gives no record, or
/// the file cannot be opened, `before` stays in force.
template <class Record, class Read>
Record load_file(const Path& data_dir, const Path& name, const Record& before,
                 std::vector<Diagnostic>& mistakes, const Read& read) {
  xml::Findings findings{name.native()};
  std::optional<Record> record;
  const auto text = path_exists(data_dir / name) ? read_file(data_dir / name) : std::string{};
  if (text) {
    record = read(trim(*text).empty() ? std::nullopt : std::optional{*text}, findings);
  } else {
    findings.mistakes.push_back({{findings.file}, text.error().message, "make it readable"});
  }
  if (!record) findings.mistakes.back().mend += " (until then, nothing in this file is taken up)";
  mistakes.insert(mistakes.end(), findings.mistakes.begin(), findings.mistakes.end());
  return record.value_or(before);
}

template <class Record>
auto defaults_or(std::optional<Record> (*read)(std::string_view, xml::Findings&)) {
  return [read](const std::optional<std::string>& text, xml::Findings& findings) {
    return text ? read(*text, findings) : Record{};
  };
}

void load_app_configs(const Path& data_dir, const Settings& before, Settings& settings) {
  std::error_code none;
  for (const auto& folder : std::filesystem::directory_iterator{data_dir / "projects", none}) {
    const std::string project = folder.path().filename();
    const Path name = Path{"projects"} / project / "app_config.xml";
    if (!path_exists(data_dir / name)) continue;
    const auto known = before.app_configs.find(project);
    settings.app_configs[project] =
        load_file(data_dir, name, known != before.app_configs.end() ? known->second : config::AppConfig{},
                  settings.mistakes, defaults_or(config::read_app_config));
  }
}

double part_from_percent(double percent) { return percent > 0 ? percent / 100 : 1; }

}  // namespace

sched::Host Settings::usable_part(sched::Host whole) const {
  if (options.ncpus > 0) whole.cpus = options.ncpus;
  whole.cpus =
      std::max(static_cast<int>(whole.cpus * part_from_percent(preferences.max_ncpus_pct) + 1e-9), 1);
  const double memory =
      static_cast<double>(whole.memory.count) * part_from_percent(preferences.ram_max_used_busy_pct);
  whole.memory = Bytes{static_cast<std::int64_t>(memory)};
  return whole;
}

bool Settings::runs_unconfined(const sched::Project& project, const sched::AppVersion& version) const {
  return std::ranges::any_of(stoker.unconfined, [&](const auto& work) {
    return matches(sched::WorkPattern{work.project, work.app}, project, version);
  });
}

bool Settings::forces_device_flag(const sched::Project& project, const sched::AppVersion& version) const {
  return stoker.force_device_flag || std::ranges::any_of(stoker.force_device_flag_for, [&](const auto& work) {
           return matches(sched::WorkPattern{work.project, work.app}, project, version);
         });
}

bool Settings::reports_at_once(const sched::Project& project, const sched::AppVersion& version) const {
  const auto for_app = [&](const config::AppSettings& app) {
    return app.report_results_immediately && app.name == version.app_name;
  };
  return options.report_results_immediately || std::ranges::any_of(app_configs, [&](const auto& one) {
           const config::AppConfig& file = one.second;
           return (file.report_results_immediately || std::ranges::any_of(file.apps, for_app)) &&
                  sched::matches(one.first, project);
         });
}

Settings load_settings(const Path& data_dir, const Settings& before, const config::VenueOf& venue_of) {
  Settings settings;
  auto& mistakes = settings.mistakes;
  settings.options = load_file(data_dir, "cc_config.xml", config::CcConfig{before.options}, mistakes,
                               defaults_or(config::read_cc_config))
                         .options;
  const std::string from_account = read_file(data_dir / "global_prefs.xml").value_or("");
  settings.preferences = load_file(data_dir, "global_prefs_override.xml", before.preferences, mistakes,
                                   [&](const std::optional<std::string>& text, xml::Findings& findings) {
                                     return config::read_preferences(from_account, text, venue_of, findings);
                                   });
  load_app_configs(data_dir, before, settings);
  settings.stoker =
      load_file(data_dir, "stoker.xml", before.stoker, mistakes, defaults_or(config::read_stoker_config));
  settings.rules = make_rules(settings, mistakes);
  return settings;
}

}  // namespace stoker::client
