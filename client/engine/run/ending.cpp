#include "client/engine/run/ending.h"

#include "client/engine/run/patience.h"
#include "client/loop/shortages.h"
#include "client/protocol/boinc.h"

namespace stoker::client::run {
namespace {

constexpr int kMostGiveUps = 100;
using ExitKind = ProcessExit::Kind;

sched::Exit::Kind booked_as(Outcome::Kind outcome) {
  switch (outcome) {
    case Outcome::Kind::kSucceeded: return sched::Exit::Kind::kSucceeded;
    case Outcome::Kind::kFailed: return sched::Exit::Kind::kFailed;
    case Outcome::Kind::kAborted: break;
  }
  return sched::Exit::Kind::kAborted;
}

Outcome with_status(int status) {
  return status == 0 ? Outcome{}
                     : Outcome{Outcome::Kind::kFailed, status, fmt::format("exit status {}", status)};
}

/// An app's library flushes its outputs just before or after it writes the finish file.
Outcome outcome_of_hung(const ProcessExit& exit) {
  if (exit.finish_status) return with_status(*exit.finish_status);
  return {Outcome::Kind::kFailed, boinc::kAbortedByClient,
          "called boinc_finish, but neither wrote its finish file nor exited"};
}

/// An app that has said that it failed has failed, however its process then ends.
void believe_failure(const Stopping& run, ProcessExit& exit) {
  if (run.finished.value_or(0) == 0) return;
  exit.kind = ExitKind::kFailed;
  exit.exit_status = *run.finished;
  exit.message = with_status(*run.finished).message;
  if (run.shortage) exit.shortage = run.shortage;
}

/// A host may always be short of processes, so a task that fails there is not excused for ever.
void excuse_for_shortage(event::Exited& exited) {
  ProcessExit& exit = exited.exit;
  if (exit.kind != ExitKind::kFailed || !exit.shortage) return;
  const bool may_last = exit.shortage->shortage == Shortage::kProcesses;
  exit.kind = may_last ? ExitKind::kGaveUp : ExitKind::kInterrupted;
  exit.retry_after = may_last ? kShortageRetry * exited.give_ups : Seconds{};
  exit.message += may_last ? ", while the host was short of processes" : ", while the disk took no writes";
}

/// A failure on standby costs no task anyway, and says more about standby than about tuning. A temporary
/// exit is how a BOINC app says that it lacks video memory.
bool is_excused(const Stopping& run, const ProcessExit& exit) {
  return (exit.kind == ExitKind::kFailed || exit.temporary) && exit.excused && !run.aborted && !run.standby;
}

Step run_again(const Stopping& run, const ProcessExit& exit) {
  const std::string text = exit.message + "; sharing its card may be the cause, so it runs again";
  Step step{NoRun{}, {effect::Say{Severity::kInfo, text}}};
  if (exit.kind == ExitKind::kFailed) step.effects.emplace_back(effect::DropFailure{exit.lost_server});
  step.effects.emplace_back(effect::Requeue{});
  if (run.booked) {
    step.effects.emplace_back(effect::Unbook{{.kind = sched::Exit::Kind::kExcused,
                                              .retry_after = exit.retry_after,
                                              .retry_reason = exit.message,
                                              .peak_memory = exit.peak_memory}});
  }
  return step;
}

/// It does not count against the task or its app, however the process ended.
Step after_card_fault(const Stopping& run, const event::Exited& exited) {
  Step step{NoRun{},
            {effect::Say{Severity::kInfo, exited.card_fault + ", so it runs again"}, effect::SuspectCards{}}};
  if (exited.exit.kind == ExitKind::kFailed) step.effects.emplace_back(effect::DropFailure{});
  step.effects.emplace_back(effect::Requeue{});
  if (run.booked) step.effects.emplace_back(effect::Unbook{{sched::Exit::Kind::kInterrupted}});
  return step;
}

/// None if the task is to run again.
std::optional<Outcome> outcome_of(const Stopping& run, const event::Exited& exited) {
  const ProcessExit& exit = exited.exit;
  if (run.aborted) return run.aborted;
  if (exit.kind == ExitKind::kSucceeded) return Outcome{.message = exit.killed_orphans ? exit.message : ""};
  if (run.hung && !exit.shortage) return outcome_of_hung(exit);
  if (run.standby || exit.kind == ExitKind::kInterrupted) return std::nullopt;
  if (exit.kind == ExitKind::kFailed) return Outcome{Outcome::Kind::kFailed, exit.exit_status, exit.message};
  if (exited.give_ups < kMostGiveUps) return std::nullopt;
  return Outcome{
      Outcome::Kind::kFailed, boinc::kTooManyExits,
      fmt::format("exited {} times without a checkpoint; the last time: {}", kMostGiveUps + 1, exit.message)};
}

/// The first failure says so, and the breaker keeps the next few from becoming a queue.
effect::Say explain(const Refusal& refusal, Outcome& outcome) {
  if (refusal.what.empty()) return {Severity::kInfo, "ran confined; " + refusal.mend};
  outcome.message += "; " + refusal.what;
  return {Severity::kNotice, fmt::format("{}; {}", refusal.what, refusal.mend)};
}

Step requeue(const Stopping& run, const event::Exited& exited, std::vector<Effect> effects) {
  const ProcessExit& exit = exited.exit;
  const bool by_itself = exit.kind != ExitKind::kInterrupted;
  const bool standby_failed = run.standby && by_itself && !exit.shortage;
  const bool gave_up = !run.standby && by_itself;
  if (gave_up && !exit.shortage) {
    effects.emplace_back(effect::Say{Severity::kNotice, fmt::format("{}; it starts again in {}", exit.message,
                                                                    to_string(exit.retry_after))});
  } else if (!exit.message.empty()) {
    effects.emplace_back(
        effect::Say{Severity::kInfo, (standby_failed ? "left standby: " : "") + exit.message});
  }
  effects.emplace_back(effect::Requeue{gave_up});
  const sched::Exit interrupted{.kind = sched::Exit::Kind::kInterrupted,
                                .retry_after = exit.retry_after,
                                .retry_reason = exit.message,
                                .peak_memory = exit.peak_memory,
                                .gives_up_again = gave_up && !exit.shortage && exited.give_ups > 0};
  if (run.booked) {
    effects.emplace_back(
        effect::Unbook{standby_failed ? sched::Exit{sched::Exit::Kind::kStandbyFailed} : interrupted});
  }
  return {NoRun{}, std::move(effects)};
}

}  // namespace

Step after_exit(const Stopping& run, event::Exited exited, Instant now) {
  believe_failure(run, exited.exit);
  excuse_for_shortage(exited);
  const ProcessExit& exit = exited.exit;
  std::vector<Effect> effects;
  if (run.removed) {
    if (run.booked) effects.emplace_back(effect::Unbook{{sched::Exit::Kind::kAborted, exit.progress}});
    if (!run.booked) effects.emplace_back(effect::Unqueue{});
    effects.emplace_back(effect::FreeSlot{});
    return {NoRun{}, std::move(effects)};
  }
  if (!exited.card_fault.empty() && exit.kind != ExitKind::kSucceeded && !run.aborted && run.finished != 0)
    return after_card_fault(run, exited);
  if (is_excused(run, exit)) return run_again(run, exit);
  if (exit.shortage) effects.emplace_back(effect::RunFewer{*exit.shortage});
  if (exit.kind == ExitKind::kFailed) effects.emplace_back(effect::SuspectCards{});
  auto outcome = outcome_of(run, exited);
  if (!outcome) return requeue(run, exited, std::move(effects));

  if (exit.refusal && !run.aborted) effects.emplace_back(explain(*exit.refusal, *outcome));
  outcome->run_time = std::max(outcome->run_time, exit.progress.run_time);
  outcome->cpu_time = std::max(outcome->cpu_time, exit.progress.cpu_time);
  outcome->peak_memory = exit.peak_memory;
  if (run.booked) {
    const bool in_vain = outcome->kind == Outcome::Kind::kSucceeded && exited.bad_outputs;
    effects.emplace_back(effect::Unbook{{.kind = booked_as(in_vain ? Outcome::Kind::kFailed : outcome->kind),
                                         .progress = exit.progress,
                                         .process_stays = exit.process_stays,
                                         .peak_memory = exit.peak_memory}});
  } else {
    effects.emplace_back(effect::Unqueue{});
  }
  effects.emplace_back(effect::SyncOutputs{});
  return {Syncing{std::move(*outcome), Syncing::Stage::kUnderWay, now + kTimeToSync}, std::move(effects)};
}

/// The source hears of an outcome a turn later, so that it is not called back from inside its own call.
Step without_process(const Stopping& run, ProcessExit cause, Instant now) {
  Step step = after_exit(run, {std::move(cause)}, now);
  if (auto* syncing = std::get_if<Syncing>(&step.next)) {
    *syncing = {syncing->outcome, Syncing::Stage::kDue, now};
    step.effects.pop_back();  // SyncOutputs
  }
  return step;
}

}  // namespace stoker::client::run
