#include "client/host/watcher.h"

#include <sys/eventfd.h>

#include <algorithm>

#include "coproc/fingerprint.h"

namespace stoker::client {
namespace {

constexpr Seconds kLookEvery{10};
/// A driver that newly fails is asked this many times more before its cards are given up.
constexpr int kSecondOpinions = 2;
constexpr Seconds kSecondOpinionAfter{2};
constexpr int kMostDoublings = 8;

coproc::Inventory without_readings(coproc::Inventory inventory) {
  for (coproc::Device& device : inventory.devices) device.free_memory.reset();
  return inventory;
}

}  // namespace

DeviceWatcher::DeviceWatcher(Loop& loop, Shortages& shortages, Callback callback,
                             coproc::ProbeOptions options)
    : loop_(loop),
      shortages_(shortages),
      callback_(std::move(callback)),
      options_(std::move(options)),
      cancel_(std::make_shared<UniqueFd>(::eventfd(0, EFD_CLOEXEC))),
      timer_(loop, [this] { look(); }) {
  options_.cancel_fd = cancel_->get();
}

DeviceWatcher::~DeviceWatcher() { ::eventfd_write(cancel_->get(), 1); }

void DeviceWatcher::refresh() {
  survey_due_ = loop_.uptime();
  if (!looking_) look();
}

void DeviceWatcher::start_from(const Survey& survey) { conclude(survey); }

void DeviceWatcher::look() {
  timer_.stop();
  looking_ = true;
  const bool due = survey_due_ && *survey_due_ <= loop_.uptime();
  if (due) survey_due_.reset();
  using Found = Result<std::optional<Survey>>;
  loop_.in_background(
      [options = options_, before = fingerprint_, due, keeps_open = cancel_]() -> Found {
        if (!due && coproc::host_fingerprint(options.environment) == before) return std::nullopt;
        return take_survey(options);
      },
      lifeline_.guard([this](const Found& found) {
        if (!found) {
          survey_due_ = loop_.uptime();
          shortages_.wait(found.error(), lifeline_.guard([this] { look(); }));
        } else if (conclude(*found)) {
          Callback{callback_}((*found)->inventory);  // A copy, since it may destroy the watcher.
        }
      }));
}

bool DeviceWatcher::conclude(const std::optional<Survey>& survey) {
  looking_ = false;
  const Instant now = loop_.uptime();
  const bool newly_failing = survey && told_ && !std::ranges::includes(told_failing_, survey->failing);
  const bool doubted = newly_failing && doubts_ < kSecondOpinions;
  if (survey) {
    if (std::exchange(fingerprint_, survey->fingerprint) != survey->fingerprint) retries_ = 0;
    doubts_ = doubted ? doubts_ + 1 : 0;
    const auto delay = doubted ? kSecondOpinionAfter : retry_delay(*survey);
    if (delay) survey_due_ = std::min(survey_due_.value_or(Instant::max()), now + *delay);
  }
  survey_due_ ? timer_.start(std::clamp(*survey_due_ - now, Seconds{}, kLookEvery))
              : timer_.start_on_beat(kLookEvery);

  if (!survey || doubted) return false;
  told_failing_ = survey->failing;
  const coproc::Inventory inventory = without_readings(survey->inventory);
  return std::exchange(told_, inventory) != inventory;
}

/// Most mends change the fingerprint. These two troubles can end without a trace.
std::optional<Seconds> DeviceWatcher::retry_delay(const Survey& survey) {
  if (std::ranges::count(survey.causes, coproc::Cause::kNotReady) > 0) return 2 * kLookEvery;
  if (std::ranges::count(survey.causes, coproc::Cause::kDriverFault) == 0) {
    retries_ = 0;
    return std::nullopt;
  }
  // Each delay serves six times, so a driver that limps through the first two minutes is seen within 30 s.
  return kLookEvery * (1 << std::min(retries_++ / 6, kMostDoublings));
}

}  // namespace stoker::client
