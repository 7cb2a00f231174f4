// What a project's app can reach, and how the user's files are read from the folder that it can write.
//
// Refusing every link there was turned down: Debian's packages of apps link `app_info.xml` to /usr/share.
#pragma once

#include <span>

#include "base/files.h"

namespace stoker {

/// Every app may read these, apart from the closed_to_apps().
[[nodiscard]] std::span<const char* const> system_folders();

/// The data directory and the passwords, which not even the owner's settings open.
[[nodiscard]] std::vector<Path> client_secrets(const Path& data_dir);
/// Those, and the users' homes.
[[nodiscard]] std::vector<Path> closed_to_apps(const Path& data_dir);

/// Whether it is the `app_config.xml` or `app_info.xml` of a folder under `projects/`.
[[nodiscard]] bool app_can_replace(const Path& file);
/// Whether it leads to what no user would write: a FIFO, a socket, a device, a folder or a huge file.
[[nodiscard]] bool is_debris(const Path& file);

/// read_file(). But where an app can replace the file, it refuses debris, and a link to what that app could
/// not read.
[[nodiscard]] Result<std::string> read_settings_file(const Path& file);
/// What the user is to do if that fails.
[[nodiscard]] const char* mend_for_unread(const Path& file);

/// Also true of the folder itself.
[[nodiscard]] bool lies_within(const Path& path, const Path& folder);
/// Empty if there is no such file.
[[nodiscard]] Path real_path(const Path& path);
/// Of those that exist, and never the root.
[[nodiscard]] std::vector<Path> real_paths(std::initializer_list<Path> paths);

}  // namespace stoker
