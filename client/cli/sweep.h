// `stoker sweep`: one command, run for each point of a grid, a table or a list.
#pragma once

#include "client/cli/run.h"

namespace stoker::client {

struct SweepOptions : ForegroundOptions {
  std::vector<std::string> sets;
  std::string table;
  std::string lines;
  bool submit = false;
  std::string name;

  /// Reads the table and the lines, and finds the command's program as a shell would.
  [[nodiscard]] Result<BatchRequest> sweep_request() const;
};

[[nodiscard]] Command sweep_command();

}  // namespace stoker::client
