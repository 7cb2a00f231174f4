#include "config/app_config.h"

#include <algorithm>

namespace stoker::config {
namespace {

/// Any value may have been meant to, unless it is one of the file's settings, even if misplaced or misspelt.
bool may_narrow(const xml::Element& element) {
  static const std::vector<std::string_view> settings = split(
      "name app_name max_concurrent project_max_concurrent report_results_immediately fraction_done_exact "
      "gpu_versions gpu_usage cpu_usage avg_ncpus cmdline",
      ' ');
  if (element.text.empty()) return element.name == "plan_class";
  return element.name != "ngpus" && !closest_name(element.name, settings);  // <gpu> is no misspelt <ngpus>.
}

bool tries_to_narrow(const xml::Element& app) {
  return !app.attributes.empty() || std::ranges::any_of(app.children, may_narrow);
}

/// The misplaced element next to `root.children[at]` that may have been meant to narrow it.
const xml::Element* narrowing_beside(const xml::Element& root, std::size_t at) {
  for (const int step : {1, -1}) {
    for (std::size_t beside = at + step; beside < root.children.size(); beside += step) {
      const xml::Element& element = root.children[beside];
      if (element.name == "app" || element.name == "app_version") break;
      if (may_narrow(element)) return &element;
    }
  }
  return nullptr;
}

/// Only its name says what an `app` applies to, so a mistake elsewhere in it spares the rest.
void read_app(const xml::Element& element, const xml::FieldSpec& /*spec*/, AppConfig& out,
              xml::Findings& findings) {
  AppSettings app{.where = findings.where(element)};
  const Mark before{findings};
  read_fields(element, AppSettings::fields(), app, findings);
  if (app.name.empty() || element.find_all("name").size() > 1 || tries_to_narrow(element))
    return note_dropped(element, before, findings);
  out.apps.push_back(std::move(app));
}

}  // namespace

const xml::Fields<GpuVersions>& GpuVersions::fields() {
  static const xml::Fields<GpuVersions> table{
      {{"gpu_usage", "Cards for each task; 0.5 runs two on one.", 0.001, 1024}, &GpuVersions::gpu_usage},
      {{"cpu_usage", "CPUs to set aside for each task, until its use is measured.", 0, 65536},
       &GpuVersions::cpu_usage},
  };
  return table;
}

const xml::Fields<AppSettings>& AppSettings::fields() {
  using A = AppSettings;
  static const auto table = with_unused<A>(
      {
          {{.name = "name", .help = "The app's short name.", .required = true}, &A::name},
          {{"max_concurrent", "The most of its tasks at a time. 0 is no limit."}, &A::max_concurrent},
          {{"report_results_immediately", "Report each once it is uploaded."},
           &A::report_results_immediately},
          {{"gpu_versions", "What each of its GPU tasks takes."}, &A::gpu_versions},
      },
      "fraction_done_exact");
  return table;
}

const xml::Fields<VersionSettings>& VersionSettings::fields() {
  using V = VersionSettings;
  static const xml::Fields<V> table{
      {{.name = "app_name", .help = "The app's short name.", .required = true}, &V::app_name},
      {{.name = "plan_class", .help = "Without it, the versions that have none.", .selects = true},
       &V::plan_class},
      {{"avg_ncpus", "CPUs for each task.", 0, 65536}, &V::avg_ncpus},
      {{"ngpus", "Cards for each task.", 0, 1024}, &V::ngpus},
      {{"cmdline", "Replaces the version's own arguments."}, &V::cmdline},
  };
  return table;
}

const xml::Fields<AppConfig>& AppConfig::fields() {
  using C = AppConfig;
  static const xml::Fields<C> table{
      {{"project_max_concurrent", "The most of the project's tasks at a time. 0 is no limit."},
       &C::project_max_concurrent},
      {{"report_results_immediately", "Report each task once it is uploaded."},
       &C::report_results_immediately},
      {xml::with_elements<AppSettings::fields>(
           {.name = "app", .help = "Settings for one app.", .repeats = true}),
       read_app},
      {{.name = "app_version", .help = "Settings for one plan class of an app.", .repeats = true},
       &C::app_versions},
  };
  return table;
}

std::optional<AppConfig> read_app_config(std::string_view text, xml::Findings& findings) {
  auto root = xml::parse_root(text, "app_config", findings);
  if (!root) return std::nullopt;
  std::vector<xml::Element> kept;
  for (std::size_t at = 0; at < root->children.size(); ++at) {
    const xml::Element& child = root->children[at];
    if (const xml::Element* stray = child.name == "app" ? narrowing_beside(*root, at) : nullptr) {
      const Mark before{findings};
      findings.add(child, fmt::format("<{}> stands beside this <app>, and cannot narrow it", stray->name),
                   "move or remove it");
      note_dropped(child, before, findings);
    } else {
      kept.push_back(child);
    }
  }
  root->children = std::move(kept);
  AppConfig config;
  read_fields(*root, AppConfig::fields(), config, findings);
  return config;
}

}  // namespace stoker::config
