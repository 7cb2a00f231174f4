// Which setting to use, and which to try next. Both follow from the results alone, so a search can be broken
// off, narrowed or restarted at any point.
//
// It doubles the number of tasks while that gains, without MPS and with it, and then fills in around the
// best. Fitting a model of the curve was turned down: real curves have steps, where a cache or the memory
// runs out.
#pragma once

#include "sched/tuner/results.h"

namespace stoker::sched::tuner {

constexpr int kMostAtOnce = 32;

/// What the host allows at present.
struct Limits {
  int most = kMostAtOnce;
  int most_on_trial = kMostAtOnce;
  std::string bound_by = "Stoker's own limit";  ///< What sets `most_on_trial`, such as "video memory".
  std::string no_mps;                           ///< A clause, or empty if MPS may be used.
  /// Whether tasks soon end or checkpoint. Only a new process can change its use of MPS.
  bool can_restart = true;
  bool may_try = true;  ///< Whether any trial may begin.
  double tie = 0.025;   ///< More tasks must gain at least this.
};

/// NVIDIA's advice for MPS is twice an even share, so that clients can take up each other's slack.
[[nodiscard]] int advised_percent(int tasks);

[[nodiscard]] bool allowed(const Results& results, const Limits& limits, const Sharing& sharing);

/// The fewest tasks that tie with the best, and without MPS if that ties too. `incumbent` has a small edge.
[[nodiscard]] Sharing choose(const Results& results, const Limits& limits, const Sharing& incumbent);

/// What may be much better than `chosen`. Tuning has settled when there is nothing.
[[nodiscard]] std::optional<Sharing> next_in_search(const Results& results, const Limits& limits,
                                                    const Sharing& chosen);

/// What may be a little better: a setting between two that were tried, another share of the card, or one
/// whose samples leave doubt. None gets more than `most_trials`.
[[nodiscard]] std::optional<Sharing> next_to_check(const Results& results, const Limits& limits,
                                                   const Sharing& chosen, int most_trials);

}  // namespace stoker::sched::tuner
