#include "visibility.h"

#include <algorithm>
#include <cstdlib>
#include <sstream>

namespace simgpu {
namespace {

using Cards = std::vector<const Card*>;

Cards in_cuda_order() {
  Cards cards = in_pci_order(&Card::cuda);
  const char* order = std::getenv("CUDA_DEVICE_ORDER");
  if (order && std::string(order) == "PCI_BUS_ID") return cards;
  const auto& forced = rig().cuda_order;
  std::ranges::stable_sort(cards, std::greater{}, &Card::peak_flops);
  std::ranges::stable_sort(
      cards, {}, [&](const Card* card) { return std::ranges::find(forced, card->id) - forced.begin(); });
  return cards;
}

// An entry is an ordinal or an unambiguous prefix of a UUID.
const Card* resolve(const std::string& entry, const Cards& ordered) {
  if (entry.starts_with("GPU-") || entry.starts_with("MIG-")) {
    Cards matches;
    for (const Card& card : rig().cards)
      if (card.cuda && card.uuid_text().starts_with(entry)) matches.push_back(&card);
    return matches.size() == 1 ? matches.front() : nullptr;
  }
  char* end = nullptr;
  const long ordinal = std::strtol(entry.c_str(), &end, 10);
  if (end == entry.c_str() || ordinal < 0 || ordinal >= std::ssize(ordered)) return nullptr;
  return ordered[ordinal];
}

// A process that can reach a MIG slice sees that one slice and nothing else.
Cards apply_mig(const Cards& cards) {
  for (const Card* card : cards) {
    if (!card->mig_parent.empty()) return {card};
    if (const Cards slices = rig().slices_of(*card); !slices.empty()) return {slices.front()};
  }
  return cards;
}

}  // namespace

Cards in_pci_order(bool Card::*driven) {
  Cards cards;
  for (const Card& card : rig().cards)
    if (card.*driven && card.mig_parent.empty()) cards.push_back(&card);
  std::ranges::stable_sort(cards, {}, &Card::pci);
  return cards;
}

std::optional<Cards> cuda_devices() {
  const Cards ordered = in_cuda_order();
  const char* filter = std::getenv("CUDA_VISIBLE_DEVICES");
  if (!filter) return apply_mig(ordered);
  Cards visible;
  std::istringstream entries(filter);
  for (std::string entry; std::getline(entries >> std::ws, entry, ',');) {
    const Card* card = resolve(entry, ordered);
    if (!card) break;  // an invalid entry hides itself and everything after it
    if (std::ranges::count(visible, card)) return std::nullopt;
    visible.push_back(card);
  }
  return apply_mig(visible);
}

}  // namespace simgpu
