// What a server learns of a card, and so all that its choice of a version can depend on.
//
// A plan class stays on the server, and may have upper limits as well as lower ones. So a version is known to
// suit only the models that it was sent for. Keeping just the least of them was turned down: it sends a build
// for old cards to new ones.
#pragma once

#include <string>

#include "coproc/device.h"

namespace stoker::sched {

struct CardModel {
  std::string name;  ///< Empty where only the figures were kept, as by BOINC.
  Bytes memory;
  int compute_capability = 0;  ///< 100 * major + minor.
  bool double_precision = false;
  bool integrated = false;
  double peak_flops = 0;  ///< 0 if unknown.

  [[nodiscard]] static CardModel of(const coproc::Device& card);
  /// Whether the card is of this model.
  [[nodiscard]] bool describes(const coproc::Device& card) const;
  /// Whether the card passes every lower limit that this model does.
  [[nodiscard]] bool is_equalled_by(const coproc::Device& card, bool uses_opencl) const;
};

/// A model for which a server has sent a version.
struct SentFor : CardModel {
  double flops = 0;  ///< The server's latest guess at the version's speed on it. 0 if unknown.
  int pooled = 0;    ///< From BOINC's state: how many of the vendor's cards it took for this one.
};

/// Adds the card's model to `models`, a vector of SentFor, or renews it. Returns its place there.
template <class Models>
std::size_t note_sending(Models& models, const coproc::Device& card, double flops) {
  std::size_t index = 0;
  while (index < models.size() && (models[index].name != card.name || !models[index].describes(card)))
    ++index;
  if (index == models.size()) models.emplace_back();
  static_cast<SentFor&>(models[index]) = {CardModel::of(card), flops};
  return index;
}

[[nodiscard]] bool same_model(const coproc::Device& one, const coproc::Device& other);

/// Goes by speed first, since the memory of an integrated GPU is the host's, and often the most.
[[nodiscard]] bool is_better_card(const coproc::Device& one, const coproc::Device& other);

}  // namespace stoker::sched
