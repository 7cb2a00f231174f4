// Whole-file operations that report failure as a value. Those that sync belong on a worker thread.
#pragma once

#include <sys/types.h>

#include <filesystem>
#include <string>
#include <string_view>

#include "base/result.h"
#include "base/unique_fd.h"

namespace stoker {

using Path = std::filesystem::path;

/// open(2), always with O_CLOEXEC.
[[nodiscard]] Result<UniqueFd> open_file(const Path& path, int flags, mode_t mode = 0666);

[[nodiscard]] Result<std::string> read_file(const Path& path);

/// At most the last `limit` bytes.
[[nodiscard]] Result<std::string> read_tail(const Path& path, std::size_t limit);

[[nodiscard]] Result<> write_file(const Path& path, std::string_view content, mode_t mode = 0666);

/// Readers see the old content or the new, also after a power cut.
[[nodiscard]] Result<> replace_file(const Path& path, std::string_view content, mode_t mode = 0666);

/// Flushes a file, or a folder's list of names, to the disk.
[[nodiscard]] Result<> sync_path(const Path& path);

[[nodiscard]] Result<> make_folders(const Path& path);
[[nodiscard]] Result<> remove_tree(const Path& path);

/// Renames a file or folder, or copies and removes it if `to` is on another file system.
[[nodiscard]] Result<> move_path(const Path& from, const Path& to);

/// Whether anything has this name, a dangling link included.
[[nodiscard]] bool path_exists(const Path& path);

}  // namespace stoker
