#include "api/core/outputs.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>

#include "api/core/init_data.h"
#include "api/support/error.h"

namespace stoker::api {
namespace {

namespace fs = std::filesystem;

constexpr std::uint64_t kFingerprintedBytes = 64 << 10;
constexpr std::size_t kMostSingleSyncs = 16;

/// In a record, this is followed by the path and the unwritten bytes.
struct EntryHead {
  std::uint64_t size, fingerprint, path_size, unwritten_size;
};

/// Of both ends of the first `size` bytes. Nothing if the file is shorter.
std::optional<std::uint64_t> fingerprint(std::FILE* file, std::uint64_t size) {
  const std::uint64_t part = std::min(size, kFingerprintedBytes);
  std::string ends(2 * part, '\0');
  const auto read_part = [&](std::uint64_t from, char* to) {
    return pread(fileno(file), to, part, static_cast<off_t>(from)) == static_cast<ssize_t>(part);
  };
  if (!read_part(0, ends.data()) || !read_part(size - part, ends.data() + part)) return std::nullopt;
  return checksum(ends);
}

/// stderr.txt is a log of every attempt, and the rest belong to the client or the library.
bool is_apps_own(const Path& relative) {
  const std::string name = relative.begin()->native();
  return name != "stderr.txt" && name != "init_data.xml" && !name.starts_with("boinc_") &&
         !name.starts_with("stoker_") && !name.starts_with("trickle");
}

std::set<Path> apps_files_below(const Path& folder) {
  std::set<Path> files;
  std::error_code gone;
  fs::recursive_directory_iterator walk{folder, fs::directory_options::skip_permission_denied, gone};
  for (; walk != fs::recursive_directory_iterator{}; walk.increment(gone)) {
    if (!is_apps_own(walk->path().lexically_relative(folder))) {
      walk.disable_recursion_pending();
    } else if (!walk->is_symlink(gone) && walk->is_regular_file(gone)) {
      files.insert(walk->path());
    }
  }
  return files;
}

/// By descriptor, without the standard three.
std::map<int, Path> files_open_for_writing() {
  std::map<int, Path> open;
  std::error_code closed;
  for (const auto& entry : fs::directory_iterator{"/proc/self/fd", closed}) {
    const int fd = to_number<int>(entry.path().filename().native()).value_or(-1);
    const int flags = fcntl(fd, F_GETFL);
    if (fd <= STDERR_FILENO || flags < 0 || (flags & O_ACCMODE) == O_RDONLY) continue;
    if (Path file = read_symlink(entry, closed); file.is_absolute()) open[fd] = std::move(file);
  }
  return open;
}

/// A few files one by one, and many with their whole file system.
class Syncer {
 public:
  void sync(int fd, const Path& path) {
    struct stat status {};
    if (fstat(fd, &status) != 0) throw_errno("sync", path);
    const std::size_t earlier = synced_[status.st_dev]++;
    if (earlier > kMostSingleSyncs) return;
    if ((earlier < kMostSingleSyncs ? fsync(fd) : syncfs(fd)) != 0) throw_errno("sync", path);
  }

 private:
  std::map<dev_t, std::size_t> synced_;
};

bool writes_at_end(int fd, std::uint64_t size) {
  return (fcntl(fd, F_GETFL) & O_APPEND) != 0 || lseek(fd, 0, SEEK_CUR) == static_cast<off_t>(size);
}

/// Outside a slot, another program may have added these bytes.
void set_aside(std::FILE* file, std::uint64_t from, const Path& path, const Path& folder) {
  const Path copy = folder / ("stoker_cut_" + path.filename().native());
  const detail::File to{std::fopen(copy.c_str(), "abe")};
  if (!to || fseeko(file, static_cast<off_t>(from), SEEK_SET) != 0) throw_errno("write", copy);
  for (int byte = 0; (byte = getc_unlocked(file)) != EOF;) putc_unlocked(byte, to.get());
  if (std::fflush(to.get()) != 0 || std::ferror(to.get()) != 0) throw_errno("write", copy);
  warn("what was added to " + path.native() + " after the checkpoint has been moved to " + copy.native());
}

/// What is cut off is kept in `keep_in`, unless that is null.
void cut_back(const Path& path, const EntryHead& head, std::string_view unwritten, const Path* keep_in) {
  std::error_code absent;
  const std::uint64_t size = file_size(path, absent);
  if (absent || (size == head.size && unwritten.empty())) return;
  const detail::File file{std::fopen(path.c_str(), "r+e")};
  if (!file || fingerprint(file.get(), head.size) != head.fingerprint) return;
  if (keep_in != nullptr && size > head.size + unwritten.size())
    set_aside(file.get(), head.size, path, *keep_in);
  const int fd = fileno(file.get());
  const auto end = static_cast<off_t>(head.size);
  if (ftruncate(fd, end) != 0 ||
      pwrite(fd, unwritten.data(), unwritten.size(), end) != static_cast<ssize_t>(unwritten.size())) {
    throw_errno("restore", path);
  }
}

}  // namespace

void Outputs::note_resolved(const Path& file) {
  const std::lock_guard lock{resolved_mutex_};
  resolved_.insert(file);
}

std::set<Path> Outputs::files(const std::map<int, Path>& open) {
  std::set<Path> files;
  std::error_code gone;
  for (const auto& [file, known] : marks_) files.insert(file);
  std::set<Path> resolved;
  {
    const std::lock_guard lock{resolved_mutex_};
    for (const Path& file : resolved_) resolved.insert(canonical(file, gone));
  }
  for (const auto& [fd, file] : open) {
    const Path relative = file.lexically_relative(folder_);
    if (*relative.begin() == ".." ? resolved.contains(file) : is_apps_own(relative)) files.insert(file);
  }
  if (own_) files.merge(apps_files_below(folder_));
  if (!results_.empty()) files.merge(apps_files_below(results_));
  return files;
}

void Outputs::mark(const std::set<Path>& files) {
  std::map<Path, Mark> marks;
  Syncer syncer;
  for (const Path& path : files) {
    std::error_code gone;
    Mark now{.changed = last_write_time(path, gone)};
    now.size = file_size(path, gone);
    if (gone) continue;
    const auto before = marks_.find(path);
    if (before != marks_.end() && before->second.size == now.size && before->second.changed == now.changed) {
      marks.insert(*before);
      continue;
    }
    const detail::File file{std::fopen(path.c_str(), "re")};
    const auto print = file ? fingerprint(file.get(), now.size) : std::nullopt;
    if (!print) continue;
    now.fingerprint = *print;
    marks[path] = now;
    if (now.size > 0) syncer.sync(fileno(file.get()), path);
  }
  marks_ = std::move(marks);
}

std::string Outputs::record(const std::vector<Unwritten>& unwritten) {
  const std::map<int, Path> open = files_open_for_writing();
  mark(files(open));
  std::string record;
  for (const auto& [path, known] : marks_) {
    std::string bytes;
    for (const Unwritten& rest : unwritten) {
      const auto file = open.find(rest.fd);
      if (file != open.end() && file->second == path && writes_at_end(rest.fd, known.size))
        bytes += rest.bytes;
    }
    // The data directory may be moved.
    const std::string name = path.lexically_relative(folder_);
    const EntryHead head{known.size, known.fingerprint, name.size(), bytes.size()};
    record.append(reinterpret_cast<const char*>(&head), sizeof head).append(name).append(bytes);
  }
  return record;
}

void Outputs::restore(std::string_view record, const std::vector<Path>& finished) {
  const auto take = [&](std::size_t size) {
    const std::string_view part = record.substr(0, size);
    record.remove_prefix(part.size());
    return part;
  };
  while (!record.empty()) {
    EntryHead head{};
    take(sizeof head).copy(reinterpret_cast<char*>(&head), sizeof head);
    const Path path = (folder_ / take(head.path_size)).lexically_normal();
    const std::string_view unwritten = take(head.unwritten_size);
    std::error_code absent;
    if (std::ranges::none_of(finished, [&](const Path& file) { return equivalent(file, path, absent); })) {
      cut_back(path, head, unwritten, own_ ? nullptr : &folder_);
    }
    marks_[path] = {};
  }
}

}  // namespace stoker::api
