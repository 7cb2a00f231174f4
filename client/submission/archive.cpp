#include "client/submission/archive.h"

#include <archive.h>
#include <archive_entry.h>
#include <fcntl.h>

#include <algorithm>
#include <memory>

#include "base/beneath.h"

namespace stoker::client::submission {
namespace {

bool stays_below(const Path& path) {
  return !path.empty() && path.is_relative() && std::ranges::count(path, Path{".."}) == 0;
}

class Unpacker {
 public:
  explicit Unpacker(Path folder) : folder_(std::move(folder)) {}

  Result<std::vector<std::string>> unpack(const UniqueFd& file) && {
    archive_read_support_format_tar(reader_.get());
    if (archive_read_open_fd(reader_.get(), file.get(), kChunk) != ARCHIVE_OK) return unreadable();
    archive_entry* entry = nullptr;
    for (int status = 0; (status = archive_read_next_header(reader_.get(), &entry)) != ARCHIVE_EOF;) {
      // It warns of a name that the locale cannot hold, and keeps its bytes.
      if (status != ARCHIVE_OK && status != ARCHIVE_WARN) return unreadable();
      STOKER_TRY(place(entry));
    }
    // Last, so that nothing is written through one. They all lead downwards, and so stay inside.
    for (const auto& [name, target] : links_) {
      std::error_code error;
      std::filesystem::create_symlink(target, folder_ / name, error);
      if (error) return fail_code(error, "make", name.native());
    }
    return std::move(left_out_);
  }

 private:
  static constexpr std::size_t kChunk = 1 << 16;

  Failure unreadable() const {
    const char* words = archive_error_string(reader_.get());
    return fail("it is cut short, or no tar archive ({})", words != nullptr ? words : "damaged");
  }

  Result<> write_out(const Path& name, bool executable) {
    const auto file =
        open_beneath(folder_, name.lexically_normal(), O_WRONLY | O_CREAT | O_EXCL, executable ? 0777 : 0666);
    STOKER_TRY(file);
    std::string chunk(kChunk, '\0');
    while (const auto count = archive_read_data(reader_.get(), chunk.data(), chunk.size())) {
      if (count < 0) return unreadable();
      STOKER_TRY(write_all(*file, {chunk.data(), static_cast<std::size_t>(count)}, name.native()));
    }
    return {};
  }

  Result<> place(archive_entry* entry) {
    const auto path_of = [](const char* text) { return Path{text != nullptr ? text : ""}; };
    const Path name = path_of(archive_entry_pathname(entry));
    const Path twin = path_of(archive_entry_hardlink(entry));
    const Path target = path_of(archive_entry_symlink(entry));
    const auto kind = archive_entry_filetype(entry);
    if (!stays_below(name) || (!twin.empty() && !stays_below(twin)))
      return fail("\"{}\" would lie outside the task's folder", name.native());
    if (!twin.empty()) {
      // Some file systems have no hard links, and a symbolic one may have had two names.
      if (::link((folder_ / twin).c_str(), (folder_ / name).c_str()) == 0) return {};
    } else if (kind == AE_IFREG && archive_entry_sparse_count(entry) == 0) {  // Holes could fill the disk.
      return write_out(name, (archive_entry_perm(entry) & 0100) != 0);
    } else if (kind == AE_IFDIR) {
      return make_folders((folder_ / name).lexically_normal());
    } else if (kind == AE_IFLNK && stays_below(target)) {
      links_.emplace_back(name, target);
      return {};
    }
    left_out_.push_back(name);
    return {};
  }

  Path folder_;
  std::unique_ptr<archive, int (*)(archive*)> reader_{archive_read_new(), archive_read_free};
  std::vector<std::pair<Path, Path>> links_;
  std::vector<std::string> left_out_;
};

}  // namespace

Result<std::vector<std::string>> unpack_archive(const Path& archive, const Path& folder) {
  const auto file = open_file(archive, O_RDONLY);
  STOKER_TRY(file);
  STOKER_TRY(make_folders(folder));
  return Unpacker{folder}.unpack(*file);
}

}  // namespace stoker::client::submission
