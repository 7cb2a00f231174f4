#pragma once

#include "client/cli/batch_options.h"
#include "client/cli/project_options.h"

namespace stoker::client {

/// The options of a batch that runs inside the command.
struct ForegroundOptions : BatchOptions {
  std::string dir;
  bool dry_run = false;
  ProjectOptions project;

  void add_to(Command& command);
};

/// Returns the exit status.
[[nodiscard]] Result<int> run_in_foreground(BatchRequest request, const ForegroundOptions& given);

[[nodiscard]] Command run_command();

}  // namespace stoker::client
