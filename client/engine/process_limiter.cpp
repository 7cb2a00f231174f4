#include "client/engine/process_limiter.h"

#include <algorithm>

namespace stoker::client {
namespace {

constexpr Seconds kLongestPause{600};

std::string lack_in_words(Shortage shortage) {
  switch (shortage) {
    case Shortage::kDescriptors: return "open files";
    case Shortage::kProcesses: return "processes";
    case Shortage::kMemory: return "memory";
    case Shortage::kOwnProgram: return "its program stoker-keeper";
    case Shortage::kDisk:
    case Shortage::kNone: break;
  }
  return "disk space";
}

}  // namespace

ProcessLimiter::ProcessLimiter(Loop& loop, Shortages& shortages, Hooks hooks)
    : loop_(loop), shortages_(shortages), hooks_(std::move(hooks)), timer_(loop, [this] { try_more(); }) {}

void ProcessLimiter::run_fewer(const Error& shortage) {
  shortages_.report(shortage);
  if (shortage.shortage == Shortage::kProcesses) last_lack_of_processes_ = {loop_.uptime(), shortage};
  for_all_ = shortage.shortage == Shortage::kDisk || shortage.shortage == Shortage::kOwnProgram;
  limit_ = {for_all_ ? 0 : hooks_.count_processes(), lack_in_words(shortage.shortage)};
  // One task too many may take the last process or the last memory from those that run, so such tries become
  // rare. Descriptors are counted before a start, and a try costs nothing.
  const bool try_may_harm = limit_->most > 0 && shortage.shortage != Shortage::kDescriptors;
  if (!try_may_harm) pause_ = kShortageRetry;
  if (try_may_harm && raise_by_ > 1) pause_ = std::min(2 * pause_, kLongestPause);
  raise_by_ = 1;
  pass_on();
  timer_.start(pause_);
}

void ProcessLimiter::retry_soon() {
  if (limit_ && for_all_) timer_.start();
}

void ProcessLimiter::bar_starts(const std::optional<Error>& shortage) {
  std::optional<sched::ProcessLimit> bar;
  if (shortage) bar = {0, lack_in_words(shortage->shortage)};
  if (std::exchange(bar_, bar) != bar) pass_on();
}

Result<> ProcessLimiter::check_processes_since(Instant since) const {
  if (!last_lack_of_processes_ || last_lack_of_processes_->first <= since) return {};
  return fail(last_lack_of_processes_->second);
}

void ProcessLimiter::try_more() {
  if (shortages_.disk_is_full()) return timer_.start(kShortageRetry);
  const int processes = hooks_.count_processes();
  // A limit that was raised and has not been reached holds nothing back.
  if (for_all_ || (raise_by_ > 1 && processes < limit_->most)) {
    limit_.reset();
    raise_by_ = 1;
  } else {
    limit_->most += std::exchange(raise_by_, 2 * raise_by_);
    timer_.start(pause_);
  }
  pass_on();
}

}  // namespace stoker::client
