// What a source tells the history of its tasks.
#pragma once

#include <optional>
#include <string>

#include "base/files.h"
#include "client/engine/outcome.h"

namespace stoker::client {

struct TaskLabel {
  std::string project;
  std::string url;
  std::string app;
  std::string batch;  ///< Only a local task has one.
  std::string name;
};

/// What BOINC's job log says beyond the outcome.
struct JobFacts {
  std::string project_folder;
  double fpops = 0;
  Seconds estimate{};
};

/// A task that its source will not run again. The outcome is the source's: a missing output is a failure.
struct EndedTask {
  TaskLabel label;
  Outcome outcome;
  std::string stderr_text;
  Path stderr_file;  ///< Has more of it, if it can still be read.
  std::optional<JobFacts> job;
  /// Set if the task was told as a success at that time, and its upload has now been refused.
  std::optional<Time> succeeded_at;
};

}  // namespace stoker::client
