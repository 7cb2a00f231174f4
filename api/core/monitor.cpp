// The library's own thread: it listens to the client and reports once a second.
#include <csignal>
#include <cstdlib>

#include "api/core/task.h"
#include "api/support/error.h"

namespace stoker::api {
namespace {

using namespace std::chrono_literals;

constexpr int kHeartbeatPatienceSeconds = 30;
// Less than the 35 s for which the task's next process waits at the slot's lock.
constexpr auto kOrphanPatience = 25s;

}  // namespace

void Task::join_client() {
  if (!standalone_) {
    lock_slot();
    channels_ = Channels{slot_, init_data_.fields.number("shm_key", 0)};
    if (!channels_.attached())
      warn("the client's shared memory is missing, so it cannot pause or stop this task");
  }
  restore_outputs();
  if (!channels_.attached() && !gate_.present()) return;
  control_.hear(channels_.take(Channel::kControl));

  // Signals are the app's, so none may be delivered to this thread.
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  const stoker_status started = guard([&] { monitor_ = std::thread{&Task::monitor, this}; });
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  check(started);
}

void Task::monitor() {
  // BOINC's client cannot wake an app, so there the channel is polled.
  const std::chrono::milliseconds patience = gate_.present() ? 1000ms : 100ms;
  auto next_report = std::chrono::steady_clock::now() + 1s;
  int silent_seconds = 0;
  while (const auto message = gate_.receive(patience)) {
    if (*message == "go") control_.open_gate();
    if (const std::string order = channels_.take(Channel::kControl); !order.empty()) control_.hear(order);
    channels_.take(Channel::kFilesDown);  // The files in the slot say it all.
    guard([&] { mailbox_.deliver(channels_); });

    const auto now = std::chrono::steady_clock::now();
    if (now < next_report) continue;
    next_report = now + 950ms;
    if (!control_.suspended()) report_status(false);
    if (!client_alive(silent_seconds)) break;
  }
  if (Life working = Life::kWorking; life_.compare_exchange_strong(working, Life::kOrphaned))
    outlive_client();
}

bool Task::client_alive(int& silent_seconds) {
  // Rounds are counted, not time, so that a host that slept is not taken for a client that died.
  silent_seconds = channels_.take(Channel::kHeartbeat).empty() ? silent_seconds + 1 : 0;
  if (gate_.present()) return true;
  const pid_t client = init_data_.fields.number("client_pid", 0);
  if (client > 0) return kill(client, 0) == 0 || errno != ESRCH;
  return silent_seconds < kHeartbeatPatienceSeconds;
}

void Task::outlive_client() {
  control_.hear("<quit/>");
  // Nobody is left to kill an app that reaches no safe point.
  std::this_thread::sleep_for(kOrphanPatience);
  while (!control_.try_halt()) std::this_thread::sleep_for(10ms);
  std::_Exit(0);
}

}  // namespace stoker::api
