// What the runner is told about a local task.
#pragma once

#include "client/batch/arguments.h"
#include "client/batch/tables.h"

namespace stoker::client {

/// Those that do not depend on where it runs or where its results go.
[[nodiscard]] Placeholders task_placeholders(const LocalTask& row);

/// Where the task's results gather. That is its folder, unless it has a good result there to replace.
[[nodiscard]] Path gathering_folder(const BatchRequest& request, const LocalTask& row);

/// The user's arguments, with `cards` and the task's own placeholders filled in.
[[nodiscard]] std::vector<std::string> task_arguments(const BatchRequest& request, const LocalTask& row,
                                                      const Placeholders& cards);

struct LocalProgram {
  Path file;
  std::string app_name;
  Path project_dir;
};

[[nodiscard]] Result<Job> local_job(const BatchRequest& request, const LocalTask& row,
                                    const LocalProgram& program, const Assignment& assignment);

}  // namespace stoker::client
