#include "client/daemon/core/card_faults.h"

#include <algorithm>

namespace stoker::client {
namespace {

constexpr Seconds kFirstRest{3600};
constexpr Seconds kLongestRest{24 * 3600};
constexpr Seconds kLogAgainAfter{600};
constexpr Seconds kLengthOfAMishap{1};  // The driver tells of one in several events.
constexpr Seconds kMishapsCountFor{3600};
constexpr std::size_t kMostMishaps = 2;

/// A MIG slice shares its card's events.
const std::string& whole_card(const coproc::Device& device) {
  return device.slice_of.empty() ? device.uuid : device.slice_of;
}

}  // namespace

CardFaults::CardFaults(Loop& loop, Engine& engine, Log log, Use use)
    : loop_(loop),
      engine_(engine),
      log_(std::move(log)),
      use_(std::move(use)),
      feed_(loop, std::bind_front(&CardFaults::take, this)),
      next_try_(loop, [this] { pass_on(); }) {
  engine.on_cards_in_use = std::bind_front(&EventFeed::set_wanted, &feed_);
  engine.hear_from_cards = std::bind_front(&EventFeed::catch_up, &feed_);
}

void CardFaults::set_devices(std::vector<coproc::Device> devices) {
  for (const coproc::Device& known : devices_) {
    if (std::ranges::count(devices, known.id, &coproc::Device::id) > 0) continue;
    engine_.excuse_tasks_on(known.id, "its card has gone");
    faults_.erase(known.id);  // If it comes back, it has been reset.
  }
  devices_ = std::move(devices);
  pass_on();
}

void CardFaults::take(const coproc::CardEvent& event) {
  using enum coproc::Verdict::Blame;
  const coproc::Verdict verdict = judge(event);
  const Instant now = loop_.uptime();
  bool changed = false;
  for (const coproc::Device& device : devices_) {
    const auto fault = faults_.find(device.id);
    if (whole_card(device) != event.uuid || !device.usable() ||
        (fault != faults_.end() && !fault->second.why.empty()))
      continue;
    if (verdict.blame >= kMishap)
      engine_.excuse_tasks_on(device.id, fmt::format("its card had a fault ({})", verdict.what));
    if (verdict.blame == kCard || (verdict.blame == kMishap && is_one_too_many(device.id))) {
      set_aside(device, verdict);
      changed = true;
      continue;
    }
    const std::string line =
        fmt::format("{} reports {}{}", label(device), verdict.what,
                    verdict.blame == kProgram ? "; that is a program's fault, and not the card's" : "");
    std::erase_if(logged_, [&](const auto& one) { return one.second + kLogAgainAfter <= now; });
    if (logged_.emplace(line, now).second) log_.info("{}", line);
  }
  if (changed) pass_on();
}

bool CardFaults::is_one_too_many(coproc::DeviceId card) {
  const Instant now = loop_.uptime();
  std::vector<Instant>& times = mishaps_[card];
  std::erase_if(times, [&](Instant time) { return time + kMishapsCountFor <= now; });
  if (times.empty() || times.back() + kLengthOfAMishap <= now) times.push_back(now);
  return times.size() > kMostMishaps;
}

void CardFaults::set_aside(const coproc::Device& device, const coproc::Verdict& verdict) {
  Fault& fault = faults_[device.id];
  // A card that has worked for a day starts afresh.
  if (loop_.uptime() > fault.until + kLongestRest) fault.pause = {};
  fault.pause = std::clamp(3 * fault.pause, kFirstRest, kLongestRest);
  fault.until = loop_.uptime() + fault.pause;
  fault.why = fmt::format("it is set aside after a hardware fault ({}); {}", verdict.what, verdict.mend);
  log_.notice(
      "{} is set aside after a hardware fault ({}); {}. Its tasks are not to blame, and run again. It gets "
      "another try in {}, or when Stoker is restarted.",
      label(device), verdict.what, verdict.mend, to_string(fault.pause));
  engine_.kill_apps_on(device.id);
}

void CardFaults::pass_on() {
  const Instant now = loop_.uptime();
  std::optional<Instant> next;
  std::vector<coproc::Device> devices = devices_;
  std::vector<std::string> watched;
  for (coproc::Device& device : devices) {
    if (const auto found = faults_.find(device.id); found != faults_.end() && !found->second.why.empty()) {
      Fault& fault = found->second;
      if (fault.until <= now) {
        fault.why.clear();
        log_.info("{} gets another try", label(device));
      } else {
        device.unusable_because = fault.why;
        next = std::min(next.value_or(fault.until), fault.until);
      }
    }
    const std::string& uuid = whole_card(device);
    if (device.usable() && uuid.starts_with("GPU-") && std::ranges::count(watched, uuid) == 0)
      watched.push_back(uuid);
  }
  next ? next_try_.start(*next - now) : next_try_.stop();
  feed_.set_cards(std::move(watched));
  use_(devices);
}

}  // namespace stoker::client
