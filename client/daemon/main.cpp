// `stokerd`
#include <csignal>

#include "client/daemon/daemon.h"
#include "client/store/lock.h"

namespace stoker::client {
namespace {

Result<int> serve(const DaemonFlags& flags) {
  std::signal(SIGPIPE, SIG_IGN);
  if (flags.gui_rpc_port && (*flags.gui_rpc_port < 1 || *flags.gui_rpc_port > 65535)) {
    return fail("--gui_rpc_port cannot be {}; ports go from 1 to 65535", *flags.gui_rpc_port);
  }
  const auto lock = lock_data_dir(flags.dir);
  STOKER_TRY(lock);
  const Path data_dir = std::filesystem::canonical(flags.dir);
  Loop loop;
  const auto store = Store::open(loop, data_dir / kStoreName);
  STOKER_TRY(store);
  Daemon daemon{loop, **store, data_dir, flags};
  STOKER_TRY(daemon.start());
  loop.run();
  return 0;
}

}  // namespace
}  // namespace stoker::client

int main(int argc, char** argv) {
  using namespace stoker::client;
  DaemonFlags flags;
  return run_command_line({.name = "stokerd",
                           .help = "Runs BOINC projects' work and submitted batches on this host.",
                           .options = flags.options(),
                           .run = [&] { return serve(flags); }},
                          argc, argv);
}
