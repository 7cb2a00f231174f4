#include "sched/reason.h"

#include <fmt/format.h>

#include <algorithm>

namespace stoker::sched {
namespace {

struct Wording {
  Cause cause;
  std::string_view name;
  std::string_view text;  ///< {0} subject, {1} need, {2} have, {3} until.
};

constexpr Wording kWordings[] = {
    {Cause::kRunning, "running", "running {0}"},
    {Cause::kStandby, "standby", "started early, and takes over {0} the moment it comes free"},
    {Cause::kStopping, "stopping", "being stopped: {0}"},
    {Cause::kHalted, "halted", "halted in memory: {0}"},
    {Cause::kParking, "parking", "being parked: {0}"},
    {Cause::kParked, "parked", "parked, with {1} of video memory kept in main memory: {0}"},
    {Cause::kRestoring, "restoring", "was parked, and is going back to {0}"},
    {Cause::kTaskCount, "task_count", "{0} here, {2} running"},
    {Cause::kReleased, "released", "done with {0}, and computing on a CPU"},
    {Cause::kFinishing, "finishing", "done computing, and about to exit"},
    {Cause::kHung, "hung", "seems hung: no progress, CPU use or GPU use for {2}"},
    {Cause::kWrongCard, "wrong_card", "was given {1}, but really uses {2}"},
    {Cause::kTuning, "tuning", "{0}"},
    {Cause::kNotTuned, "not_tuned", "not tuned, since {0} sets the tasks at once to {1}"},
    {Cause::kWaiting, "waiting", "waiting"},
    {Cause::kIdle, "idle", "idle, because no waiting task can start on it"},
    {Cause::kNoTasks, "no_tasks", "idle, because no task is waiting"},
    {Cause::kReady, "ready", "nothing is in the way"},
    {Cause::kDownloading, "downloading", "its files are still being downloaded"},
    {Cause::kTaskSuspended, "task_suspended", "you have suspended it"},
    {Cause::kProjectSuspended, "project_suspended", "the project {0} is suspended"},
    {Cause::kPostponed, "postponed", "the app asked to be started again at {3} ({0})"},
    {Cause::kNoVersion, "no_version", "its app has no program for this host"},
    {Cause::kNoCard, "no_card", "needs {0}, and this host has none at present"},
    {Cause::kUnusable, "unusable", "cannot be used: {0}"},
    {Cause::kRequirement, "requirement", "{0} needs {1}, but this has {2}"},
    {Cause::kSwitchedOff, "switched_off", "switched off by a setting"},
    {Cause::kExcluded, "excluded", "a setting keeps {0} off this card"},
    {Cause::kNotAllowed, "not_allowed", "a setting keeps this card for other work than {0}"},
    {Cause::kTooFewCards, "too_few_cards", "needs {1} cards at once, but only {2} can run it"},
    {Cause::kNoPeers, "no_peers", "needs {1} cards that {0}, and there are no such cards"},
    {Cause::kOwnCard, "own_card", "it goes back to {0}, where it made its checkpoint"},
    {Cause::kLessCapable, "less_capable",
     "the project has sent this build only for {0}, and this card is slower, smaller or older"},
    {Cause::kSetAside, "set_aside", "{0} is set aside after {2} failed tasks in a row, until {3}"},
    {Cause::kPaused, "paused", "{0}"},
    {Cause::kShortage, "shortage", "Stoker is short of {0}, and can run {2} for now"},
    {Cause::kOnTrial, "on_trial", "after {2} failed tasks in a row, {0} gets one task at a time"},
    {Cause::kOthersTry, "others_try",
     "after {2} failed tasks in a row, it waits to see how the next fares on another card"},
    {Cause::kOtherModel, "other_model", "it was sent for {0}, and this card takes work of its own first"},
    {Cause::kUntried, "untried",
     "{0} was not sent for this model of card, which gets one task at a time until one has succeeded"},
    {Cause::kLimit, "limit", "{0} may run only {1} at a time, and has reached that"},
    {Cause::kCardLimit, "card_limit", "{0} may run only {1} at a time on this card, and has reached that"},
    {Cause::kCardBusy, "card_busy", "busy with {0}"},
    {Cause::kTurn, "turn", "tasks of {0} share it, and their turn lasts another {2}"},
    {Cause::kHeld, "held", "kept free for {0}, which is ahead in the queue and needs more room"},
    {Cause::kCpuBacklog, "cpu_backlog",
     "{0} that are done with their cards still need {1} CPUs, and tasks may use {2}"},
    {Cause::kNotExited, "not_exited", "done here but not yet exited, and so still holding {1}: {0}"},
    {Cause::kVideoMemory, "video_memory", "needs {1} of video memory, but only {2} is free"},
    {Cause::kVideoMemoryTaken, "video_memory_taken",
     "needs {1} of video memory, but only {2} is free, as other programs hold {0}"},
    {Cause::kMeasuring, "measuring", "its free video memory is being measured"},
    {Cause::kExclusive, "exclusive", "takes one process at a time (exclusive mode), and {0} is still there"},
    {Cause::kHostMemory, "host_memory", "needs {1} of main memory, but only {2} is free for tasks"},
    {Cause::kCpus, "cpus", "needs {1} of the CPUs, but {2} are free"},
    {Cause::kTooSlow, "too_slow", "would take {1} here, with the deadline {2} away; a faster card can do it"},
    {Cause::kCardsAreFaster, "cards_are_faster", "the cards will get to it before a CPU could finish it"},
    {Cause::kTeamBusy, "team_busy", "free, but the task needs {1} cards at once and the others are not"},
    {Cause::kBehind, "behind", "{0} ahead of it"},
    {Cause::kShare, "share", "has had {2}% of recent computing, for a resource share of {1}%"},
    {Cause::kBackup, "backup", "a backup project (share 0), used only when no other has work"},
    {Cause::kDeadlineAtRisk, "deadline_at_risk", "{0} could miss a deadline ({3}) and so goes first"},
    {Cause::kBufferLow, "buffer_low", "work is wanted: {2} is queued, and the buffer is {1}"},
    {Cause::kInstanceIdle, "instance_idle", "a task is wanted, because {0} is idle"},
    {Cause::kNoCpuNeeded, "no_cpu_needed", "a task is wanted, because its tasks take no CPU"},
    {Cause::kBufferFull, "buffer_full", "not asked for work: {2} is queued, and more is fetched below {1}"},
    {Cause::kBarred, "barred", "not asked for work: {0}"},
    {Cause::kRefused, "refused", "not asked for work: the project or your preferences there rule this out"},
    {Cause::kBackedOff, "backed_off", "not asked for work until {3}, because it had none last time"},
    {Cause::kOthersFirst, "others_first", "not asked for work: {0} is further behind its share"},
    {Cause::kAskedLater, "asked_later",
     "work is wanted, after the request for {0}: each describes one model"},
    {Cause::kEnoughQueued, "enough_queued", "not asked for work: {0} has as much queued as it can run"},
    {Cause::kUploadsLate, "uploads_late", "not asked for work: finished tasks are overdue for upload"},
    {Cause::kNoDevice, "no_device", "not asked for work: there is no such device to run it"},
};

const Wording& wording_of(Cause cause) { return *std::ranges::find(kWordings, cause, &Wording::cause); }

}  // namespace

std::string_view name_of(Cause cause) { return wording_of(cause).name; }

std::string to_string(const Quantity& quantity) {
  if (const auto* number = std::get_if<double>(&quantity)) return fmt::format("{:.4g}", *number);
  if (const auto* size = std::get_if<Bytes>(&quantity)) return stoker::to_string(*size);
  if (const auto* span = std::get_if<Seconds>(&quantity)) return stoker::to_string(*span);
  if (const auto* text = std::get_if<std::string>(&quantity)) return *text;
  return {};
}

std::string to_string(const Reason& reason) {
  std::string text =
      fmt::format(fmt::runtime(wording_of(reason.cause).text), reason.subject, to_string(reason.need),
                  to_string(reason.have), reason.until ? stoker::to_string(*reason.until) : "");
  if (reason.where) text += fmt::format(" ({})", stoker::to_string(*reason.where));
  return text;
}

}  // namespace stoker::sched
