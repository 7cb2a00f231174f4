#include "client/settings/check/listing.h"

#include <algorithm>

#include "base/xml/writer.h"

namespace stoker::client {
namespace {

/// What the file sets, in its own order, and then the defaults of the rest.
void list_file(const Settings& settings, const std::string& file, const std::vector<xml::FieldSpec>& specs,
               std::vector<SettingInForce>& out) {
  const auto first = std::ssize(out);
  if (const auto found = settings.files.find(file); found != settings.files.end()) {
    for (const xml::Taken& taken : found->second.findings.taken) {
      // A hook's arguments often hold the token of a chat or mail service.
      const bool secret =
          (taken.path.ends_with("passwd") || taken.path == "hook/argument") && !taken.value.empty();
      out.push_back(
          {file, replace_all(taken.path, "options/", ""), secret ? "***" : taken.value, taken.where});
    }
  }
  for (const xml::FieldSpec& spec : specs) {
    if (!spec.usual ||
        std::ranges::count(out.begin() + first, out.end(), spec.name, &SettingInForce::name) > 0)
      continue;
    out.push_back({file, std::string{spec.name}, fmt::format("{}", *spec.usual)});
  }
}

void list_preferences(const Settings& settings, std::vector<SettingInForce>& out) {
  const config::Preferences& preferences = settings.preferences;
  const auto specs = xml::specs_of<config::Preferences::fields>();
  const xml::Element in_force = xml::parse(config::to_xml(preferences), "").value_or(xml::Element{});
  for (const xml::Element& element : in_force.children) {
    const auto spec = std::ranges::find(specs, element.name, &xml::FieldSpec::name);
    if (spec->holds == xml::Holds::kUnused || element.text.empty()) continue;
    const auto number = parse_real(element.text);
    out.push_back({"preferences", element.name, number ? fmt::format("{}", *number) : element.text,
                   settings.origin_of_preference(element.name)});
  }
  for (const char* file : {"global_prefs.xml", "global_prefs_override.xml"}) {
    if (!settings.files.contains(file)) continue;
    for (const xml::Taken& taken : settings.files.at(file).findings.taken) {
      if (taken.path.starts_with("day_prefs/") || taken.path == "host_venue")
        out.push_back({"preferences", taken.path, taken.value, taken.where});
    }
  }
}

}  // namespace

std::vector<SettingInForce> list_settings(const Settings& settings) {
  std::vector<SettingInForce> out;
  list_file(settings, "stoker.xml", xml::specs_of<config::StokerConfig::fields>(), out);
  for (const auto& [option, variable] : settings.off_by_environment) {
    const auto row = std::ranges::find(out, option, &SettingInForce::name);
    if (row != out.end()) *row = {row->group, option, "0", SourceLine{variable}};
  }
  list_file(settings, "cc_config.xml", xml::specs_of<config::ClientOptions::fields>(), out);
  for (const auto& [option, flag] : settings.set_by_flags) {
    const auto row = std::ranges::find(out, option, &SettingInForce::name);
    if (row != out.end()) *row = {row->group, option, "1", SourceLine{flag}};
  }
  list_preferences(settings, out);
  for (const auto& [project, file] : settings.app_configs)
    list_file(settings, fmt::format("projects/{}/app_config.xml", project), {}, out);
  return out;
}

std::string listing_xml(const Settings& settings, std::span<const Diagnostic> unmatched) {
  xml::Writer out{"stoker_settings"};
  for (const SettingInForce& row : list_settings(settings)) {
    out.open("setting").add("group", row.group).add("name", row.name).add("value", row.value);
    if (row.from) out.add("file", row.from->file).add("line", row.from->line);
    out.close();
  }
  for (const Diagnostic& mistake : settings.mistakes) out.add("mistake", to_string(mistake));
  for (const Diagnostic& rule : unmatched) out.add("mistake", to_string(rule));
  return out.finish();
}

}  // namespace stoker::client
