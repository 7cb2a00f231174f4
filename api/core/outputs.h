// Keeps the task's files in step with its checkpoint. A checkpoint records how long each file is, and a task
// that resumes has them cut back to that, so rows that were added after it are not there twice. Copying the
// files was turned down: they may be large, and one that was changed in any other way is the app's own
// affair.
#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <set>
#include <string>
#include <vector>

#include "api/core/streams.h"
#include "api/support/files.h"

namespace stoker::api {

class Outputs {
 public:
  /// Unless it is the task's `own`, `folder` may hold anything, and only what the app writes to counts.
  /// `results`, unless empty, is a second folder of the task's own.
  Outputs(Path folder, bool own, Path results)
      : folder_{std::move(folder)}, own_{own}, results_{std::move(results)} {}

  /// Notes a file that the task has asked for by its logical name, and that may lie elsewhere.
  void note_resolved(const Path& file);

  /// Syncs the files, and returns the record for a checkpoint.
  [[nodiscard]] std::string record(const std::vector<Unwritten>& unwritten);

  /// Brings each file that has only grown back to what `record` says, unless it is among the `finished`.
  void restore(std::string_view record, const std::vector<Path>& finished);

 private:
  struct Mark {
    std::uint64_t size = 0;
    std::uint64_t fingerprint = 0;
    std::filesystem::file_time_type changed;
  };

  [[nodiscard]] std::set<Path> files(const std::map<int, Path>& open);
  void mark(const std::set<Path>& files);

  const Path folder_;
  const bool own_;
  const Path results_;
  std::mutex resolved_mutex_;
  std::set<Path> resolved_;
  std::map<Path, Mark> marks_;  ///< As of the last record, and on the disk.
};

}  // namespace stoker::api
