#include "client/project/project_folders.h"

#include "base/beneath.h"
#include "base/digest.h"
#include "client/runner/slot.h"
#include "config/app_info.h"

namespace stoker::client::remote {
namespace {

/// Marks the folder of a detached project. An escaped URL never holds a `%`.
constexpr std::string_view kDetachedMark = "%detached";

void remove_in_background(Loop& loop, const Path& folder) {
  loop.in_background([folder] { return remove_stubborn_tree(folder); },
                     [](const Result<>& /*tried again at the next start*/) {});
}

}  // namespace

Result<> discard_project_folder(Loop& loop, const Path& folder, const Log& log) {
  std::vector<std::string> users_own;
  if (config::has_app_info(folder)) {
    users_own = config::load_app_info(folder / "app_info.xml").files;
    // If the file cannot be read, there is no telling which programs are the user's.
    if (users_own.empty()) {
      log.info("Detached; {} stays, for its app_info.xml", folder.native());
      return {};
    }
    users_own.emplace_back("app_info.xml");
  }
  // Out of the way first, since the project may be attached again before a large folder is gone.
  const Path doomed = folder.parent_path() / (random_hex() + std::string{kDetachedMark});
  STOKER_TRY(move_path(folder, doomed));
  if (!users_own.empty()) STOKER_TRY(make_folders(folder));
  for (const std::string& name : users_own) {
    if (path_exists(doomed / name)) STOKER_TRY(move_beneath(doomed, name, folder, name));
  }
  remove_in_background(loop, doomed);
  log.info("Detached{}", users_own.empty() ? "" : "; app_info.xml and the files that it lists stay");
  return {};
}

void remove_discarded_folders(Loop& loop, const Path& data_dir) {
  for (const Path& folder : list_folder(data_dir / "projects")) {
    if (folder.native().ends_with(kDetachedMark)) remove_in_background(loop, folder);
  }
}

}  // namespace stoker::client::remote
