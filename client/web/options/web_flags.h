// The flags of `stoker web`. `stoker` reads them for its help, man page and completions, and hands them on to
// the server, which is a program of its own so that no other command loads an HTTP library.
#pragma once

#include "client/settings/options/command.h"

namespace stoker::client::web {

struct WebFlags {
  std::vector<std::string> dirs;
  std::vector<std::string> hosts;
  std::string listen = "127.0.0.1";
  int port = 31480;
  std::string login_file;
  bool require_login = false;
  bool demo = false;

  /// The command, without anything to run.
  [[nodiscard]] Command command();
  /// Words from which that command reads the same flags.
  [[nodiscard]] std::vector<std::string> arguments() const;
};

}  // namespace stoker::client::web
