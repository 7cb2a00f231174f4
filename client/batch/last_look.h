// A last look at the files of a batch, once none of its tasks runs any more.
#pragma once

#include <set>
#include <span>

#include "client/batch/tables.h"

namespace stoker::client {

/// Notes the files that an interrupted task has left alone. Whoever changes those later is not the task.
[[nodiscard]] Result<> note_files_at_stop(const BatchRequest& request, const LocalTask& row,
                                          LocalTables& tables);

struct LastLook {
  bool outdated = false;  ///< A file has changed, so that the same command would redo tasks.
  std::string words;      ///< Name that file, or one of which it cannot be known. Empty if there is neither.
};

/// For a batch whose tasks are all done, of which `ran` were not skipped.
[[nodiscard]] LastLook look_for_edits(BatchRequest request, const std::set<std::string>& ran,
                                      LocalTables& tables, const Path& data_dir);

/// Names such a file, or is empty. It is for what was submitted to a daemon, whose store is called `owner`
/// and has these rows. The daemon does not know which tasks it skipped, so a submission with `keep` is not
/// looked at. It may run on a worker.
[[nodiscard]] std::string describe_edits_since(std::vector<BatchRequest> submissions,
                                               std::span<const LocalTask> rows, const Path& data_dir,
                                               const std::string& owner);

}  // namespace stoker::client
