#include "config/app_info.h"

#include <unistd.h>

#include <algorithm>
#include <tuple>

#include "base/app_reach.h"
#include "base/xml/fields.h"

namespace stoker::config {
namespace {

const xml::Fields<AppInfo::App>& own_app_fields() {
  using App = AppInfo::App;
  static const xml::Fields<App> fields{
      {{.name = "name", .help = "The project's short name for the app", .required = true}, &App::name},
      {{"user_friendly_name", "The name that GUIs show"}, &App::friendly_name},
      {{"non_cpu_intensive", "Its tasks take next to no CPU"}, &App::non_cpu_intensive},
      {{"fraction_done_exact", "Its progress reports can be relied on"}, &App::fraction_done_exact},
      xml::unused_field<App>("sporadic"),
  };
  return fields;
}

struct OwnFile {
  std::string name;
};

const xml::Fields<OwnFile>& own_file_fields() {
  static const xml::Fields<OwnFile> fields{
      {{.name = "name", .help = "Its name in the project's folder", .required = true}, &OwnFile::name},
      {{.name = "executable",
        .help = "Marks a program, which also needs chmod +x",
        .holds = xml::Holds::kSwitch},
       [](const xml::Element& element, const xml::FieldSpec& spec, OwnFile&, xml::Findings& findings) {
         bool ignored = false;
         read_value(element, spec, ignored, findings);
       }},
      xml::unused_field<OwnFile>("sticky"),
      xml::unused_field<OwnFile>("no_delete"),
      xml::unused_field<OwnFile>("status"),
  };
  return fields;
}

const xml::Fields<AppInfo::FileRef>& own_ref_fields() {
  using Ref = AppInfo::FileRef;
  static const xml::Fields<Ref> fields{
      {{.name = "file_name", .help = "A declared file", .required = true}, &Ref::file},
      {{"open_name", "Its name in the slot"}, &Ref::open_name},
      {{"main_program", "The file that is run"}, &Ref::main_program},
      {{"copy_file", "Copy it into the slot, in place of a link"}, &Ref::copy},
      {{"optional", "The app can do without it"}, &Ref::optional},
  };
  return fields;
}

const xml::Fields<AppInfo::Version>& own_coproc_fields() {
  using Version = AppInfo::Version;
  static const xml::Fields<Version> fields{
      {{.name = "type", .help = "NVIDIA, ATI or intel_gpu", .required = true}, &Version::gpu_type},
      {{.name = "count", .help = "Cards for one task", .min = 0.001, .max = 64, .required = true},
       &Version::gpus},
  };
  return fields;
}

void read_own_coproc(const xml::Element& element, const xml::FieldSpec& /*spec*/, AppInfo::Version& version,
                     xml::Findings& findings) {
  if (!xml::read_fields(element, own_coproc_fields(), version, findings)) return;
  if (version.gpu_type == "CUDA") version.gpu_type = "NVIDIA";
  if (version.gpu_type != "NVIDIA" && version.gpu_type != "ATI" && version.gpu_type != "intel_gpu") {
    findings.add(*element.find("type"), fmt::format("\"{}\" is not a type of GPU", version.gpu_type),
                 "write NVIDIA, ATI or intel_gpu");
  }
}

const xml::Fields<AppInfo::Version>& own_version_fields() {
  using Version = AppInfo::Version;
  static const xml::Fields<Version> fields{
      {{.name = "app_name", .help = "A declared app", .required = true}, &Version::app_name},
      {{"version_num", "712 is shown as 7.12"}, &Version::number},
      {{"platform", "By default, this host's"}, &Version::platform},
      {{"plan_class", "For a GPU version, a name with \"opencl\" in it chooses OpenCL"},
       &Version::plan_class},
      {{"api_version", "Of BOINC's library; below 7.5, or if absent, the app gets --device"},
       &Version::api_version},
      {{"avg_ncpus", "CPUs for one task"}, &Version::cpus},
      {{"flops", "The speed of one task"}, &Version::flops},
      {{"cmdline", "Follows the workunit's arguments"}, &Version::command_line},
      {xml::with_elements<own_coproc_fields>({"coproc", "The cards that it uses"}), read_own_coproc},
      {{"gpu_ram", "Bytes of a card's memory for one task", 0, 1e15}, &Version::gpu_ram},
      {{"file_prefix", "A folder of the slot for copies of all inputs and outputs"}, &Version::file_prefix},
      {{"is_wrapper", "It runs other programs"}, &Version::is_wrapper},
      {{"needs_network", "Shown to GUIs"}, &Version::needs_network},
      {xml::with_elements<own_ref_fields>(
           {.name = "file_ref", .help = "One of its files", .required = true, .repeats = true}),
       [](const xml::Element& element, const xml::FieldSpec&, Version& version, xml::Findings& findings) {
         xml::read_fields(element, own_ref_fields(), version.files.emplace_back(), findings);
       }},
      xml::unused_field<Version>("max_ncpus"),
      xml::unused_field<Version>("dont_throttle"),
  };
  return fields;
}

bool stays_inside(std::string_view name) {
  return !name.starts_with('/') && name.find("..") == std::string_view::npos;
}

void check_own_ref(const xml::Element& element, const AppInfo::FileRef& ref, const AppInfo& info,
                   xml::Findings& findings) {
  const Path file = Path{findings.file}.parent_path() / ref.file;
  if (!stays_inside(ref.file) || !stays_inside(ref.open_name)) {
    findings.add(element, "a file name leads outside its folder", "use no .. and no leading /");
  } else if (std::ranges::count(info.files, ref.file) == 0) {
    findings.add(element, fmt::format("the file {} is not declared", ref.file),
                 "add a <file_info> with that <name>");
  } else if (::access(file.c_str(), F_OK) != 0) {
    findings.add(element, fmt::format("there is no file {}", ref.file),
                 "put it beside app_info.xml, or mend the name");
  } else if (ref.main_program && ::access(file.c_str(), X_OK) != 0) {
    findings.add(element, fmt::format("{} is not executable", ref.file), "run chmod +x on it");
  }
}

void read_own_version(const xml::Element& element, AppInfo& info, xml::Findings& findings) {
  const std::size_t before = findings.mistakes.size();
  AppInfo::Version version;
  if (!xml::read_fields(element, own_version_fields(), version, findings)) return;
  const auto refs = element.find_all("file_ref");
  for (std::size_t index = 0; index < refs.size(); ++index)
    check_own_ref(*refs[index], version.files[index], info, findings);
  if (std::ranges::count(info.apps, version.app_name, &AppInfo::App::name) == 0) {
    findings.add(element, fmt::format("the app {} is not declared", version.app_name),
                 "add an <app> with that <name>");
  }
  if (std::ranges::count_if(version.files, &AppInfo::FileRef::main_program) != 1) {
    findings.add(element, "a version needs exactly one main program",
                 "put <main_program/> in one <file_ref>");
  }
  if (!stays_inside(version.file_prefix))
    findings.add(element, "<file_prefix> leads outside the slot", "use no .. and no leading /");
  const auto identity = [](const AppInfo::Version& of) {
    return std::tie(of.app_name, of.platform, of.number, of.plan_class);
  };
  if (std::ranges::count(info.versions, identity(version), identity) != 0) {
    findings.add(element, "an earlier version has the same app, number and plan class", "change one of them");
  }
  if (findings.mistakes.size() == before) info.versions.push_back(std::move(version));
}

const xml::Fields<AppInfo>& own_entry_fields() {
  const auto read_file_entry = [](const xml::Element& element, const xml::FieldSpec&, AppInfo& out,
                                  xml::Findings& found) {
    OwnFile file;
    xml::read_fields(element, own_file_fields(), file, found);
    if (!file.name.empty() && stays_inside(file.name)) out.files.push_back(file.name);
  };
  static const xml::Fields<AppInfo> fields{
      {xml::with_elements<own_app_fields>(
           {.name = "app", .help = "One of the project's apps", .repeats = true}),
       [](const xml::Element& element, const xml::FieldSpec&, AppInfo& out, xml::Findings& found) {
         AppInfo::App app;
         xml::read_fields(element, own_app_fields(), app, found);
         if (!app.name.empty() && std::ranges::count(out.apps, app.name, &AppInfo::App::name) == 0)
           out.apps.push_back(app);
       }},
      {xml::with_elements<own_file_fields>(
           {.name = "file_info", .help = "A file in the project's folder", .repeats = true}),
       read_file_entry},
      {xml::with_elements<own_file_fields>({.name = "file", .help = "The same", .repeats = true}),
       read_file_entry},
      // Read afterwards, when all apps and files are known.
      {xml::with_elements<own_version_fields>(
           {.name = "app_version", .help = "One build of an app", .required = true, .repeats = true}),
       [](auto&&...) {}},
  };
  return fields;
}

}  // namespace

std::vector<xml::FieldSpec> app_info_specs() { return xml::specs_of<own_entry_fields>(); }

bool has_app_info(const Path& folder) {
  return path_exists(folder / "app_info.xml") && !is_debris(folder / "app_info.xml");
}

AppInfo load_app_info(const Path& path) {
  AppInfo info;
  xml::Findings findings{path};
  if (const auto text = read_settings_file(path); !text) {
    findings.mistakes.push_back({{path}, text.error().message, mend_for_unread(path)});
  } else if (const auto root = xml::parse_root(*text, "app_info", findings)) {
    xml::read_fields(*root, own_entry_fields(), info, findings);
    for (const xml::Element* version : root->find_all("app_version"))
      read_own_version(*version, info, findings);
  }
  info.mistakes = std::move(findings.mistakes);
  info.unused = std::move(findings.unused);
  return info;
}

}  // namespace stoker::config
