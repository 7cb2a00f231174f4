#include "sched/state/card_loads.h"

namespace stoker::sched::policy {
namespace {

constexpr double kBusyFrom = 0.1;
constexpr Bytes kLeastContext = mib(200);
constexpr Seconds kLoadHolds{10};
constexpr Seconds kLoadWait{2};
constexpr Seconds kOwnLoadLasts{5};

CardLoads::Load load_in(const coproc::Device& device, const coproc::Reading& reading) {
  if (reading.utilisation.value_or(0) >= kBusyFrom) return CardLoads::Load::kBusy;
  // A desktop's windows are always there, and compute nothing.
  const Bytes least = device.drives_display ? gib(1) : kLeastContext;
  const auto holds_much = [&](const coproc::CardUser& user) {
    return user.memory ? *user.memory >= least : !device.drives_display;
  };
  return std::ranges::any_of(reading.users, holds_much) ? CardLoads::Load::kMemory : CardLoads::Load::kNone;
}

}  // namespace

void CardLoads::note_reading(const Card& card, const coproc::Reading* reading) {
  // NVIDIA's cards are read apart from the others, and may be in the next round.
  if (reading == nullptr && card.device.cuda) return;
  Gauge& gauge = gauges_[card.id()];
  gauge = {gauge.load, clock_.now()};
  if (reading != nullptr && card.residents.empty() && clock_.now() > card.used_at + kOwnLoadLasts)
    gauge.load = load_in(card.device, *reading);
}

void CardLoads::await_reading(const Card& card, PlanBuilder& plan) {
  Gauge& gauge = gauges_[card.id()];
  if (clock_.now() >= std::max(gauge.read_at, gauge.awaited_until) + kLoadHolds)
    gauge.awaited_until = clock_.now() + kLoadWait;
  if (!awaited(card.id())) return;
  plan.want_readings_soon();
  plan.wake_at(gauge.awaited_until);
}

bool CardLoads::awaited(DeviceId card) const {
  const auto found = gauges_.find(card);
  return found != gauges_.end() && clock_.now() < found->second.awaited_until;
}

CardLoads::Load CardLoads::of(DeviceId card) const {
  const auto found = gauges_.find(card);
  return found != gauges_.end() ? found->second.load : Load::kNone;
}

}  // namespace stoker::sched::policy
