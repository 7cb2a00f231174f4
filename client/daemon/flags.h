#pragma once

#include "client/options/command.h"

namespace stoker::client {

/// What `stokerd` was started with. The names are those of BOINC's client.
struct DaemonFlags {
  std::string dir = ".";
  std::optional<int> gui_rpc_port;
  bool gui_rpc_unix_domain = false;
  bool no_gui_rpc = false;
  bool no_info_fetch = false;

  [[nodiscard]] std::vector<Option> options();
};

}  // namespace stoker::client
