#include "client/runner/app_info_origin.h"

#include <sys/stat.h>

#include <algorithm>

#include "base/beneath.h"

namespace stoker::client {
namespace {

/// It has a file for each slot in which a server's app runs, with the name of the project's folder.
constexpr std::string_view kRunningApps = "stoker_bounds/running";
/// It has a file for each project, made at the end of the latest run that saw its `app_info.xml` change.
constexpr std::string_view kSuspectProjects = "stoker_bounds/suspect";

using ChangeTime = std::optional<std::pair<std::int64_t, std::int64_t>>;

ChangeTime change_time(const Path& file) {
  struct stat status {};
  if (::lstat(file.c_str(), &status) != 0) return std::nullopt;
  return ChangeTime{{status.st_ctim.tv_sec, status.st_ctim.tv_nsec}};
}

/// The project's folder, if its file has changed since the run began.
std::optional<std::string> changed_during(const Path& run, const Path& data_dir) {
  const auto project = read_file(run);
  if (!project || change_time(data_dir / "projects" / *project / "app_info.xml") < change_time(run))
    return std::nullopt;
  return *project;
}

}  // namespace

Result<> note_servers_app(const Launch& launch, const Path& data_dir) {
  const auto& own = launch.job.confinement;
  if (!own || own->project_url.empty() || !own->builds.empty()) return {};
  note_end_of_app(launch.slot_number, data_dir);
  return write_beneath(data_dir, Path{kRunningApps} / std::to_string(launch.slot_number),
                       own->project_dir.filename().native());
}

void note_end_of_app(int slot, const Path& data_dir) {
  const Path run = data_dir / kRunningApps / std::to_string(slot);
  const auto project = changed_during(run, data_dir);
  if (!project || write_beneath(data_dir, Path{kSuspectProjects} / *project, "")) ::unlink(run.c_str());
}

bool app_may_have_written_app_info(const Path& project_dir, const Path& data_dir) {
  const std::string project = project_dir.filename();
  const ChangeTime suspect_until = change_time(data_dir / kSuspectProjects / project);
  return (suspect_until && change_time(project_dir / "app_info.xml") <= suspect_until) ||
         std::ranges::any_of(list_folder(data_dir / kRunningApps),
                             [&](const Path& run) { return changed_during(run, data_dir) == project; });
}

}  // namespace stoker::client
