// How a batch in the foreground is interrupted, and the exit statuses that tell how it ended.
#pragma once

#include <csignal>
#include <vector>

#include "client/loop/watch.h"

namespace stoker::client {

constexpr int kSomeFailed = 1;
constexpr int kSignalBase = 128;

[[nodiscard]] inline std::vector<Watch> watch_stop_signals(Loop& loop, const std::function<void(int)>& stop) {
  std::vector<Watch> watches;
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    struct sigaction inherited {};
    ::sigaction(signal, nullptr, &inherited);
    if (signal == SIGHUP && inherited.sa_handler == SIG_IGN) continue;  // nohup
    watches.push_back(watch_signal(loop, signal, [stop, signal] { stop(signal); }));
  }
  return watches;
}

}  // namespace stoker::client
