#include "client/runner/slot.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <set>

#include "base/beneath.h"
#include "base/xml/writer.h"
#include "client/runner/app_messages.h"
#include "client/runner/busy_program.h"
#include "client/runner/grants.h"
#include "client/runner/own_builds.h"

namespace stoker::client {
namespace {

namespace fs = std::filesystem;
constexpr std::string_view kMarkerPrefix = "stoker_task_";
constexpr std::string_view kCheckpointName = "stoker_checkpoint";

Result<> make_parents(const Path& slot, const Path& name) {
  Path folder = slot;
  for (const Path& part : name.parent_path()) {
    folder /= part;
    std::error_code error;
    if (fs::is_symlink(folder, error)) return fail("{} is a link, not a folder", folder.native());
    STOKER_TRY(make_folders(folder));
  }
  return {};
}

/// Another task may have put a link to a secret in place of the file, in a project folder that it can write.
/// The owner may have put one to a program there.
Result<UniqueFd> open_source(const Path& from, const Job& job) {
  if (!job.confinement) return open_file(from, O_RDONLY | O_NONBLOCK);
  const Confinement& own = *job.confinement;
  const Path path = from.lexically_normal();
  if (std::ranges::count(own.builds, path) > 0) {
    const Path real = real_path(path);
    const bool in_data_dir = lies_within(real, real_path(own.project_dir / "../.."));
    if (UniqueFd program = in_data_dir ? UniqueFd{} : open_program(real)) return program;
  }
  return open_beneath(own.project_dir, path.lexically_relative(own.project_dir), O_RDONLY);
}

/// A crash must leave the whole file or none, since one that exists is never made again.
Result<> copy_whole(const UniqueFd& from, const Path& slot, const Path& to) {
  const Path draft = slot / "stoker_copy";
  STOKER_TRY(remove_tree(draft));
  std::error_code error;
  fs::copy_file(fmt::format("/proc/self/fd/{}", from.get()), draft, error);
  const Result<> copied = error ? fail_code(error, "write", to.native()) : sync_path(draft);
  if (!copied) ::unlink(draft.c_str());  // It may be what fills the disk.
  return copied.and_then([&] { return move_path(draft, to); });
}

/// An empty file is what a full disk or a power cut leaves. All else is a link file, or the app's own doing.
bool holds_something(const Path& entry) {
  struct stat status {};
  return ::lstat(entry.c_str(), &status) == 0 && (!S_ISREG(status.st_mode) || status.st_size > 0);
}

Result<> place(const Path& slot, const Job& job, const SlotFile& file) {
  const Path entry = slot / file.name;
  STOKER_TRY(make_parents(slot, file.name));
  switch (file.kind) {
    case SlotFile::Kind::kSymlink:
      ::unlink(entry.c_str());
      if (::symlink(file.target.c_str(), entry.c_str()) != 0) return fail_errno("write", entry.native());
      break;
    case SlotFile::Kind::kSoftLink:
      if (holds_something(entry)) break;
      return create_file(entry).and_then([&](const UniqueFd& link) {
        return write_all(link, fmt::format("<soft_link>{}</soft_link>\n", xml::escape(file.target.native())),
                         entry);
      });
    case SlotFile::Kind::kCopy:
      if (path_exists(entry)) break;
      return open_source(slot / file.target, job).and_then([&](const UniqueFd& from) {
        return copy_whole(from, slot, entry);
      });
    case SlotFile::Kind::kNothing: break;
  }
  return {};
}

void make_removable(const Path& path) {
  std::error_code error;
  if (!fs::is_directory(fs::symlink_status(path, error))) return;
  fs::permissions(path, fs::perms::owner_all, error);
  for (const Path& entry : list_folder(path)) make_removable(entry);
}

/// A program that starts over would add to what it has half written, or take that for finished.
Result<> start_clean(const Path& slot, const Job& job, bool checkpointed) {
  const bool resumes =
      checkpointed || holds_checkpoint(slot) || (job.resumes_by_itself && path_exists(slot / kInitDataName));
  if (resumes && (job.results_folder.empty() || path_exists(job.results_folder))) return {};
  const auto entries = read_folder(slot);
  STOKER_TRY(entries);
  // The checkpoint goes first, so that a crash cannot leave it without the files that it counts on.
  ::unlink((slot / kCheckpointName).c_str());
  for (const Path& entry : *entries) {
    if (!entry.filename().native().starts_with(kMarkerPrefix)) STOKER_TRY(remove_stubborn_tree(entry));
  }
  if (job.results_folder.empty()) return {};
  return remove_stubborn_tree(job.results_folder).and_then([&] { return make_folders(job.results_folder); });
}

/// What the app has made unreadable is its own affair, so only a shortage is an error.
Result<std::vector<Path>> readable_entries(const Path& folder) {
  auto entries = read_folder(folder);
  return entries || entries.error().shortage != Shortage::kNone ? std::move(entries) : std::vector<Path>{};
}

/// The outputs that the app writes through links, outside its slot.
Result<> walk_linked_outputs(const Path& slot, const Job& job, const VisitFile& visit) {
  for (const SlotFile& file : job.files) {
    if (file.output && file.kind != SlotFile::Kind::kNothing)
      STOKER_TRY(walk_tree(slot / file.target, visit));
  }
  return {};
}

}  // namespace

Path slot_marker(const Path& slot, TaskId task) {
  return slot / fmt::format("{}{}", kMarkerPrefix, raw(task));
}

bool has_slot_marker(const Path& slot) {
  return std::ranges::any_of(list_folder(slot), [](const Path& entry) {
    return entry.filename().native().starts_with(kMarkerPrefix);
  });
}

bool is_bookkeeping(std::string_view name) {
  return name.starts_with("boinc_") || name.starts_with("stoker_") || name == kInitDataName;
}

std::optional<int> read_finish_file(const Path& slot) {
  if (!path_exists(slot / kFinishName)) return std::nullopt;
  return parse_finish_file(read_beneath(slot, kFinishName, 100).value_or(""));
}

std::optional<int> slot_lock_holder(const Path& slot) {
  struct flock lock {
    .l_type = F_WRLCK, .l_whence = SEEK_SET
  };
  const auto file = open_beneath(slot, kAppLockName, O_RDONLY);
  if (!file || ::fcntl(file->get(), F_GETLK, &lock) != 0 || lock.l_type == F_UNLCK) return std::nullopt;
  return lock.l_pid;
}

bool holds_checkpoint(const Path& slot) { return path_exists(slot / kCheckpointName); }

Result<> walk_tree(const Path& path, const VisitFile& visit) {
  struct stat status {};
  if (::lstat(path.c_str(), &status) != 0) return {};
  visit(path, status);
  if (!S_ISDIR(status.st_mode)) return {};
  const auto entries = readable_entries(path);
  STOKER_TRY(entries);
  for (const Path& entry : *entries) STOKER_TRY(walk_tree(entry, visit));
  return {};
}

Result<> remove_stubborn_tree(const Path& path) {
  if (remove_tree(path)) return {};
  make_removable(path);
  return remove_tree(path);
}

Result<> fill_slot(const Path& slot, const Job& job, bool checkpointed) {
  ::unlink((slot / kFinishName).c_str());
  ::unlink((slot / kTemporaryExitName).c_str());
  ::unlink((slot / kExcuseName).c_str());
  if (!job.boinc_app) STOKER_TRY(start_clean(slot, job, checkpointed));
  for (const SlotFile& file : job.files) {
    STOKER_TRY(place(slot, job, file));
    if (job.boinc_app && !file.output)
      await_last_writer(slot / (file.kind == SlotFile::Kind::kCopy ? Path{file.name} : file.target));
  }
  return {};
}

void remove_linked_outputs(const Path& slot, const Job& job) {
  std::set<Path> inputs;
  for (const SlotFile& file : job.files) {
    if (!file.output) inputs.insert(file.target);
  }
  for (const SlotFile& file : job.files) {
    if (!file.output || file.kind == SlotFile::Kind::kNothing || inputs.contains(file.target)) continue;
    const Path target = (slot / file.target).lexically_normal();
    const Path root = job.confinement ? job.confinement->project_dir : target.parent_path();
    remove_beneath(root, target.lexically_relative(root));
  }
}

Result<> sync_outputs(const Path& slot, const Job& job) {
  std::set<Path> paths;
  const auto note = [&](const Path& path, const struct stat& status) {
    if (S_ISREG(status.st_mode) && status.st_size > 0) paths.insert({path, path.parent_path()});
    if (S_ISDIR(status.st_mode)) paths.insert(path.parent_path());
  };
  const auto entries = readable_entries(slot);
  STOKER_TRY(entries);
  std::set<std::string_view> given;
  for (const SlotFile& file : job.files) {
    if (file.kind == SlotFile::Kind::kSoftLink) given.insert(file.name);
  }
  for (const Path& entry : *entries) {
    const std::string name = entry.filename();
    if (!is_bookkeeping(name) && !given.contains(name)) STOKER_TRY(walk_tree(entry, note));
  }
  STOKER_TRY(walk_linked_outputs(slot, job, note));
  if (!paths.empty()) paths.insert(slot.parent_path());
  if (!job.results_folder.empty()) STOKER_TRY(sync_outputs(job.results_folder, {}));
  for (const Path& path : paths) {
    const auto file = open_file(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK);
    if (!file && file.error().shortage != Shortage::kNone) return fail(file.error());
    if (file && ::fsync(file->get()) != 0) return fail_errno("sync", path.native());
  }
  return {};
}

}  // namespace stoker::client
