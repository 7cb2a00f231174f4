#include "client/runner/process_exit.h"

#include <fmt/format.h>
#include <sys/wait.h>

#include <cerrno>
#include <csignal>
#include <cstring>
#include <system_error>

#include "client/protocol/boinc.h"

namespace stoker::client {
namespace {

ProcessExit judge_start(int error) {
  const std::string cause = std::generic_category().message(error);
  const Shortage lack = error == EAGAIN ? Shortage::kProcesses : shortage_of(error);
  if (lack != Shortage::kNone || error == ETXTBSY) {
    // These two may also be the program's own doing, and then last for ever.
    const bool own = error == ENOMEM || error == ETXTBSY;
    ProcessExit exit{own ? ProcessExit::Kind::kGaveUp : ProcessExit::Kind::kInterrupted, 0,
                     fmt::format("could not start: {}", cause), Seconds{own ? 10 : 0}};
    if (lack != Shortage::kNone) exit.shortage = {fmt::format("cannot start an app: {}", cause), lack};
    return exit;
  }
  // The program was there a moment ago, so what is missing is nearly always its interpreter.
  return {ProcessExit::Kind::kFailed, boinc::kCouldNotStart,
          fmt::format("could not start: {}{}", cause,
                      error == ENOENT ? " (the program, or its interpreter)" : "")};
}

ProcessExit judge_signal(int status, bool boinc_app) {
  const int signal = WTERMSIG(status);
  const char* name = ::sigabbrev_np(signal);
  std::string message =
      name != nullptr ? fmt::format("killed by SIG{}", name) : fmt::format("killed by signal {}", signal);
  const bool from_outside =
      signal == SIGHUP || signal == SIGINT || signal == SIGQUIT || signal == SIGKILL || signal == SIGTERM;
  // The pause keeps an app that the kernel kills for its memory from taking the host with it.
  if (boinc_app && from_outside) return {ProcessExit::Kind::kInterrupted, 0, std::move(message), Seconds{1}};
  return {ProcessExit::Kind::kFailed, status, std::move(message)};
}

ProcessExit judge_cause(const ExitEvidence& evidence) {
  using enum ProcessExit::Kind;
  if (!evidence.record) return {kGaveUp, 0, "was cut off"};
  const keeper::Record& record = *evidence.record;
  const int status = record.wait_status;
  if (record.start_errno != 0) return judge_start(record.start_errno);
  if (record.killed_orphans && !record.told_to_end && !evidence.temporary_exit) {
    return {.kind = evidence.orphans_must_end ? kFailed : kSucceeded,
            .message = fmt::format("left processes running, which were killed after {} s; have the program "
                                   "wait for them, or end them",
                                   keeper::kSecondsForOrphans),
            .killed_orphans = true};
  }
  // An app may finish in the very moment that it is told to stop.
  if (status == 0 && evidence.finish_status) return {kSucceeded};
  if (record.told_to_end) return {kInterrupted, 0, "was stopped"};
  if (WIFSIGNALED(status)) return judge_signal(status, evidence.boinc_app);
  if (const auto& pause = evidence.temporary_exit) {
    return {.kind = kGaveUp,
            .message = pause->reason.empty() ? "asked for a pause" : pause->reason,
            .retry_after = pause->delay,
            .temporary = true};
  }
  if (status != 0) return {kFailed, WEXITSTATUS(status), fmt::format("exit status {}", WEXITSTATUS(status))};
  return evidence.boinc_app ? ProcessExit{kGaveUp, 0, "exited without finishing"} : ProcessExit{kSucceeded};
}

}  // namespace

ProcessExit judge_exit(const ExitEvidence& evidence) {
  ProcessExit exit = judge_cause(evidence);
  // Without a record, the host may have gone down before the outputs reached the disk.
  if (evidence.record) exit.finish_status = evidence.finish_status;
  return exit;
}

}  // namespace stoker::client
