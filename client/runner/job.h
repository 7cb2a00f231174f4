// One task as the runner needs it, whichever source it came from.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/files.h"
#include "coproc/device.h"
#include "sched/plan_class.h"

namespace stoker::client {

/// A card as one task sees it.
struct VisibleCard {
  coproc::Device device;
  int number = 0;  ///< For `--device`: the CUDA ordinal, or the index in the task's only platform.
  std::optional<coproc::OpenClRoute> opencl;  ///< Set for an OpenCL task.
};

struct Assignment {
  TaskId task{};
  VersionId version{};
  std::vector<VisibleCard> cards;
  sched::Usage usage;
};

/// `--device N`, once for each card.
[[nodiscard]] std::vector<std::string> device_flags(const Assignment& assignment);

/// An entry that the slot must have. One that exists is left alone, so an app's changes survive a restart.
struct SlotFile {
  enum class Kind {
    kSymlink,
    kSoftLink,  ///< BOINC's one-line text file that names the target.
    kCopy,
    kNothing,  ///< An output that the app creates under this name. Only the folders above it are made.
  };
  std::string name;
  Path target;  ///< Absolute, or relative to the slot.
  Kind kind = Kind::kSymlink;
  bool output = false;  ///< The target counts towards the disk bound, and is synced before the task is done.
};

/// What the owner's settings open to a confined app.
struct OpenedPaths {
  std::vector<Path> read;
  std::vector<Path> write;
};

/// What a confined app may touch, besides the system, its drivers and its slot.
struct Confinement {
  Path project_dir;  ///< It reads and writes here, so nothing found here is trusted either.
  std::vector<Path> readable;
  std::vector<Path> builds;  ///< The owner's own programs, which may lie anywhere: see own_builds.h.
  OpenedPaths opened;
  std::string project_url;  ///< For advice on `stoker.xml`. None if a flag asked for the confinement.
};

/// What becomes of the processes that still run when an app has succeeded.
enum class Orphans {
  kKilled,
  kAwaited,  ///< For a while. If they must then be killed, the outcome says so.
  kMustEnd,  ///< The same, but the task then fails.
};

struct Job {
  Path program;                                    ///< Absolute, or relative to the slot.
  std::vector<std::string> arguments;              ///< All of them, with any `--device` and Usage::arguments.
  std::map<std::string, std::string> environment;  ///< On top of the client's own.
  std::vector<SlotFile> files;

  /// Elements for `init_data.xml`. The runner adds the client's version, `boinc_dir`, `shm_key`, `slot`,
  /// `client_pid`, the times at the last checkpoint, `checkpoint_period`, the progress range, `ncpus`, and
  /// all that names the cards.
  std::string init_data;
  Seconds checkpoint_period{60};

  /// BOINC's rules: success needs the finish file, a signal from outside means a restart, and stdout is
  /// dropped. Otherwise exit 0 is success, any signal is a failure, and stdout goes to `stdout.txt`.
  bool boinc_app = false;
  std::optional<int> niceness;
  bool idle_priority = false;  ///< SCHED_IDLE.
  std::optional<Bytes> disk_bound;
  std::optional<Bytes> memory_bound;  ///< Only told to the app. The scheduler keeps to the owner's limit.
  std::optional<Confinement> confinement;  ///< Has no effect on a kernel that cannot confine.

  // For local tasks.
  Path working_folder;  ///< Where it runs, if not in its slot.
  Path results_folder;  ///< Outside the slot, but emptied and synced with it.
  std::optional<Seconds> time_limit;
  bool resumes_by_itself = false;  ///< Its files are kept for its next start, though it has no checkpoint.
  Orphans orphans = Orphans::kKilled;
};

}  // namespace stoker::client
