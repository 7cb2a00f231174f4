#include "sched/tuner/search.h"

#include <algorithm>
#include <cmath>

namespace stoker::sched::tuner {
namespace {

constexpr double kIncumbentEdge = 1.005;
/// Gains for each doubling. Above the first the curve still rises; above the second MPS can wait.
constexpr double kRising = 1.015;
constexpr double kSteep = 1.4;
/// Above this the tasks hardly notice each other, and a doubling is skipped. A short batch has few rounds.
constexpr double kUnhindered = 1.8;
/// MPS rarely shows what it can do with fewer.
constexpr int kFirstUnderMps = 4;
/// Numbers of tasks that are closer than this are not worth telling apart.
constexpr double kLeastStep = 1.2;
/// What another share of the card may be hoped to gain.
constexpr double kHopeOfOtherShare = 1.08;

struct Rung {
  Sharing sharing;
  double speed = 0;
  double error = 0;
  [[nodiscard]] int tasks() const { return sharing.at_once; }
};

/// The fresh results with MPS, or without, by number of tasks. One at a time is the foot of both.
class Ladder {
 public:
  Ladder(const Results& results, const Limits& limits, bool mps) : limits_(limits), mps_(mps) {
    for (const auto& [sharing, finding] : results.all()) {
      if (!finding.fresh() || !allowed(results, limits, sharing)) continue;
      const Rung& rung =
          everything_.emplace_back(Rung{sharing, finding.tally.speed(), results.error(sharing)});
      if (sharing != Sharing{} && (sharing.mps_percent > 0) != mps) continue;
      if (rungs_.empty() || rungs_.back().tasks() != rung.tasks()) rungs_.push_back(rung);
      if (rung.speed > rungs_.back().speed) rungs_.back() = rung;
    }
    most_ = mps && !limits.no_mps.empty() ? 1 : limits.most_on_trial;
    // Halfway to a failure, since each one costs a rerun.
    if (const auto failed = results.failed_from(mps))
      most_ = std::min(most_, (failed->at_once + (rungs_.empty() ? 1 : rungs_.back().tasks())) / 2);
  }

  [[nodiscard]] bool begun() const { return !rungs_.empty() && (!mps_ || rungs_.back().tasks() > 1); }

  [[nodiscard]] Sharing with(int tasks) const {
    if (!mps_ || tasks == 1) return {tasks};
    const bool uncapped = begun() && best().tasks() > 2 && best().sharing.mps_percent == 100;
    return {tasks, uncapped || !limits_.can_restart ? 100 : advised_percent(tasks)};
  }

  [[nodiscard]] std::optional<Sharing> first(int tasks) const {
    return most_ > 1 ? std::optional{with(std::min(tasks, most_))} : std::nullopt;
  }

  /// What the top has gained for each doubling, over the best with clearly fewer tasks on either ladder.
  [[nodiscard]] std::optional<double> slope() const {
    const Rung& top = rungs_.back();
    const Rung* below = nullptr;
    for (const Rung& one : everything_) {
      if (1.5 * one.tasks() <= top.tasks() && (below == nullptr || one.speed > below->speed)) below = &one;
    }
    if (below == nullptr) return std::nullopt;
    return std::pow(top.speed / below->speed, 1 / std::log2(1.0 * top.tasks() / below->tasks()));
  }

  /// The next rung, if the curve could reach `to_match` there.
  [[nodiscard]] std::optional<Sharing> above(double to_match, const Ladder& other) const {
    if (!begun()) return std::nullopt;
    const Rung& top = rungs_.back();
    const int next = (slope().value_or(0) >= kUnhindered ? 4 : 2) * top.tasks();
    const int tasks = top.tasks() > 1 && 3 * next > 2 * most_ ? most_ : std::min(next, most_);
    if (tasks < kLeastStep * top.tasks()) return std::nullopt;
    const double gain = slope().value_or(2);
    // One flat step may be noise, or a curve that rises slowly.
    const bool rises = gain > kRising + top.error || (top.tasks() <= 2 && gain > 1 - limits_.tie);
    double reach = top.speed * std::pow(std::max(gain, 1.0), std::log2(1.0 * tasks / top.tasks()));
    // Where MPS has made no difference, what one ladder has found holds for the other.
    if (const Rung* there = other.at(tasks); there != nullptr && agrees_with(other, top))
      reach = std::min(reach, there->speed);
    return rises && reach >= to_match * (1 - limits_.tie) ? std::optional{with(tasks)} : std::nullopt;
  }

  /// Untried settings, each with the most that may be hoped of it.
  [[nodiscard]] std::vector<Rung> gaps(const Results& results) const {
    std::vector<Rung> found;
    for (std::size_t index = 1; index < rungs_.size(); ++index) {
      const Rung& low = rungs_[index - 1];
      const Rung& high = rungs_[index];
      const int tasks = (low.tasks() + high.tasks()) / 2;
      const double width = std::log(1.0 * high.tasks() / low.tasks());
      // A peak may hide in a gap, the more so in a wide one. But no task gets faster for having neighbours.
      const double hope = std::sqrt(low.speed * high.speed) * std::exp(width * width / 2);
      if (tasks > low.tasks() && tasks <= most_)
        found.push_back({with(tasks), std::min(hope, low.speed * tasks / low.tasks())});
    }
    if (!mps_ || !begun() || !limits_.can_restart || best().tasks() == 1 || best().tasks() > most_)
      return found;
    for (const int percent : {100, advised_percent(best().tasks())}) {
      const Sharing other{best().tasks(), percent};
      if (!results.fresh(other)) found.push_back({other, kHopeOfOtherShare * best().speed});
    }
    return found;
  }

 private:
  [[nodiscard]] const Rung& best() const { return *std::ranges::max_element(rungs_, {}, &Rung::speed); }

  [[nodiscard]] const Rung* at(int tasks) const {
    const auto found = std::ranges::find(rungs_, tasks, &Rung::tasks);
    return found != rungs_.end() ? &*found : nullptr;
  }

  [[nodiscard]] bool agrees_with(const Ladder& other, const Rung& own) const {
    const Rung* theirs = other.at(own.tasks());
    return own.tasks() > 1 && theirs != nullptr && own.speed < theirs->speed * (1 + 2 * limits_.tie);
  }

  const Limits& limits_;
  bool mps_;
  std::vector<Rung> rungs_;
  std::vector<Rung> everything_;
  int most_ = 1;
};

/// Settings that more samples may show to be better than they look, each with the most that may be hoped of
/// it.
std::vector<Rung> doubts(const Results& results, const Limits& limits, const Sharing& chosen,
                         int most_trials) {
  std::vector<Rung> found;
  const double own_error = results.error(chosen);
  for (const auto& [sharing, finding] : results.all()) {
    if (sharing == chosen || !finding.fresh() || finding.trials >= most_trials) continue;
    if (sharing.at_once > limits.most_on_trial || !allowed(results, limits, sharing)) continue;
    const double error = results.error(sharing);
    if (error > limits.tie / 4)
      found.push_back({sharing, finding.tally.speed() * std::exp(2.5 * std::hypot(error, own_error))});
  }
  return found;
}

}  // namespace

int advised_percent(int tasks) { return std::min((200 + tasks - 1) / tasks, 100); }

bool allowed(const Results& results, const Limits& limits, const Sharing& sharing) {
  if (sharing == Sharing{}) return true;
  const bool mps = sharing.mps_percent > 0;
  const auto failed = results.failed_from(mps);
  return sharing.at_once <= limits.most && (!mps || limits.no_mps.empty()) &&
         (!failed || sharing.at_once < failed->at_once);
}

Sharing choose(const Results& results, const Limits& limits, const Sharing& incumbent) {
  // Stale results serve only where nothing is fresh, or the limits have ruled out what was chosen.
  for (const bool stale_too : {!allowed(results, limits, incumbent), true}) {
    std::vector<Rung> rated;
    for (const auto& [sharing, finding] : results.all()) {
      if (finding.tally.count == 0 || (finding.stale && !stale_too) || !allowed(results, limits, sharing))
        continue;
      const double error = results.error(sharing);
      rated.push_back(
          {sharing, finding.tally.speed() *
                        (sharing == incumbent ? kIncumbentEdge * std::exp(-error / 2) : std::exp(-error))});
    }
    if (rated.empty()) continue;
    const double enough = std::ranges::max(rated, {}, &Rung::speed).speed / (1 + limits.tie);
    return std::ranges::find_if(rated, [&](const Rung& one) { return one.speed >= enough; })->sharing;
  }
  return {};
}

std::optional<Sharing> next_in_search(const Results& results, const Limits& limits, const Sharing& chosen) {
  if (!results.fresh(chosen)) return chosen;
  // Every gain is stated against it.
  if (!results.fresh({}) && (limits.can_restart || chosen.mps_percent == 0)) return Sharing{};
  const double speed = *results.speed(chosen);
  const Ladder plain{results, limits, false};
  const Ladder shared{results, limits, true};
  const auto plain_above = plain.above(speed, shared);
  if (plain_above && (!limits.can_restart || plain.slope().value_or(kSteep) >= kSteep)) return plain_above;
  if (!shared.begun()) {
    if (auto first = shared.first(std::max(chosen.at_once, kFirstUnderMps))) return first;
  }
  if (auto above = shared.above(speed, plain)) return above;
  if (plain_above) return plain_above;
  const bool fewer_tried = std::ranges::any_of(results.all(), [&](const auto& one) {
    return one.second.fresh() && one.first.at_once >= chosen.at_once / 2 &&
           one.first.at_once < chosen.at_once;
  });
  if (fewer_tried || chosen.at_once / 2 > limits.most_on_trial || chosen.at_once < 4) return std::nullopt;
  return (chosen.mps_percent > 0 ? shared : plain).with(chosen.at_once / 2);
}

std::optional<Sharing> next_to_check(const Results& results, const Limits& limits, const Sharing& chosen,
                                     int most_trials) {
  if (!results.fresh(chosen)) return std::nullopt;
  std::vector<Rung> hopes = doubts(results, limits, chosen, most_trials);
  for (const bool mps : {false, true}) {
    for (Rung gap : Ladder{results, limits, mps}.gaps(results)) {
      // Changing between MPS and none empties the card, so the other ladder has to promise more.
      if (mps != (chosen.mps_percent > 0) && chosen != Sharing{}) gap.speed /= 1 + limits.tie;
      hopes.push_back(gap);
    }
  }
  std::erase_if(hopes, [&](const Rung& one) {
    const bool other_kind = (one.sharing.mps_percent > 0) != (chosen.mps_percent > 0);
    return (other_kind && !limits.can_restart) || one.speed <= *results.speed(chosen) * (1 + limits.tie);
  });
  return hopes.empty() ? std::nullopt : std::optional{std::ranges::max(hopes, {}, &Rung::speed).sharing};
}

}  // namespace stoker::sched::tuner
