#include "client/project/card_choice.h"

#include <algorithm>

namespace stoker::client::remote {

std::vector<protocol::GpuOffer> choose_cards(std::span<const coproc::Device> devices,
                                             const sched::WorkRequest& wanted) {
  std::vector<protocol::GpuOffer> offers;
  for (const sched::Resource resource : sched::kResources) {
    const std::vector<coproc::Device> cards = protocol::ranked_cards(devices, resource);
    if (cards.empty()) continue;
    const sched::ResourceRequest& own = wanted.resources[resource];
    const auto named = std::ranges::find(cards, own.describe.value_or(cards.front().id), &coproc::Device::id);
    offers.push_back({named != cards.end() ? *named : cards.front(),
                      static_cast<int>(cards.size()),
                      {own.req_secs, own.req_instances, own.estimated_delay}});
  }
  return offers;
}

}  // namespace stoker::client::remote
