// What a project's task has put on the disk, and how that is taken away again.
//
// The owner keeps files in a project's folder too. So one there is removed only if the task was seen to make
// it; judging by its times or its size was turned down, since a copy by the owner looks the same.
//
// Its terms are noted beside the slots, where no app can write. Keeping them in the store was turned down:
// a task may fill the disk while no client runs, and the store then cannot be opened.
#pragma once

#include <span>

#include "client/runner/keeper_token.h"
#include "client/runner/launch.h"

namespace stoker::client {

/// What is free for a user. A file system that runs out of inodes has no room either.
[[nodiscard]] Bytes disk_room(const Path& folder);

/// With less, the disk counts as filled.
constexpr Bytes kHardlyAnyRoom = mib(1);

/// The owner's own batches have no bound, and nothing that they write is ever taken away.
[[nodiscard]] inline bool is_held_to_disk(const Job& job) { return job.boinc_app || job.disk_bound; }

struct DiskTerms {
  TaskId task{};
  KeeperToken keeper{};
  Bytes bound;             ///< 0 if its project has stated none.
  Bytes room;              ///< On the disk, when it first started.
  std::int64_t began = 0;  ///< As the times of files have it.
  Path slot;
  Path project;  ///< Empty if its program lies in no project's folder.
  Path cache;
  std::vector<Path> outputs;  ///< Those that it writes through links.
};

/// With what has been noted of its earlier runs.
[[nodiscard]] DiskTerms disk_terms(const Launch& launch, const Path& data_dir);
[[nodiscard]] Result<> note_disk_terms(const Launch& launch, KeeperToken keeper, const Path& data_dir);

/// A file outside the slot, which has been written while the task ran.
struct StrayFile {
  enum class Place { kProject, kCache, kTemporary };
  Place place = Place::kProject;
  Path root;
  std::string name;
  Bytes size;
  /// It lies in the cache, or is newer than the task and was open for writing in one of its processes.
  bool apps_own = false;
  std::uint64_t inode = 0;
};

/// Sentences for the owner: which of these files free_disk() removes, and which it leaves.
[[nodiscard]] std::vector<std::string> fate_of_strays(std::span<const StrayFile> strays);

struct DiskUse {
  Bytes bound;
  Bytes room;       ///< As in DiskTerms, or what the disk has for it now if that is more.
  Bytes own;        ///< The files in its slot, and its outputs.
  Bytes temporary;  ///< In its own /tmp and /var/tmp, and in open files that have no name.
  Bytes overhead;   ///< For the names and inodes of all those.
  std::vector<StrayFile> strays;
  std::optional<Bytes> written;  ///< By its processes, to anywhere. None if it has none.
  bool hidden = false;           ///< Its slot has a folder that is closed, or too deep to measure.

  /// What counts towards the bound. A project has reckoned only with `own`, so the rest has an allowance.
  /// `sharers` is 0 unless the disk is full, and then how many tasks may have filled it.
  [[nodiscard]] Bytes counted(int sharers) const;
  [[nodiscard]] bool is_over(int sharers) const {
    return counted(sharers) > bound || (hidden && sharers > 0);
  }
  /// The largest, if together they are no small part of that.
  [[nodiscard]] std::vector<StrayFile> strays_to_blame(int sharers) const;
};

/// Walks the project's folder only once the disk has lost much of its room. What a shortage hides is counted
/// the next time.
[[nodiscard]] DiskUse measure_disk_use(const DiskTerms& terms);

/// Ends the task's processes, and removes its files but for the beginning of its `stderr.txt`. Of the
/// strays, only the app's own go.
void free_disk(const DiskTerms& terms, std::span<const StrayFile> strays, bool with_slot);

/// Whether that has been done to any task, on a full disk, since the process in this slot started.
[[nodiscard]] bool full_disk_was_freed_under(const Path& slot, const Path& data_dir);

/// The slots that belong to projects' tasks. None unless the disk has been filled.
[[nodiscard]] std::vector<int> slots_that_may_fill_disk(const Path& data_dir);
/// For a task that no client has taken up: frees its disk if it is over its bound. It then starts afresh.
/// Returns what the owner is to be told.
[[nodiscard]] std::vector<std::string> free_disk_if_runaway(int slot, int sharers, const Path& data_dir);

}  // namespace stoker::client
