#include "client/daemon/flags.h"

namespace stoker::client {

std::vector<Option> DaemonFlags::options() {
  return {
      {"--dir", &dir, "The data directory, which is made if need be (default: this folder)", "PATH"},
      {"--gui_rpc_port", &gui_rpc_port, "The loopback port for BOINC's tools (default: 31416)", "N"},
      {"--gui_rpc_unix_domain", &gui_rpc_unix_domain, "Open no port, only the socket in the data directory"},
      {"--no_gui_rpc", &no_gui_rpc, "The same: `stoker` needs that socket"},
      {"--no_info_fetch", &no_info_fetch, "Has no effect: Stoker only ever contacts attached projects"},
  };
}

}  // namespace stoker::client
