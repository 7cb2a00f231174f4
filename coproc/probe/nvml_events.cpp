#include "coproc/probe/nvml_events.h"

#include <poll.h>

#include <algorithm>
#include <array>

namespace stoker::coproc {
namespace {

constexpr unsigned long long kWantedEvents = nvml::kDoubleBitError | nvml::kXid | nvml::kSingleBitStorm |
                                             nvml::kRetirementFailure | nvml::kNonFatalPoison |
                                             nvml::kFatalPoison | nvml::kUnavailable | nvml::kRecoveryAction;

bool is_beyond_use(int status) { return status == nvml::kCardIsLost || status == nvml::kResetRequired; }

}  // namespace

EventNews NvmlEvents::listen_to(std::span<const std::string> uuids) {
  // By index, since a search by UUID fails as soon as it meets any card that is lost.
  unsigned count = 0;
  STOKER_CALL(driver_, nvml, nvmlDeviceGetCount_v2, &count);
  std::vector<std::string> missing{uuids.begin(), uuids.end()};
  int refusal = 0;
  for (unsigned index = 0; index < count; ++index) {
    nvml::Card* card = nullptr;
    std::array<char, 96> uuid{};
    auto call = STOKER_CALL(driver_, nvml, nvmlDeviceGetHandleByIndex_v2, index, &card);
    if (call) call = STOKER_CALL(driver_, nvml, nvmlDeviceGetUUID, card, uuid.data(), uuid.size() - 1);
    if (is_beyond_use(call.status)) refusal = call.status;
    if (call && std::erase(missing, uuid.data()) > 0) cards_[card] = uuid.data();
  }

  EventNews news;
  for (const std::string& uuid : missing) {
    if (refusal != 0) news.events.push_back({.uuid = uuid, .status = refusal});
  }
  STOKER_CALL(driver_, nvml, nvmlEventSetCreate, &set_);
  for (const auto& [card, uuid] : cards_) {
    unsigned long long types = 0;
    STOKER_CALL(driver_, nvml, nvmlDeviceGetSupportedEventTypes, card, &types);
    types &= kWantedEvents;  // One that it lacks would fail them all.
    if (set_ != nullptr && types != 0 &&
        STOKER_CALL(driver_, nvml, nvmlDeviceRegisterEvents, card, types, set_))
      news.registered[uuid] = types;
  }
  listens_ = !news.registered.empty();
  ask_cards(news.events);
  return news;
}

void NvmlEvents::take_events(unsigned milliseconds, std::vector<CardEvent>& events) {
  constexpr int kMostAtOnce = 1000;
  int taken = 0;
  for (; listens_ && taken < kMostAtOnce; ++taken) {
    nvml::Event event{};
    const unsigned wait = taken == 0 ? milliseconds : 0;
    const auto call = STOKER_CALL(driver_, nvml, nvmlEventSetWait_v2, set_, &event, wait);
    if (call.status == nvml::kTimeout) break;
    if (!call) {
      // It does not say which card, and would fail again at once.
      const std::size_t before = cards_.size();
      ask_cards(events);
      if (cards_.size() == before) ::poll(nullptr, 0, static_cast<int>(wait));
      return;
    }
    const auto card = cards_.find(event.card);
    if (card != cards_.end() && event.type != nvml::kRecoveryAction)
      events.push_back({card->second, event.type, event.xid});
  }
  // The driver knows best what an Xid has done to the card.
  if (taken > 0) ask_cards(events);
}

void NvmlEvents::ask_cards(std::vector<CardEvent>& events) {
  std::erase_if(cards_, [&](const auto& card) {
    unsigned celsius = 0;  // A question that must reach the card.
    const int status =
        STOKER_CALL(driver_, nvml, nvmlDeviceGetTemperature, card.first, nvml::kGpuSensor, &celsius).status;
    nvml::FieldValue action{.field = nvml::kRecoveryActionField};
    if (is_beyond_use(status)) {
      events.push_back({.uuid = card.second, .status = status});
    } else if (STOKER_CALL(driver_, nvml, nvmlDeviceGetFieldValues, card.first, 1, &action) &&
               action.status == nvml::kSuccess && action.value != nvml::kNoRecovery) {
      events.push_back({card.second, nvml::kRecoveryAction, action.value});
    }
    return is_beyond_use(status);
  });
}

}  // namespace stoker::coproc
