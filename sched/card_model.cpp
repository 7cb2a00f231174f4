#include "sched/card_model.h"

#include <tuple>

namespace stoker::sched {
namespace {

int packed_capability(const coproc::Device& card) {
  const auto capability = card.compute_capability.value_or(coproc::Version{});
  return 100 * capability.major + capability.minor;
}

/// Cards of one size differ by what a display, the firmware or a new driver keeps for itself.
bool nearly_as_large(Bytes one, Bytes other) { return one.count >= other.count / 20 * 19; }

}  // namespace

CardModel CardModel::of(const coproc::Device& card) {
  const bool opencl = !card.opencl.empty() && card.opencl.front().available;
  return {.name = card.name,
          .memory = card.memory,
          .compute_capability = packed_capability(card),
          .double_precision = opencl && card.opencl.front().double_fp_config != 0,
          .integrated = card.integrated,
          .peak_flops = card.peak_fp32_flops};
}

bool CardModel::describes(const coproc::Device& card) const {
  return (name.empty() || name == card.name) && compute_capability == packed_capability(card) &&
         nearly_as_large(card.memory, memory) && nearly_as_large(memory, card.memory);
}

bool CardModel::is_equalled_by(const coproc::Device& card, bool uses_opencl) const {
  const CardModel has = of(card);
  const bool fast_enough =
      peak_flops > 0 ? has.peak_flops >= 0.95 * peak_flops : integrated || !has.integrated;
  const bool large_enough = nearly_as_large(has.memory, memory) || (integrated && !has.integrated);
  return fast_enough && large_enough && has.compute_capability >= compute_capability &&
         (has.double_precision || !double_precision || !uses_opencl);
}

bool same_model(const coproc::Device& one, const coproc::Device& other) {
  return one.vendor == other.vendor && one.name == other.name && CardModel::of(one).describes(other);
}

bool is_better_card(const coproc::Device& one, const coproc::Device& other) {
  const auto merits = [](const coproc::Device& card) {
    return std::tuple{card.peak_fp32_flops, !card.integrated, packed_capability(card), card.memory};
  };
  return merits(one) > merits(other);
}

}  // namespace stoker::sched
