#include "client/batch/stamps.h"

#include <sys/stat.h>

#include <algorithm>
#include <set>

#include "base/digest.h"
#include "base/text.h"

namespace stoker::client {
namespace {

constexpr off_t kLargestHashed = 1 << 20;
constexpr off_t kMostHashedInFolder = 4 << 20;

std::string size_and_time(const struct stat& status) {
  return fmt::format("{} {}.{}", status.st_size, status.st_mtim.tv_sec, status.st_mtim.tv_nsec);
}

/// Follows links, as the task will.
class FolderWalk {
 public:
  FolderWalk(const Path& root, const StampScope& scope, bool with_content)
      : root_length_(root.native().size()),
        entries_left_(scope.most_entries),
        bytes_left_(with_content ? kMostHashedInFolder : -1) {
    struct stat status {};
    if (::stat(scope.out.c_str(), &status) == 0) visited_.emplace(status.st_dev, status.st_ino);
  }

  Result<Stamp> stamp(const Path& root) {
    STOKER_TRY(visit(root));
    if (too_large_) return Stamp{"folder", "folder"};
    return Stamp{"folder " + md5_hex(lines_.content), md5_hex(lines_.touch)};
  }

 private:
  /// What cannot be read is hidden from the task too, so only a shortage is an error.
  Result<> visit(const Path& path) {
    struct stat status {};
    if (::stat(path.c_str(), &status) != 0) return {};
    if (S_ISREG(status.st_mode)) return add_file(path, status);
    if (!S_ISDIR(status.st_mode) || !visited_.emplace(status.st_dev, status.st_ino).second) return {};
    auto entries = read_folder(path);
    if (!entries) return entries.error().shortage != Shortage::kNone ? fail(entries.error()) : Result<>{};
    too_large_ |= entries->size() > entries_left_;
    if (too_large_) return {};
    entries_left_ -= entries->size();
    std::ranges::sort(*entries, {}, &Path::native);
    for (const Path& entry : *entries) {
      const Path name = entry.filename();
      if (name != ".git" && name != "__pycache__" && name != ".stoker" && !too_large_)
        STOKER_TRY(visit(entry));
    }
    return {};
  }

  Result<> add_file(const Path& path, const struct stat& status) {
    const std::string touch = size_and_time(status);
    Result<std::string> content = touch;
    // A file of /proc claims to be empty, and reading it may never end.
    if (status.st_size <= std::min(kLargestHashed, bytes_left_)) {
      bytes_left_ -= status.st_size;
      content = status.st_size == 0 ? std::string{} : read_file(path).map(md5_hex);
    }
    if (!content && content.error().shortage != Shortage::kNone) return fail(content.error());
    const std::string_view name = std::string_view{path.native()}.substr(root_length_);
    lines_.content += fmt::format("{}{}{}\n", name, '\0', content.value_or(touch));
    lines_.touch += fmt::format("{}{}{}\n", name, '\0', touch);
    return {};
  }

  std::size_t root_length_;
  std::size_t entries_left_;
  off_t bytes_left_;
  bool too_large_ = false;
  std::set<std::pair<dev_t, ino_t>> visited_;
  Stamp lines_;
};

}  // namespace

Result<Stamp> stamp_of(const Path& path, const StampScope& scope) {
  struct stat status {};
  if (::stat(path.c_str(), &status) != 0 || ::access(path.c_str(), R_OK) != 0)
    return fail_errno("read", path.native());
  if (S_ISDIR(status.st_mode)) return FolderWalk{path, scope, true}.stamp(path);
  if (!S_ISREG(status.st_mode))
    return fail("{} is a pipe or a device; save its content to a file", path.native());
  const std::string touch = size_and_time(status);
  if (status.st_size > kLargestHashed) return Stamp{touch, touch};
  return read_file(path).map([&](const std::string& bytes) { return Stamp{md5_hex(bytes), touch}; });
}

std::string touch_of(const Path& path, const StampScope& scope) {
  struct stat status {};
  if (::stat(path.c_str(), &status) != 0) return "";
  if (!S_ISDIR(status.st_mode)) return size_and_time(status);
  return FolderWalk{path, scope, false}.stamp(path).value_or(Stamp{}).touch;
}

bool has_only_grown(const Path& file, const Stamp& before) {
  const auto size = parse_integer(split(before.touch, ' ').front());
  struct stat status {};
  if (!size || ::stat(file.c_str(), &status) != 0 || status.st_size <= *size) return false;
  if (status.st_size > kLargestHashed) return true;
  return md5_hex(read_file(file).value_or("").substr(0, static_cast<std::size_t>(*size))) == before.content;
}

}  // namespace stoker::client
