#include "client/runner/disk_use.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/statvfs.h>

#include <algorithm>
#include <climits>
#include <ctime>
#include <set>

#include "base/beneath.h"
#include "base/text.h"
#include "client/runner/grants.h"
#include "client/runner/remains.h"
#include "client/runner/slot.h"

namespace stoker::client {
namespace {

constexpr Bytes kMostTemporaryAllowance = gib(4);
constexpr Bytes kRoomOfAnInode{16 << 10};  // As ext4 hands them out.
constexpr Bytes kStderrOfARunaway{64 << 10};
constexpr std::size_t kMostStrays = 100'000;
constexpr std::string_view kFreedName = "freed";
constexpr Bytes kBoundless{std::int64_t{1} << 60};

Path terms_folder(const Path& data_dir) { return data_dir / "stoker_bounds"; }

/// None if the slot has gone to another task since.
std::optional<DiskTerms> noted_terms(const Path& slot, const Path& data_dir) {
  const std::string text = read_file(terms_folder(data_dir) / slot.filename()).value_or("");
  const std::vector<std::string_view> fields = split(text, '\0');
  if (fields.size() < 7) return std::nullopt;
  const auto number = [&](std::size_t at) { return parse_integer(fields[at]).value_or(0); };
  DiskTerms terms{static_cast<TaskId>(number(0)),
                  static_cast<KeeperToken>(number(1)),
                  {number(2)},
                  {number(3)},
                  number(4),
                  slot};
  // The data directory may have been moved or copied.
  if (!fields[5].empty()) terms.project = data_dir / fields[5];
  if (!fields[6].empty()) terms.cache = data_dir / fields[6];
  for (std::size_t at = 7; at < fields.size(); ++at) terms.outputs.push_back(data_dir / fields[at]);
  return path_exists(slot_marker(slot, terms.task)) ? std::optional{terms} : std::nullopt;
}

/// A few sparse files could overflow the sum.
void add_capped(Bytes& sum, std::int64_t size) {
  sum = std::min(sum + std::min(Bytes{size}, kBoundless), kBoundless);
}

using FileIds = std::set<std::pair<dev_t, ino_t>>;

/// Where a file system keeps no time of birth, that of the last write has to do.
bool was_made_since(const Path& path, std::int64_t time) {
  struct statx file {};
  if (::statx(AT_FDCWD, path.c_str(), 0, STATX_BTIME | STATX_MTIME, &file) != 0) return false;
  return ((file.stx_mask & STATX_BTIME) != 0 ? file.stx_btime : file.stx_mtime).tv_sec >= time;
}

/// The kernel adds what a child has written to the parent that waits for it.
std::optional<Bytes> written_by(std::span<const int> processes) {
  constexpr std::string_view kLead = "wchar: ";
  std::optional<Bytes> sum;
  for (const int pid : processes) {
    const std::string text = read_file(fmt::format("/proc/{}/io", pid)).value_or("");
    for (const std::string_view line : split(text, '\n')) {
      if (!line.starts_with(kLead)) continue;
      sum = sum.value_or(Bytes{}) + Bytes{parse_integer(line.substr(kLead.size())).value_or(0)};
    }
  }
  return sum;
}

/// Landlock keeps no app out of the host's /tmp, and only an open file there tells whose it is. Returns all
/// the files that the processes have made and still write to.
FileIds add_open_files(const DiskTerms& terms, std::span<const int> processes, DiskUse& use) {
  const std::vector<Path> shared = real_paths({"/tmp", "/var/tmp"});
  const Path data_dir = real_path(terms.slot.parent_path().parent_path());
  std::set<dev_t> disks;
  for (const Path& folder : {terms.slot, terms.project, Path{"/tmp"}, Path{"/var/tmp"}}) {
    if (struct stat status{}; ::stat(folder.c_str(), &status) == 0) disks.insert(status.st_dev);
  }
  FileIds seen, made;
  for (const int pid : processes) {
    for (const Path& link : list_folder(fmt::format("/proc/{}/fd", pid))) {
      struct stat file {
      }, named{};
      const bool writes = ::lstat(link.c_str(), &named) == 0 && (named.st_mode & S_IWUSR) != 0;
      if (!writes || ::stat(link.c_str(), &file) != 0 || !S_ISREG(file.st_mode) ||
          !disks.contains(file.st_dev) || !seen.emplace(file.st_dev, file.st_ino).second)
        continue;
      if (file.st_nlink == 0) add_capped(use.temporary, file.st_blocks * 512);
      std::error_code error;
      const Path path = std::filesystem::read_symlink(link, error);
      const bool is_new = was_made_since(link, terms.began);
      // The descriptor may have been closed meanwhile, and its number used again.
      if (::stat(link.c_str(), &named) != 0 || named.st_ino != file.st_ino) continue;
      if (is_new) made.emplace(file.st_dev, file.st_ino);
      const auto root = std::ranges::find_if(shared, [&](const Path& one) { return lies_within(path, one); });
      if (root == shared.end() || lies_within(path, data_dir) || ::lstat(path.c_str(), &named) != 0 ||
          named.st_ino != file.st_ino || file.st_ctime < terms.began)
        continue;
      use.strays.push_back({StrayFile::Place::kTemporary, *root, path.lexically_relative(*root),
                            Bytes{file.st_blocks * 512}, is_new, file.st_ino});
    }
  }
  return made;
}

void add_strays(const DiskTerms& terms, StrayFile::Place place, const FileIds& made, DiskUse& use) {
  const bool in_cache = place == StrayFile::Place::kCache;
  const Path& root = in_cache ? terms.cache : terms.project;
  if (root.empty()) return;
  const std::set<Path> outputs{terms.outputs.begin(), terms.outputs.end()};
  // The folder itself may be a link to another disk.
  for (const Path& entry : list_folder(root)) {
    (void)walk_tree(entry, [&](const Path& path, const struct stat& status) {
      // Not its st_mtime, which tar and unzip set back.
      if (!S_ISREG(status.st_mode) || status.st_ctime < terms.began || status.st_uid != ::geteuid() ||
          use.strays.size() >= kMostStrays || outputs.contains(path))
        return;
      if (app_can_replace(path) && !is_debris(path)) return;
      use.strays.push_back({place, root, path.lexically_relative(root),
                            std::max(Bytes{status.st_blocks * 512}, kRoomOfAnInode),
                            in_cache || made.contains({status.st_dev, status.st_ino}), status.st_ino});
    });
  }
}

bool hides_entries(const Path& folder) {
  return folder.native().size() + NAME_MAX + 1 >= PATH_MAX ||
         (::access(folder.c_str(), R_OK | X_OK) != 0 && errno == EACCES);
}

/// A task that has started on a disk with hardly any room is not to blame for using that.
Bytes allowance_of(const DiskUse& use, int sharers) {
  const Bytes share{sharers > 0 ? use.room.count / 2 / sharers : use.room.count / 10 * 8};
  return std::max(share, use.bound > Bytes{} ? mib(1) : mib(16));
}

Bytes sum_of(std::span<const StrayFile> strays) {
  Bytes sum;
  for (const StrayFile& stray : strays) sum += stray.size;
  return sum;
}

/// Files that may be the owner's count only against a task that has written much itself. It need not have
/// written all of them, since tasks of one project share the folder.
Bytes counted_strays(const DiskUse& use, bool temporary) {
  Bytes sure, unsure;
  for (const StrayFile& stray : use.strays) {
    if ((stray.place == StrayFile::Place::kTemporary) == temporary)
      (stray.apps_own ? sure : unsure) += stray.size;
  }
  return use.written && use.written->count < unsure.count / 10 ? sure : sure + unsure;
}

std::string name_and_size(const StrayFile& stray) {
  return fmt::format("{} ({})", (stray.root / stray.name).native(), to_string(stray.size));
}

}  // namespace

std::vector<std::string> fate_of_strays(std::span<const StrayFile> strays) {
  constexpr std::size_t kMostNamed = 5;
  std::vector<std::string> sentences, left;
  std::vector<StrayFile> cached;
  for (const StrayFile& stray : strays) {
    if (!stray.apps_own) {
      left.push_back(name_and_size(stray));
    } else if (stray.place == StrayFile::Place::kCache) {
      cached.push_back(stray);
    } else {
      sentences.push_back(
          fmt::format("Removed {}, which a task over its disk bound made", name_and_size(stray)));
    }
  }
  if (!cached.empty()) {
    sentences.push_back(fmt::format("Removed {} ({}) from the cache {}, for a task over its disk bound",
                                    count_of(cached.size(), "file"), to_string(sum_of(cached)),
                                    cached.front().root.native()));
  }
  if (left.empty()) return sentences;
  const std::size_t more = left.size() - std::min(left.size(), kMostNamed);
  left.resize(left.size() - more);
  sentences.push_back(
      fmt::format("Much of the disk has gone, while a task ran, to files that may be yours: {}{}. Remove "
                  "those that you do "
                  "not need; Stoker will not",
                  join(left, ", "), more > 0 ? fmt::format(", and {} more", more) : ""));
  return sentences;
}

Bytes disk_room(const Path& folder) {
  struct statvfs disk {};
  // Some file systems tell no size.
  if (::statvfs(folder.c_str(), &disk) != 0 || disk.f_blocks == 0) return kBoundless;
  double room = static_cast<double>(disk.f_bavail) * static_cast<double>(disk.f_frsize);
  if (disk.f_files > 0) room = std::min(room, static_cast<double>(disk.f_favail) * kRoomOfAnInode.count);
  return {static_cast<std::int64_t>(std::min(room, static_cast<double>(kBoundless.count)))};
}

DiskTerms disk_terms(const Launch& launch, const Path& data_dir) {
  const Job& job = launch.job;
  DiskTerms terms{.task = launch.start.task, .bound = job.disk_bound.value_or(Bytes{}), .slot = launch.slot};
  const auto noted = noted_terms(launch.slot, data_dir);
  const bool resumes = noted && noted->task == terms.task;
  // One that was adopted without its source's word still has its bound.
  if (resumes && job.program.empty()) return *noted;
  terms.keeper = resumes ? noted->keeper : KeeperToken{};
  terms.room = resumes ? noted->room : disk_room(launch.slot);
  terms.began = resumes ? noted->began : std::time(nullptr);
  const auto in_data_dir = [&](const Path& path) {
    return (launch.slot / path).lexically_normal().lexically_relative(data_dir.lexically_normal());
  };
  if (const Path program = in_data_dir(job.program); program.native().starts_with("projects/"))
    terms.project = data_dir / "projects" / *std::next(program.begin());
  if (job.confinement) terms.cache = cache_folder(launch, data_dir);
  std::set<Path> inputs;
  for (const SlotFile& file : job.files) {
    if (!file.output) inputs.insert(file.target);
  }
  for (const SlotFile& file : job.files) {
    if (file.output && file.kind != SlotFile::Kind::kNothing && !inputs.contains(file.target))
      terms.outputs.push_back(data_dir / in_data_dir(file.target));
  }
  return terms;
}

Result<> note_disk_terms(const Launch& launch, KeeperToken keeper, const Path& data_dir) {
  const DiskTerms terms = disk_terms(launch, data_dir);
  const auto inner = [&](const Path& path) { return path.lexically_relative(data_dir).native(); };
  std::string text =
      fmt::format("{1}{0}{2}{0}{3}{0}{4}{0}{5}{0}{6}{0}{7}", '\0', raw(terms.task), raw(keeper),
                  terms.bound.count, terms.room.count, terms.began, inner(terms.project), inner(terms.cache));
  for (const Path& output : terms.outputs) text += '\0' + inner(output);
  return write_beneath(data_dir, terms_folder({}) / launch.slot.filename(), text);
}

Bytes DiskUse::counted(int sharers) const {
  const Bytes allowance = allowance_of(*this, sharers);
  const bool stated = bound > Bytes{};
  const Bytes in_temporary = temporary + counted_strays(*this, true);
  const Bytes excess = std::max(Bytes{}, in_temporary - kMostTemporaryAllowance);
  const Bytes loose =
      in_temporary + overhead + counted_strays(*this, false) + (stated ? Bytes{} - excess : own);
  return (stated ? own + excess : Bytes{}) + std::max(Bytes{}, loose - allowance);
}

std::vector<StrayFile> DiskUse::strays_to_blame(int sharers) const {
  const Bytes much = std::min(Bytes{allowance_of(*this, sharers).count / 2}, kMostTemporaryAllowance);
  const Bytes all = sum_of(strays);
  if (all <= much) return {};
  std::vector<StrayFile> largest = strays;
  std::ranges::stable_sort(largest, std::greater{}, &StrayFile::size);
  for (Bytes spared; (spared += largest.back().size).count <= all.count / 10;) largest.pop_back();
  return largest;
}

DiskUse measure_disk_use(const DiskTerms& terms) {
  DiskUse use{terms.bound, terms.room};
  const auto count_as = [&use](Bytes& sum) {
    return [&use, &sum](const Path& path, const struct stat& status) {
      if (S_ISDIR(status.st_mode) && hides_entries(path)) use.hidden = true;
      const std::int64_t size = S_ISREG(status.st_mode) ? status.st_size : 0;
      add_capped(sum, size);
      add_capped(use.overhead, std::max(std::max(status.st_blocks * 512, kRoomOfAnInode.count), size) - size);
    };
  };
  for (const Path& entry : list_folder(terms.slot)) {
    const bool temporary = entry.filename() == kTmpName || entry.filename() == kVarTmpName;
    (void)walk_tree(entry, count_as(temporary ? use.temporary : use.own));
  }
  for (const Path& output : terms.outputs) (void)walk_tree(output, count_as(use.own));
  const std::vector<int> processes = marked_processes(terms.keeper).value_or(std::vector<int>{});
  const FileIds made = add_open_files(terms, processes, use);
  const Bytes free = disk_room(terms.slot);
  if (free.count <= terms.room.count / 2) {
    add_strays(terms, StrayFile::Place::kCache, made, use);
    add_strays(terms, StrayFile::Place::kProject, made, use);
  }
  use.written = written_by(processes);
  // The owner may have made room since it started.
  use.room = std::max(terms.room, std::min(free + use.own + use.temporary + sum_of(use.strays), kBoundless));
  return use;
}

void free_disk(const DiskTerms& terms, std::span<const StrayFile> strays, bool with_slot) {
  const Path data_dir = terms.slot.parent_path().parent_path();
  const bool was_full = disk_room(data_dir) < kHardlyAnyRoom;
  if (with_slot) outwait_remains(terms.keeper);
  for (const Path& entry : with_slot ? list_folder(terms.slot) : std::vector<Path>{}) {
    if (entry == slot_marker(terms.slot, terms.task) || entry == slot_marker(terms.slot, TaskId{0})) continue;
    const auto said = entry.filename() == kStderrName ? open_regular(entry, O_WRONLY) : UniqueFd{};
    const bool kept = said && *said &&
                      (::lseek(said->get(), 0, SEEK_END) <= kStderrOfARunaway.count ||
                       ::ftruncate(said->get(), kStderrOfARunaway.count) == 0);
    if (!kept) (void)remove_stubborn_tree(entry);
  }
  for (const Path& output : terms.outputs) {
    if (terms.project.empty()) break;
    remove_beneath(terms.project, output.lexically_relative(terms.project));
    if (output.parent_path() == terms.project) (void)remove_stubborn_tree(output);
  }
  for (const StrayFile& stray : strays) {
    if (stray.apps_own) remove_beneath(stray.root, stray.name);
  }
  if (was_full) (void)create_file(terms_folder(data_dir) / kFreedName);
}

bool full_disk_was_freed_under(const Path& slot, const Path& data_dir) {
  std::error_code never_freed, never_noted;
  const auto freed = std::filesystem::last_write_time(terms_folder(data_dir) / kFreedName, never_freed);
  const auto started =
      std::filesystem::last_write_time(terms_folder(data_dir) / slot.filename(), never_noted);
  return !never_freed && !never_noted && freed >= started;
}

std::vector<int> slots_that_may_fill_disk(const Path& data_dir) {
  std::vector<int> slots;
  if (disk_room(data_dir) >= kHardlyAnyRoom) return slots;
  for (const Path& note : list_folder(terms_folder(data_dir))) {
    const auto slot = parse_integer(note.filename().native());
    if (slot && noted_terms(data_dir / "slots" / note.filename(), data_dir))
      slots.push_back(static_cast<int>(*slot));
  }
  return slots;
}

std::vector<std::string> free_disk_if_runaway(int slot, int sharers, const Path& data_dir) {
  const auto terms = noted_terms(data_dir / "slots" / std::to_string(slot), data_dir);
  if (!terms) return {};
  DiskUse use = measure_disk_use(*terms);
  std::vector<StrayFile> blamed = use.strays_to_blame(sharers);
  // Only the store knows which files are the server's, so no others count against the task.
  std::erase_if(use.strays, [](const StrayFile& stray) { return !stray.apps_own; });
  if (!use.is_over(sharers)) {
    std::erase_if(blamed, [](const StrayFile& stray) { return stray.apps_own; });
    return fate_of_strays(blamed);
  }
  free_disk(*terms, blamed, true);
  std::vector<std::string> sentences = fate_of_strays(blamed);
  sentences.push_back(fmt::format("Emptied {} and removed its task's outputs, since it had filled the disk",
                                  terms->slot.native()));
  return sentences;
}

}  // namespace stoker::client
