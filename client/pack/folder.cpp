#include "client/pack/folder.h"

#include <algorithm>

#include "base/text.h"
#include "client/pack/templates.h"

namespace stoker::client::pack {
namespace {

constexpr std::string_view kInstaller =
#include "files/add_to_project.py.inc"
    ;
constexpr int kFirstVersion = 100;

/// Files are named after their content, so the listings tell all.
bool holds_same_versions(const Path& folder, const Pack& pack) {
  std::size_t listings = 0;
  for (const auto& [name, file] : pack.versions) {
    if (name.filename() != "version.xml") continue;
    if (read_file(folder / name).value_or("") != file.text) return false;
    ++listings;
  }
  return list_folder(folder).size() == listings;
}

int next_version(const Path& out, const Pack& pack) {
  for (const Path& folder : list_folder(out / "apps" / pack.app)) {
    if (const auto number = read_version_number(folder.filename().native()))
      return holds_same_versions(folder, pack) ? *number : *number + 1;
  }
  return kFirstVersion;
}

std::string project_entries(const Pack& pack, int version) {
  xml::Writer out{"boinc"};
  for (const std::string& platform : pack.platforms)
    out.open("platform").add("name", platform).add("user_friendly_name", "Linux, " + platform).close();
  // An older version of another class would otherwise still get tasks.
  out.open("app").add("name", pack.app).add("user_friendly_name", pack.app).add("min_version", version);
  return out.finish();
}

std::string config_entries(const Pack& pack) {
  return xml::Writer{"boinc"}
      .open("config")
      .add("resend_lost_results", 1)  // Or the tasks in a reply that is cut off wait for their deadline.
      .close()
      .open("daemons")
      .open("daemon")
      .add("cmd", "sample_trivial_validator -d 2 --sleep_interval 1 --app " + pack.app)
      .add("output", fmt::format("validator_{}.log", pack.app))
      .add("pid_file", fmt::format("validator_{}.pid", pack.app))
      .add("lock_file", fmt::format("validator_{}.lock", pack.app))
      .finish();
}

/// Without one, the first host to ask would take half a day's work, which may be the whole batch.
std::string limit_entry(const Pack& pack, int queue) {
  xml::Writer out{"config"};
  out.open("max_jobs_in_progress").open("app").add("app_name", pack.app);
  for (const char* limit : {"cpu_limit", "gpu_limit"})
    out.open(limit).add("jobs", queue).flag("per_proc").close();
  return out.finish();
}

PackFiles all_files(const Pack& pack, const Order& order, int version) {
  Manifest manifest = pack.manifest;
  manifest.version = version;
  PackFiles files{
      {kInstallerName, {.text = std::string{kInstaller}, .executable = true}},
      {"project.xml", {.text = project_entries(pack, version)}},
      {"plan_class_spec.xml", {.text = xml::Writer{"plan_classes"}.raw(pack.classes).finish()}},
      {"config.xml", {.text = config_entries(pack)}},
      {"config_aux.xml", {.text = limit_entry(pack, order.queue)}},
      {"templates/" + pack.app + "_in", {.text = input_template(manifest, order.disk, order.deadline)}},
      {"templates/" + pack.app + "_out", {.text = output_template(pack.manifest, pack.outputs, order.disk)}}};
  for (const auto& [name, file] : pack.versions)
    files[Path{"apps"} / pack.app / version_text(version) / name] = file;
  return files;
}

Result<> write_pack_file(const Path& path, const PackFile& file) {
  STOKER_TRY(make_folders(path.parent_path()));
  const auto content = file.source.empty() ? file.text : read_file(file.source);
  STOKER_TRY(content);
  return write_file(path, *content, file.executable ? 0777 : 0666);
}

}  // namespace

Result<int> read_version_number(std::string_view typed) {
  const auto parts = split(typed, '.');
  const auto is_number = [](std::string_view part) {
    return !part.empty() && part.size() <= 4 &&
           part.find_first_not_of("0123456789") == std::string_view::npos;
  };
  if (parts.size() != 2 || parts[1].size() != 2 || !std::ranges::all_of(parts, is_number) || typed == "0.00")
    return fail("--app-version cannot be \"{}\"; write it as BOINC does, such as 1.05", typed);
  return static_cast<int>(100 * parse_integer(parts[0]).value_or(0) + parse_integer(parts[1]).value_or(0));
}

std::string version_text(int number) { return fmt::format("{}.{:02}", number / 100, number % 100); }

Result<int> write_pack(const Pack& pack, const Order& order, std::optional<int> wanted) {
  const Path& out = order.request.out;
  if (!list_folder(out).empty() && (!path_exists(out / kInstallerName) || path_exists(out / "bin")))
    return fail("{} holds other things than a pack; choose a new or an empty folder for --out", out.native());
  const int version = wanted.value_or(next_version(out, pack));
  const PackFiles files = all_files(pack, order, version);
  for (const auto& [name, file] : files) {
    if (file.source.native().starts_with((out / "apps" / "").native()))
      return fail("{} would be written over; choose another --out", file.source.native());
  }
  STOKER_TRY(remove_tree(out / "apps"));
  STOKER_TRY(remove_tree(out / "templates"));
  for (const auto& [name, file] : files) STOKER_TRY(write_pack_file(out / name, file));
  return version;
}

}  // namespace stoker::client::pack
