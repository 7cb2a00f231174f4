#include "client/history/scheduler_facts.h"

#include <fmt/format.h>

#include <algorithm>

#include "sched/study_model.h"

namespace stoker::client::history {
namespace {

constexpr std::size_t kMostDetails = 4;

}  // namespace

IdleReason idle_reason(const sched::Explanation& card) {
  using enum sched::Cause;
  const sched::Cause cause = card.summary.cause;
  if (cause == kRunning) return {std::string{name_of(kWaiting)}, "a task is about to start"};
  IdleReason reason{std::string{name_of(cause)}, to_string(card.summary)};
  if (cause != kIdle && cause != kNoTasks) return reason;
  for (std::size_t at = 0; at < std::min(card.details.size(), kMostDetails); ++at)
    reason.text += fmt::format("; {}: {}", card.details[at].about, to_string(card.details[at].reason));
  if (cause == kIdle && !card.details.empty()) reason.cause = name_of(card.details.front().reason.cause);
  return reason;
}

std::optional<double> gain_of(std::span<const sched::TuningReport> reports, VersionId version,
                              std::string_view model, sched::Sharing sharing) {
  if (sharing == sched::Sharing{}) return 1;
  const sched::TuningReport* study = nullptr;
  for (const sched::TuningReport& report : reports) {
    if (std::ranges::count(report.versions, version) == 0 || sched::card_name_in(report.model) != model)
      continue;
    if (study == nullptr || report.model.size() < study->model.size()) study = &report;
  }
  if (study == nullptr) return std::nullopt;
  // Between two tasks a place is empty, so the mean lies a little below the setting.
  for (const sched::TrialReport& trial : study->trials) {
    const int empty = trial.sharing.at_once - sharing.at_once;
    if (trial.sharing.mps_percent == sharing.mps_percent && empty >= 0 && 5 * empty <= trial.sharing.at_once)
      return trial.speed;
  }
  return std::nullopt;
}

}  // namespace stoker::client::history
