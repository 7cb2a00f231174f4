#include "client/engine/disk_guard.h"

namespace stoker::client {
namespace {

constexpr Seconds kDiskRetry{3};
constexpr std::size_t kProbeBytes = 256 << 10;  // Enough for a slot and its rows in the store.

}  // namespace

DiskGuard::DiskGuard(Loop& loop, Path data_dir, Log log)
    : data_dir_(std::move(data_dir)), log_(std::move(log)), timer_(loop, [this] { retry(); }) {}

bool DiskGuard::check() {
  const Path probe = data_dir_ / "stoker_disk_probe";
  const Result<> written = write_file(probe, std::string(kProbeBytes, 'x'));
  ::unlink(probe.c_str());
  if (written.has_value() == writable_) return writable_;
  writable_ = written.has_value();
  if (writable_) {
    log_.info("{} can be written to again; carrying on", data_dir_.native());
  } else {
    log_.notice("{}; no task starts until {} has room and can be written to", written.error().message,
                data_dir_.native());
    timer_.start(kDiskRetry);
  }
  return writable_;
}

void DiskGuard::retry_later(std::function<void()> step) {
  steps_.push_back(std::move(step));
  if (!timer_.pending()) timer_.start(kDiskRetry);
}

void DiskGuard::retry() {
  if (!check()) return timer_.start(kDiskRetry);
  for (const auto& step : std::exchange(steps_, {})) step();
}

}  // namespace stoker::client
