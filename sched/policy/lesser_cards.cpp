#include "sched/policy/lesser_cards.h"

#include <tuple>

#include "base/text.h"

namespace stoker::sched::policy {
namespace {

using coproc::Device;

/// The compute capability, or else the OpenCL version.
double generation_of(const Device& card) {
  if (const auto& capability = card.compute_capability) return capability->major + capability->minor / 100.0;
  if (card.opencl.empty()) return 0;
  const auto words = split(card.opencl.front().device_version, ' ');
  return words.size() > 1 ? parse_real(words[1]).value_or(0) : 0;
}

/// An integrated GPU's memory is the host's, and says nothing of its worth.
auto merit_of(const Device& card) {
  return std::tuple{!card.integrated, generation_of(card), card.memory, card.peak_fp32_flops};
}

bool is_like(const Device& card, const Device& best) {
  const double size =
      static_cast<double>(card.memory.count) / static_cast<double>(std::max(best.memory, Bytes{1}).count);
  return card.integrated == best.integrated && generation_of(card) == generation_of(best) && size >= 0.7;
}

}  // namespace

void find_lesser_cards(World& world) {
  Rules& rules = world.rules;
  rules.lesser_cards.clear();
  if (!rules.best_cards_only) return;
  std::vector<const Device*> in_use;
  std::map<coproc::Vendor, const Device*> best;
  for (const Card& card : world.bookings.cards()) {
    if (card.is_cpu() || !card.device.usable() || switched_off(rules, card.device)) continue;
    in_use.push_back(&card.device);
    const Device*& so_far = best[card.device.vendor];
    if (so_far == nullptr || merit_of(*so_far) < merit_of(card.device)) so_far = &card.device;
  }
  for (const Device* card : in_use) {
    const Device* model = best.at(card->vendor);
    if (card != model && !is_like(*card, *model)) rules.lesser_cards.push_back(card->id);
  }
}

}  // namespace stoker::sched::policy
