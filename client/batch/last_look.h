// A last look at the files of a foreground batch, once none of its tasks runs any more.
#pragma once

#include <set>

#include "client/batch/tables.h"

namespace stoker::client {

/// Notes the files that an interrupted task has left alone. Whoever changes those later is not the task.
[[nodiscard]] Result<> note_files_at_stop(const BatchRequest& request, const LocalTask& row,
                                          LocalTables& tables);

/// For a batch whose tasks are all done, of which `ran` were not skipped. Says which file has changed
/// meanwhile, so that the same command would redo tasks. Empty if none has.
[[nodiscard]] std::string describe_edits(BatchRequest request, const std::set<std::string>& ran,
                                         LocalTables& tables, const Path& data_dir);

}  // namespace stoker::client
