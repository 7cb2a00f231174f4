#include "client/loop/shortages.h"

namespace stoker::client {
namespace {

/// A cause that has stayed away this long is news again.
constexpr Seconds kForgottenAfter{900};
constexpr std::size_t kProbeBytes = 256 << 10;  // Enough for a slot and its rows in the store.

std::string_view what_follows(Shortage shortage) {
  switch (shortage) {
    case Shortage::kDisk:
      return "nothing is lost, and Stoker carries on once the disk has room and takes writes";
    case Shortage::kDescriptors:
      return "Stoker runs fewer tasks at a time; a higher limit of open files (ulimit -n) lets it run more";
    case Shortage::kProcesses:
      return "Stoker runs fewer tasks at a time; a higher limit of processes (ulimit -u, or the container's) "
             "lets it run more";
    case Shortage::kMemory: return "Stoker runs fewer tasks at a time until the host has memory to spare";
    case Shortage::kOwnProgram:
      return "this program is a part of Stoker, and work waits until it is installed again";
    case Shortage::kNone: break;
  }
  return "Stoker tries again until that is mended";
}

/// A full disk fails each step with other words, and a library may not pass its cause on.
bool may_be_disk(const Error& error) {
  return error.shortage == Shortage::kDisk || error.shortage == Shortage::kNone;
}

}  // namespace

Shortages::Shortages(Loop& loop, Path data_dir, Log log)
    : loop_(loop), data_dir_(std::move(data_dir)), log_(std::move(log)), timer_(loop, [this] { retry(); }) {}

void Shortages::wait(const Error& error, std::function<void()> step) {
  report(error);
  (may_be_disk(error) ? disk_steps_ : steps_).push_back(std::move(step));
  if (!timer_.pending()) timer_.start(kShortageRetry);
}

void Shortages::report(const Error& error) {
  if (may_be_disk(error)) {
    if (disk_is_full_ || (!check_disk() && disk_is_full_)) return;
  }
  const Instant now = loop_.uptime();
  std::erase_if(last_seen_, [now](const auto& seen) { return now - seen.second > kForgottenAfter; });
  const std::string_view follows = what_follows(error.shortage);
  const bool by_message = error.shortage == Shortage::kNone || error.shortage == Shortage::kOwnProgram;
  const std::string cause = by_message ? error.message : std::string{follows};
  if (last_seen_.insert_or_assign(cause, now).second) log_.notice("{}; {}", error.message, follows);
}

Result<> Shortages::check_disk() {
  const Path probe = data_dir_ / "stoker_disk_probe";
  Result<> written = write_file(probe, std::string(kProbeBytes, 'x'));
  ::unlink(probe.c_str());
  if (!written && written.error().shortage == Shortage::kNone) written.error().shortage = Shortage::kDisk;
  if (!written && written.error().shortage == Shortage::kDisk) last_full_ = loop_.uptime();
  if (!written && written.error().shortage != Shortage::kDisk) {
    report(written.error());
  } else if (std::exchange(disk_is_full_, !written) == !written) {
    return written;
  } else if (written) {
    log_.info("{} can be written to again; carrying on", data_dir_.native());
  } else {
    log_.notice("{}; no task starts until {} has room and can be written to", written.error().message,
                data_dir_.native());
    if (!timer_.pending()) timer_.start(kShortageRetry);
  }
  return written;
}

void Shortages::retry_soon() {
  if (timer_.pending()) timer_.start();
}

void Shortages::retry() {
  for (const auto& step : std::exchange(steps_, {})) step();
  if (disk_is_full_ && !check_disk()) {
    timer_.start(kShortageRetry);
    return on_still_full();
  }
  for (const auto& step : std::exchange(disk_steps_, {})) step();
}

}  // namespace stoker::client
