#include "client/runner/remains.h"

#include <sys/resource.h>

#include <csignal>
#include <set>
#include <thread>

#include "base/files.h"
#include "base/text.h"
#include "client/runner/keeper/wire.h"

namespace stoker::client {
namespace {

/// A process whose first thread alone has ended passes for a zombie too.
bool has_died(const Path& process) {
  const std::string status = read_file(process / "status").value_or("");
  return status.find("\nState:\tZ") != std::string::npos &&
         status.find("\nThreads:\t1\n") != std::string::npos;
}

}  // namespace

Result<std::vector<int>> marked_processes(KeeperToken keeper) {
  const auto entries = read_folder("/proc");
  STOKER_TRY(entries);
  std::vector<int> found;
  for (const Path& entry : *entries) {
    const auto pid = static_cast<int>(parse_integer(entry.filename().native()).value_or(0));
    rlimit64 limit{};
    if (pid > 0 && ::prlimit64(pid, RLIMIT_LOCKS, nullptr, &limit) == 0 &&
        limit.rlim_cur == keeper::mark_of(static_cast<std::uint64_t>(keeper)) && !has_died(entry))
      found.push_back(pid);
  }
  return found;
}

bool kill_remains(KeeperToken keeper) {
  constexpr int kMostRounds = 20;
  std::set<int> killed;
  // One may fork between the look and the signal.
  for (int round = 0; round < kMostRounds; ++round) {
    const auto found = marked_processes(keeper);
    if (!found) return found.error().shortage != Shortage::kNone;
    const std::size_t before = killed.size();
    for (const int pid : *found) {
      if (killed.insert(pid).second) ::kill(pid, SIGKILL);
    }
    if (killed.size() == before) break;
  }
  return !killed.empty();
}

void outwait_remains(KeeperToken keeper) {
  constexpr std::chrono::seconds kLongestPause{8};
  for (std::chrono::milliseconds pause{1}; pause < kLongestPause && kill_remains(keeper); pause *= 2)
    std::this_thread::sleep_for(pause);
}

}  // namespace stoker::client
