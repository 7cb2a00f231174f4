// A task's folder of results. Filling it touches the disk, and runs on a worker.
//
// A result that replaces a good one gathers elsewhere, and the two folders change places once it is on the
// disk. Replacing file by file was turned down: a power cut would leave half of each.
#pragma once

#include <string>
#include <vector>

#include "base/files.h"

namespace stoker::client {

struct Delivery {
  Path slot;  ///< Empty if the task never had one.
  Path folder;
  Path attempt;                    ///< Where the results gather, if `folder` holds good ones.
  std::vector<std::string> stale;  ///< The names that an earlier run put in the folder.
  bool succeeded = true;
  bool written_in_place = false;  ///< The task itself has written where its results gather.
  bool keeps_slot = false;        ///< It has failed, but will resume, so only its logs are copied.

  bool lost = false;                    ///< It had succeeded, but what it wrote has gone.
  std::vector<std::string> names;       ///< Those that have been delivered so far.
  std::vector<std::string> last_words;  ///< The last few lines of `stderr.txt`, after a failure.

  /// Where the task's files are afterwards.
  [[nodiscard]] const Path& place() const { return attempt.empty() || succeeded ? folder : attempt; }
};

/// Moves all that the app left in the slot to its place, instead of the stale names. Files that the user has
/// put in the folder stay. After a failure or a crash it may be repeated, and goes on from where it was.
[[nodiscard]] Result<> deliver_results(Delivery& delivery);

}  // namespace stoker::client
