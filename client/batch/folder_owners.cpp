#include "client/batch/folder_owners.h"

#include <random>

#include "client/store/store.h"

namespace stoker::client {

Result<std::string> owner_name(Store& store, const Path& data_dir) {
  if (data_dir.filename() == kRunFolderName) return std::string{kForegroundOwner};
  constexpr std::string_view kKey = "local_owner_name";
  auto kept = store.value(kKey);
  if (!kept || !kept->empty()) return kept;
  std::random_device dice;
  std::string name = fmt::format("daemon {:08x}{:08x}", dice(), dice());
  STOKER_TRY(store.set_value(kKey, name));
  return name;
}

Path owners_folder(const Path& out) { return out / kRunFolderName / "owners"; }

bool is_anothers(const Path& out, const std::string& folder, std::string_view owner) {
  const std::string marked = read_file(owners_folder(out) / folder).value_or("");
  return !marked.empty() && marked != owner;
}

bool mark_has_gone(const Path& out, const std::string& folder) {
  const auto is_anothers_folder = [](const Path& path) {
    return ::access(path.c_str(), W_OK) != 0 && errno == EACCES;
  };
  return !path_exists(owners_folder(out) / folder) && !is_anothers_folder(out / kRunFolderName) &&
         !is_anothers_folder(owners_folder(out));
}

Result<> mark_as_own(const Path& out, const std::string& folder, std::string_view owner) {
  const Path mark = owners_folder(out) / folder;
  if (write_file(mark, owner)) return {};
  STOKER_TRY(make_folders(mark.parent_path()));
  return write_file(mark, owner);
}

}  // namespace stoker::client
