#include "client/project/card_choice.h"

#include <algorithm>

namespace stoker::client::remote {
namespace {

const sched::CardNeed* need_of(const sched::ResourceRequest& wanted, const coproc::Device& card) {
  const auto need = std::ranges::find(wanted.cards, card.id, &sched::CardNeed::card);
  return need == wanted.cards.end() ? nullptr : &*need;
}

protocol::Want sum_needs(const sched::ResourceRequest& wanted, std::span<const coproc::Device> cards,
                         const coproc::Device& described) {
  protocol::Want want{.delay = wanted.estimated_delay};
  for (const coproc::Device& card : cards) {
    const sched::CardNeed* need = need_of(wanted, card);
    if (need == nullptr || !protocol::ProvenNeeds::of(described).met_by(card)) continue;
    // The server counts in the time of the card that it is told of.
    const bool comparable = card.peak_fp32_flops > 0 && described.peak_fp32_flops > 0;
    want.seconds += need->req_secs * (comparable ? card.peak_fp32_flops / described.peak_fp32_flops : 1);
    want.instances += need->req_instances;
  }
  return want;
}

}  // namespace

std::vector<protocol::GpuOffer> choose_cards(std::span<const coproc::Device> devices,
                                             sched::WorkRequest& wanted) {
  std::vector<protocol::GpuOffer> offers;
  for (const sched::Resource resource : sched::kResources) {
    const std::vector<coproc::Device> cards = protocol::ranked_cards(devices, resource);
    if (cards.empty()) continue;
    sched::ResourceRequest& own = wanted.resources[resource];
    const auto needy = std::ranges::find_if(
        cards, [&](const coproc::Device& card) { return need_of(own, card) != nullptr; });
    const coproc::Device& described = needy != cards.end() ? *needy : cards.front();
    own.describe = described.id;
    offers.push_back({described, static_cast<int>(cards.size()), sum_needs(own, cards, described)});
  }
  return offers;
}

}  // namespace stoker::client::remote
