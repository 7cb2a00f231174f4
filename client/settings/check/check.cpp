#include "client/settings/check/check.h"

#include <unistd.h>

#include <algorithm>

#include "base/app_reach.h"
#include "base/xml/repair.h"
#include "client/batch/app.h"
#include "client/settings/check/kinds.h"
#include "client/settings/check/known.h"
#include "config/app_info.h"
#include "sched/class_file.h"

namespace stoker::client {
namespace {

using Place = FileKind::Place;

template <class Item>
void append(std::vector<Item>& list, const std::vector<Item>& more) {
  list.insert(list.end(), more.begin(), more.end());
}

bool is_folder(const Path& path) {
  std::error_code error;
  return std::filesystem::is_directory(path, error);
}

/// By its name, or else by its root, or else by how its name begins.
const FileKind* kind_of(const Path& file) {
  const auto kinds = file_kinds();
  const std::string name = lower_case(file.filename().native());
  const std::string text = xml::tidy_typed_file(read_settings_file(file).value_or(""));
  const auto root = xml::parse(text, "");
  auto found = std::ranges::find(kinds, name, &FileKind::name);
  if (found == kinds.end() && root) found = std::ranges::find(kinds, root->name, &FileKind::root);
  if (found != kinds.end()) return &*found;
  found = std::ranges::find_if(kinds, [&](const FileKind& kind) {
    return name.starts_with(Path{kind.name}.stem().native()) ||
           text.find(fmt::format("</{}>", kind.root)) != std::string::npos;
  });
  return found != kinds.end() ? &*found : nullptr;
}

Path folder_of(const Path& file) { return std::filesystem::absolute(file).lexically_normal().parent_path(); }

class Checker {
 public:
  explicit Checker(const std::function<std::vector<coproc::Device>()>& find_cards)
      : find_cards_(find_cards) {}

  void check_file(const Path& file, const FileKind& kind) {
    report_.files.push_back(file);
    xml::Findings findings{file};
    if (kind.name == "app_info.xml") {
      config::AppInfo info = config::load_app_info(file);
      findings.mistakes = std::move(info.mistakes);
      findings.unused = std::move(info.unused);
    } else if (kind.name == "app.xml") {
      findings.mistakes = check_app_file(file);
    } else if (kind.name == "plan_class_spec.xml") {
      check_classes(file, findings);
    } else {
      check_settings(file, kind, findings);
    }
    std::ranges::stable_sort(findings.mistakes, {}, [](const Diagnostic& one) { return one.where.line; });
    append(report_.mistakes, findings.mistakes);
    append(report_.unused, findings.unused);
  }

  void check_folder(const Path& folder) {
    const bool of_project = folder_of(folder / "x").parent_path().filename() == "projects";
    std::vector<Path> files = list_folder(folder);
    std::ranges::sort(files);
    for (const Path& file : files) check_entry(file.lexically_normal(), of_project);
    if (of_project) return;
    std::vector<Path> projects = list_folder(folder / "projects");
    std::ranges::sort(projects);
    for (const Path& project : projects) check_folder(project);
  }

  CheckReport finish() { return std::move(report_); }

 private:
  void check_entry(const Path& file, bool of_project) {
    const std::string name = file.filename();
    const Path folder = file.parent_path();
    for (const FileKind& kind : file_kinds()) {
      // A project's server may send files of any name.
      if (of_project && kind.place == Place::kAppFolder) continue;
      const std::string proper{kind.name};
      const bool near = lower_case(name) == proper || name == proper + ".txt" || name == proper + ".xml";
      if (name != proper && near && !path_exists(folder / proper)) {
        report_.mistakes.push_back(
            {{file}, "under this name the file is not read", "rename it to " + proper});
      }
      if (name != proper) continue;
      if (!of_project || app_can_replace(file) || !is_debris(file)) check_file(file, kind);
      if (of_project && kind.place == Place::kDataDir) {
        report_.mistakes.push_back(
            {{file}, "in a project's folder this file is not read", "move it to the data directory"});
      } else if (kind.place == Place::kProject && is_folder(folder / "projects")) {
        report_.mistakes.push_back({{file},
                                    "in the data directory this file is not read",
                                    "move it to its project's folder, under projects/"});
      }
    }
  }

  static void check_classes(const Path& file, xml::Findings& findings) {
    const auto text = read_file(file);
    if (text) return void(sched::read_plan_classes(*text, findings));
    findings.mistakes.push_back({{file}, text.error().message, "make it readable"});
  }

  void check_settings(const Path& file, const FileKind& kind, xml::Findings& findings) {
    const Settings settings = load_one_file(file, kind.name);
    findings.mistakes = settings.mistakes;
    // No one chose what a server put there.
    if (settings.files.contains(file) && kind.name != "global_prefs.xml")
      findings.unused = settings.files.at(file).findings.unused;
    if (!cards_ && has_rules_for_cards(settings)) cards_ = find_cards_();
    const Path data_dir =
        kind.place == Place::kProject ? folder_of(file).parent_path().parent_path() : folder_of(file);
    if (!projects_.contains(data_dir)) projects_[data_dir] = read_known_projects(data_dir);
    append(findings.mistakes,
           unmatched_rules(settings, cards_.value_or(std::vector<coproc::Device>{}), projects_[data_dir]));
  }

  const std::function<std::vector<coproc::Device>()>& find_cards_;
  std::optional<std::vector<coproc::Device>> cards_;
  std::map<Path, std::vector<KnownProject>> projects_;  ///< By data directory.
  CheckReport report_;
};

}  // namespace

Result<CheckReport> check_config(const Path& path,
                                 const std::function<std::vector<coproc::Device>()>& find_cards) {
  if (::access(path.c_str(), R_OK) != 0) return fail_errno("read", path.native());
  Checker checker{find_cards};
  if (is_folder(path)) {
    checker.check_folder(path);
  } else if (const FileKind* kind = kind_of(path)) {
    checker.check_file(path, *kind);
  } else {
    std::vector<std::string> names;
    for (const FileKind& one : file_kinds()) names.emplace_back(one.name);
    return fail("neither the name nor the root element of {} is that of {}", path.native(),
                join(names, ", "));
  }
  return checker.finish();
}

}  // namespace stoker::client
