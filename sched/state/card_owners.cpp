#include "sched/state/card_owners.h"

namespace stoker::sched::policy {
namespace {

constexpr Seconds kLoadOutlastsOwner{5};

}  // namespace

std::vector<DeviceId> CardOwners::set(Claims claims) {
  const Claims before = std::exchange(claims_, std::move(claims));
  std::vector<DeviceId> left;
  for (const auto* others : {&before.taken, &before.with_daemon}) {
    for (const auto& [card, why] : *others) {
      if (taken(card) || with_daemon(card)) continue;
      left.push_back(card);
      left_at_[card] = clock_.now();
    }
  }
  pauses_.clear();
  for (const auto& [card, why] : claims_.with_daemon) {
    if (claimed(card)) pauses_[card] = {Pause::Manner::kHold, why};
  }
  for (const auto& [card, why] : claims_.taken) pauses_[card] = {Pause::Manner::kStop, why};
  return left;
}

bool CardOwners::may_use(const Card& card) const {
  return !claims_.asks_first || card.is_cpu() || claimed(card.id());
}

const Pause* CardOwners::pause(DeviceId card) const {
  const auto found = pauses_.find(card);
  return found != pauses_.end() ? &found->second : nullptr;
}

bool CardOwners::explains_load(DeviceId card) const {
  const auto left = left_at_.find(card);
  return taken(card) || with_daemon(card) ||
         (left != left_at_.end() && clock_.now() < left->second + kLoadOutlastsOwner);
}

}  // namespace stoker::sched::policy
