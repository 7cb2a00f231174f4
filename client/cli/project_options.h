// The options with which `stoker run` and `stoker sweep` send their batch to a BOINC server.
#pragma once

#include "client/settings/options/command.h"

namespace stoker::client {

struct ProjectOptions {
  std::string url;
  std::string app;
  std::string key_file;
  bool detach = false;
  bool cancel = false;

  void add_to(Command& command);
  /// Refuses those that need `--project`, where it is missing.
  [[nodiscard]] Result<> check() const;
  /// From the file, the environment or the terminal. No option takes it, since `ps` would show that.
  [[nodiscard]] Result<std::string> account_key() const;
};

}  // namespace stoker::client
