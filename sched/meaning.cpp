#include "sched/meaning.h"

#include <algorithm>

namespace stoker::sched {
namespace {

struct Meaning {
  Cause cause;
  std::string_view text;
};

constexpr Meaning kMeanings[] = {
    {Cause::kStandby,
     "The next task loads its files while the last one finishes, so that the card does not wait between "
     "them."},
    {Cause::kStopping, "The app has been asked to save its work and quit."},
    {Cause::kHalted, "The task is suspended but still loaded, and will go on from exactly where it is."},
    {Cause::kParking,
     "The task is moving out of the card's memory, so that the card is free and no work is lost."},
    {Cause::kParked, "The task is suspended and has left the card, and will go on from exactly where it is."},
    {Cause::kRestoring, "The task is moving back into the card's memory, and runs again in a moment."},
    {Cause::kReleased,
     "The task has finished its part on the card, so another task can have the card already."},
    {Cause::kFinishing, "The result is complete, and is taken in once the app has closed."},
    {Cause::kHung,
     "The app shows no sign of life. Suspend and resume the task to start it again from its last checkpoint, "
     "or abort it."},
    {Cause::kWrongCard,
     "The app has ignored which card it was given. <isolate_cards> in stoker.xml hides the other cards from "
     "it."},
    {Cause::kTuning,
     "Stoker measures how many tasks at once get the most work out of this card. `stoker tuning` shows the "
     "results."},
    {Cause::kNotTuned,
     "Your own setting says how many tasks share the card, so Stoker does not look for a better number."},
    {Cause::kIdle, "There are tasks here, but something keeps each of them off this card."},
    {Cause::kNoTasks,
     "There is nothing here for this card to do until a project sends work, or you submit some."},
    {Cause::kReady, "The task can start as soon as its turn comes."},
    {Cause::kDownloading,
     "A task starts only once all its files are here. `stoker transfers` shows how they are getting on."},
    {Cause::kTaskSuspended,
     "The task stays as it is until you resume it. Meanwhile its project is not asked for new tasks."},
    {Cause::kProjectSuspended, "None of the project's tasks runs until you resume it."},
    {Cause::kPostponed, "The app could not go on just now, and has asked for another try later."},
    {Cause::kNoVersion, "The project has not sent a program that this computer can run the task with."},
    {Cause::kNoCard,
     "The task was made for a kind of card that Stoker cannot see. `stoker doctor` looks for the cause."},
    {Cause::kUnusable,
     "The card is there, but Stoker cannot compute on it. A card that was set aside after a fault gets "
     "another try later, or when Stoker is restarted. For any other, `stoker doctor` says what to mend."},
    {Cause::kRequirement, "The card or its driver is not up to what the app needs."},
    {Cause::kSwitchedOff,
     "One of your settings takes this card out of use. Change the line that is named to use it again."},
    {Cause::kExcluded,
     "One of your settings keeps this app or project off the card. Change the line that is named to allow "
     "it."},
    {Cause::kNotAllowed,
     "One of your settings reserves the card for certain apps or projects, and this is not among them."},
    {Cause::kTooFewCards,
     "The task uses several cards at once, and this computer does not have that many that suit it."},
    {Cause::kNoPeers, "The task needs cards that are directly linked to each other, and these are not."},
    {Cause::kOwnCard,
     "The task's saved work may not be valid on another card, so it waits for the one that it began on."},
    {Cause::kLessCapable, "The project chose this program for a better card, and it might fail on this one."},
    {Cause::kSetAside,
     "Tasks kept failing, so Stoker has stopped for a while rather than spoil the rest. It tries again by "
     "itself; `stoker log` says what it suspects."},
    {Cause::kPaused,
     "Computing is suspended here for the reason given, and goes on when that ends. `stoker resume` ends a "
     "suspension of your own."},
    {Cause::kShortage,
     "The computer has run out of something that each task needs, so fewer run until there is more."},
    {Cause::kOnTrial, "Tasks have failed lately, so they start one by one until one of them succeeds."},
    {Cause::kOthersTry,
     "Tasks have failed here, and Stoker is finding out whether the card or the tasks are to blame."},
    {Cause::kOtherModel,
     "The project meant this task for another of your cards. This one helps out when it has nothing else to "
     "do."},
    {Cause::kUntried,
     "Stoker does not know yet whether the app works on this card, so it risks only one task."},
    {Cause::kLimit,
     "One of your settings limits how many of these tasks run at once. The next starts when one ends."},
    {Cause::kCardLimit,
     "One of your settings limits how many of these tasks share this card. The next starts when one ends."},
    {Cause::kCardBusy, "The card is in use, and this task gets it later."},
    {Cause::kTurn,
     "Apps take turns on a card that several tasks share, since they would slow each other down."},
    {Cause::kHeld,
     "The card is left to empty, because otherwise small tasks would keep a large one waiting for ever."},
    {Cause::kCpuBacklog,
     "Earlier tasks are still finishing their work on the CPUs, and more would only pile up behind them."},
    {Cause::kNotExited, "The last task has finished, but keeps its memory until its program has closed."},
    {Cause::kVideoMemory,
     "The card has too little memory free for this task. It starts when others have left, or on a larger "
     "card."},
    {Cause::kVideoMemoryTaken,
     "Programs other than Stoker's tasks are using the card's memory. The task starts when they free it."},
    {Cause::kMeasuring, "Stoker is checking that the task will fit, which takes a moment."},
    {Cause::kExclusive,
     "The card's driver is set to admit one program at a time. `nvidia-smi -c DEFAULT` lifts that."},
    {Cause::kHostMemory,
     "The task would take more of the computer's memory than is free, or than your computing preferences "
     "allow."},
    {Cause::kCpus, "All the processors that your computing preferences allow are taken."},
    {Cause::kTooSlow, "This card would miss the task's deadline, so the task waits for a faster one."},
    {Cause::kCardsAreFaster, "The task is done sooner by waiting for a card than by starting on a CPU now."},
    {Cause::kTeamBusy, "The task uses several cards at once, and starts when all of them are free."},
    {Cause::kBehind, "Tasks of one app run in the order of their deadlines."},
    {Cause::kShare,
     "Projects take turns, so that over some days each gets its resource share. `stoker share` changes it."},
    {Cause::kBackup, "A project with a resource share of 0 only fills in when no other project has work."},
    {Cause::kDeadlineAtRisk, "A task that might be late runs at high priority, ahead of the others."},
    {Cause::kBufferLow,
     "Less work is stored than your work buffer asks for, so the project is asked for more."},
    {Cause::kInstanceIdle, "A card or a CPU has nothing to do, so the project is asked for work at once."},
    {Cause::kNoCpuNeeded, "This project's tasks hardly compute, so one of them runs beside all other work."},
    {Cause::kBufferFull,
     "Enough work is stored already. `stoker buffer` changes how much, and `stoker stock-up` fetches more "
     "for once."},
    {Cause::kBarred, "Stoker asks this project for new tasks again when the reason given no longer holds."},
    {Cause::kRefused,
     "The project has no app for this kind of processor, or it is switched off in your preferences on the "
     "project's web site."},
    {Cause::kBackedOff,
     "The project had no tasks available, so Stoker waits before it asks again. `stoker update` asks now."},
    {Cause::kOthersFirst,
     "Another project has had less than its resource share, so that one is asked for work first."},
    {Cause::kAskedLater,
     "A project can be told about only one model of card at a time, so the cards take turns to ask."},
    {Cause::kEnoughQueued,
     "One of your settings limits how many of these tasks run at once, so more of them would only wait."},
    {Cause::kUploadsLate,
     "Results that are past their deadline still cannot be uploaded. `stoker transfers` shows why, and "
     "`stoker retry` tries again."},
    {Cause::kNoDevice, "This computer has no processor of that kind."},
};

}  // namespace

std::string_view meaning_of(Cause cause) {
  const auto* found = std::ranges::find(kMeanings, cause, &Meaning::cause);
  return found != std::end(kMeanings) ? found->text : std::string_view{};
}

}  // namespace stoker::sched
