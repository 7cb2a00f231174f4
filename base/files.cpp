#include "base/files.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>

#include "base/prefix.h"

namespace stoker {
namespace {

Result<std::string> read_rest(const UniqueFd& file, const Path& path) {
  std::string content;
  std::array<char, 16384> block;
  while (const ssize_t count = TEMP_FAILURE_RETRY(::read(file.get(), block.data(), block.size()))) {
    if (count < 0) return fail_errno("read", path.native());
    content.append(block.data(), static_cast<std::size_t>(count));
  }
  return content;
}

Result<> checked(std::error_code error, std::string_view action, const Path& path) {
  if (error) return fail_code(error, action, path.native());
  return {};
}

}  // namespace

Result<UniqueFd> open_file(const Path& path, int flags, mode_t mode) {
  UniqueFd file{::open(path.c_str(), flags | O_CLOEXEC, mode)};
  if (!file) return fail_errno((flags & O_CREAT) != 0 ? "write" : "read", path.native());
  return file;
}

Result<UniqueFd> open_regular(const Path& path, int flags) {
  auto file = open_file(path, flags | O_NOFOLLOW | O_NONBLOCK);
  struct stat status {};
  if (!file || (::fstat(file->get(), &status) == 0 && S_ISREG(status.st_mode))) return file;
  return fail("{} is not a regular file", path.native());
}

Result<UniqueFd> create_file(const Path& path, mode_t mode) {
  ::unlink(path.c_str());
  return open_file(path, O_RDWR | O_CREAT | O_EXCL, mode);
}

Result<std::string> read_file(const Path& path) {
  return open_file(path, O_RDONLY).and_then([&](const UniqueFd& file) { return read_rest(file, path); });
}

Result<std::string> read_tail(const Path& path, std::size_t limit) {
  return open_regular(path, O_RDONLY).and_then([&](const UniqueFd& file) {
    // Reading on to the end could take for ever, behind an app that writes.
    const auto size = static_cast<std::size_t>(std::max<off_t>(::lseek(file.get(), 0, SEEK_END), 0));
    std::string tail(std::min(size, limit), '\0');
    const auto from = static_cast<off_t>(size - tail.size());
    const ssize_t count = TEMP_FAILURE_RETRY(::pread(file.get(), tail.data(), tail.size(), from));
    if (count < 0) return Result<std::string>{fail_errno("read", path.native())};
    return Result<std::string>{tail.substr(0, static_cast<std::size_t>(count))};
  });
}

Result<> write_all(const UniqueFd& file, std::string_view content, const Path& path) {
  while (!content.empty()) {
    const ssize_t count = TEMP_FAILURE_RETRY(::write(file.get(), content.data(), content.size()));
    if (count < 0) return fail_errno("write", path.native());
    content.remove_prefix(static_cast<std::size_t>(count));
  }
  return {};
}

Result<> write_file(const Path& path, std::string_view content, mode_t mode) {
  return open_file(path, O_WRONLY | O_CREAT | O_TRUNC, mode).and_then([&](const UniqueFd& file) {
    return write_all(file, content, path);
  });
}

Result<> replace_file(const Path& path, std::string_view content, mode_t mode) {
  const Path draft = path.native() + ".new";
  // An app may have left a link or a FIFO under that name.
  STOKER_TRY(create_file(draft, mode).and_then([&](const UniqueFd& file) {
    return write_all(file, content, draft);
  }));
  STOKER_TRY(sync_path(draft));
  STOKER_TRY(move_path(draft, path));
  return sync_path(path.has_parent_path() ? path.parent_path() : ".");
}

Result<> sync_path(const Path& path) {
  const auto file = open_file(path, O_RDONLY | O_NONBLOCK);
  STOKER_TRY(file);
  if (::fsync(file->get()) != 0) return fail_errno("sync", path.native());
  return {};
}

Result<> make_folders(const Path& path) {
  std::error_code error;
  std::filesystem::create_directories(path, error);
  return checked(error, "make the folder", path);
}

Result<> remove_tree(const Path& path) {
  std::error_code error;
  std::filesystem::remove_all(path, error);
  return checked(error, "remove", path);
}

Result<> move_path(const Path& from, const Path& to) {
  std::error_code error;
  std::filesystem::rename(from, to, error);
  if (error != std::errc::cross_device_link) return checked(error, "write", to);
  using Copy = std::filesystem::copy_options;
  std::filesystem::copy(from, to, Copy::recursive | Copy::copy_symlinks | Copy::overwrite_existing, error);
  STOKER_TRY(checked(error, "write", to));
  return remove_tree(from);
}

Result<std::vector<Path>> read_folder(const Path& path) {
  std::vector<Path> entries;
  std::error_code error;
  for (std::filesystem::directory_iterator entry{path, error}, end; entry != end; entry.increment(error)) {
    entries.push_back(entry->path());
  }
  STOKER_TRY(checked(error, "read the folder", path));
  return entries;
}

std::vector<Path> list_folder(const Path& path) { return read_folder(path).value_or(std::vector<Path>{}); }

Path private_program(std::string_view name) { return install_prefix() / "libexec/stoker" / name; }

bool path_exists(const Path& path) {
  struct stat status {};
  return ::lstat(path.c_str(), &status) == 0;
}

}  // namespace stoker
