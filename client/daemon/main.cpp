// `stokerd`
#include <csignal>
#include <thread>

#include "base/app_reach.h"
#include "base/printable.h"
#include "client/daemon/daemon.h"
#include "client/daemon/log_file.h"
#include "client/runner/disk_use.h"
#include "client/store/lock.h"

namespace stoker::client {
namespace {

Log early_log() {
  return Log{[](const LogEntry& entry) { fmt::print(stderr, "stokerd: {}\n", one_line(entry.text)); }};
}

/// A task may have filled the disk while no daemon ran. `told` keeps each try from saying the same.
void free_disk_of_runaways(const Path& dir, std::set<std::string>& told) {
  const Path data_dir = real_path(dir);
  const std::vector<int> slots = slots_that_may_fill_disk(data_dir);
  for (const int slot : slots) {
    for (const std::string& sentence : free_disk_if_runaway(slot, static_cast<int>(slots.size()), data_dir)) {
      if (told.insert(sentence).second) early_log().notice("{}", sentence);
    }
  }
}

/// Exiting would leave a host idle for good if its disk was full for a moment at boot.
Result<UniqueFd> lock_once_writable(const Path& dir) {
  STOKER_TRY(make_folders(dir));
  Loop loop;
  Shortages shortages{loop, dir, early_log()};
  std::set<std::string> told;
  return shortages.wait_out([&]() -> Result<UniqueFd> {
    auto lock = lock_data_dir(dir);
    if (lock) free_disk_of_runaways(dir, told);
    if (lock) STOKER_TRY(shortages.check_disk());
    return lock;
  });
}

/// Takes the data directory, and leaves the terminal if the flags say so.
Result<UniqueFd> settle_in(const DaemonFlags& flags) {
  auto lock = lock_once_writable(flags.dir);
  if (!lock || !(flags.daemon || flags.redirectio)) return lock;
  STOKER_TRY(redirect_to_log_files(flags.dir));
  if (!flags.daemon) return lock;
  lock->reset();  // The child does not inherit it, and must not find the parent holding it.
  if (std::freopen("/dev/null", "r", stdin) == nullptr || ::daemon(1, 1) != 0)
    return fail_errno("leave", "the terminal");
  return lock_data_dir(flags.dir);
}

Result<> start_and_run(const Path& data_dir, const DaemonFlags& flags, std::set<std::string>& told) {
  Loop loop;
  const auto store = Shortages{loop, data_dir, early_log()}.wait_out([&] {
    free_disk_of_runaways(data_dir, told);
    return Store::open(loop, data_dir / kStoreName);
  });
  STOKER_TRY(store);
  Daemon daemon{loop, **store, data_dir, flags};
  STOKER_TRY(daemon.start());
  daemon.run();
  return {};
}

Result<int> serve(DaemonFlags flags) {
  std::signal(SIGPIPE, SIG_IGN);
  if (flags.gui_rpc_port && (*flags.gui_rpc_port < 1 || *flags.gui_rpc_port > 65535)) {
    return fail("--gui_rpc_port cannot be {}; ports go from 1 to 65535", *flags.gui_rpc_port);
  }
  const auto environment = EnvironmentSwitches::read();
  STOKER_TRY(environment);
  flags.environment = *environment;
  const auto lock = settle_in(flags);
  STOKER_TRY(lock);
  const Path data_dir = std::filesystem::canonical(flags.dir);
  // A task that has outlived the last daemon may fill the disk at any step of the start.
  for (std::set<std::string> told;; std::this_thread::sleep_for(kShortageRetry)) {
    const Result<> ran = start_and_run(data_dir, flags, told);
    if (ran || ran.error().shortage != Shortage::kDisk) return ran.map([] { return 0; });
    if (told.insert(ran.error().message).second) early_log().notice("{}; trying again", ran.error().message);
  }
}

}  // namespace
}  // namespace stoker::client

int main(int argc, char** argv) {
  using namespace stoker::client;
  DaemonFlags flags;
  const std::vector<std::string> words = flags.sift({argv, argv + argc});
  std::vector<const char*> arguments;
  for (const std::string& word : words) arguments.push_back(word.c_str());
  return run_command_line(
      {.name = "stokerd",
       .help = "Runs BOINC projects' work and submitted batches on this host.",
       .options = flags.options(),
       .run = [&] { return serve(flags); },
       .footer = "BOINC's other flags are accepted, and the log says that they have no effect."},
      static_cast<int>(arguments.size()), arguments.data());
}
