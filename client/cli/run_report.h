// The tally of one `stoker run`, and what is printed at its end.
#pragma once

#include <span>

#include "client/batch/project.h"
#include "client/history/cards/batch_energy.h"

namespace stoker::client {

struct RunTally {
  Admitted admitted;
  std::size_t succeeded = 0;
  std::vector<LocalResult> failures;
  std::vector<BusyInterval> intervals;
  std::map<coproc::DeviceId, history::EnergyTrack> energy;
  Seconds elapsed{};
  std::optional<int> per_card;
  bool again = false;
  std::vector<sched::TuningReport> tuning;  ///< Of the batch's own versions.

  // Only for a batch on a server.
  std::map<std::string, std::size_t> hosts;  ///< The tasks that have ended on each.
  std::string what_is_left;                  ///< In place of the usual words, unless empty.

  [[nodiscard]] std::size_t ended() const { return succeeded + failures.size(); }
  [[nodiscard]] std::size_t left() const { return admitted.queued - ended(); }
};

struct CardUse {
  const coproc::Device* card = nullptr;  ///< Null for tasks without one.
  std::size_t tasks = 0;
  /// The part of the time, from the batch's first start to its last end, in which some task held the card.
  double busy_share = 0;
  std::optional<history::Energy> energy;  ///< All that the card used in that time.
};

/// For each card that ran anything, in the order of `devices`.
[[nodiscard]] std::vector<CardUse> card_use(const RunTally& tally, std::span<const coproc::Device> devices);

[[nodiscard]] std::string run_summary(const RunTally& tally, std::span<const coproc::Device> devices);
[[nodiscard]] std::string run_summary_json(const RunTally& tally, std::span<const coproc::Device> devices);

}  // namespace stoker::client
