#include "sched/tuner/report.h"

#include <fmt/format.h>

#include <cmath>

#include "base/text.h"

namespace stoker::sched::tuner {
namespace {

std::string failure_of(const Results& results, const Sharing& sharing) {
  const auto failed = results.failed_from(sharing.mps_percent > 0);
  if (sharing == Sharing{} || !failed || sharing.at_once < failed->at_once) return {};
  return fmt::format("a task failed with {} ({})", to_string(*failed),
                     results.all().at(*failed).outcomes.last_failure);
}

std::string why_chosen(const Record& record) {
  const Results& results = record.results;
  const double speed = results.speed(record.chosen).value_or(0);
  int tried = 0;
  const std::pair<const Sharing, Finding>* faster = nullptr;
  for (const auto& one : results.all()) {
    if (!one.second.fresh() || !failure_of(results, one.first).empty()) continue;
    ++tried;
    if (one.second.tally.speed() > (faster != nullptr ? faster->second.tally.speed() : speed)) faster = &one;
  }
  if (tried == 0) return "Nothing has been measured yet.";
  if (tried == 1) return "No other setting that may be used has a result.";
  if (faster == nullptr) return fmt::format("It does the most work of the {} settings measured.", tried);
  const double lead = faster->second.tally.speed() / speed - 1;
  const Sharing& rival = faster->first;
  std::string_view but =
      lead < Limits{}.tie + 0.01 ? "which is a tie, so the simpler setting wins" : "but is not sure yet";
  if (rival.at_once > record.most || (rival.mps_percent > 0 && !record.no_mps.empty()))
    but = "but the host does not allow it now";
  return fmt::format("The best result, of {}, is {:.1f}% higher, {}.", to_string(rival), 100 * lead, but);
}

}  // namespace

TuningReport report_of(const Study& study) {
  const Record& record = study.record();
  const Results& results = record.results;
  TuningReport report{.app = record.app,
                      .model = record.model,
                      .driver = record.driver,
                      .updated = record.updated,
                      .settled = record.settled,
                      .chosen = record.chosen,
                      .on_trial = study.on_trial(),
                      .gain = results.gain(record.chosen)};
  for (const auto& [sharing, finding] : results.all()) {
    TrialReport trial{sharing, results.gain(sharing), results.error(sharing),
                      static_cast<int>(std::lround(finding.tally.count)), failure_of(results, sharing)};
    if (trial.speed || !trial.failure.empty()) report.trials.push_back(std::move(trial));
  }
  std::vector<std::string> why{why_chosen(record)};
  // A bound that the search never came near explains nothing.
  if (!record.bound_by.empty() && record.most < 2 * record.chosen.at_once)
    why.push_back(
        fmt::format("No more than {} at once are tried, because of {}.", record.most, record.bound_by));
  if (!record.no_mps.empty()) why.push_back(fmt::format("MPS is not used, since {}.", record.no_mps));
  report.why = join(why, " ");
  return report;
}

std::string summary_of(const Study& study) {
  const Record& record = study.record();
  const auto trial = study.on_trial();
  if (trial == Sharing{} && record.chosen != Sharing{})
    return fmt::format(
        "measuring one task at a time again, in case tasks have changed; the best so far is {}",
        to_string(record.chosen));
  if (!record.results.speed({}) || trial == Sharing{})
    return "measuring one task at a time, before more are tried";
  if (trial)
    return fmt::format("trying {}; the best so far is {}", to_string(*trial), to_string(record.chosen));
  if (record.chosen == Sharing{}) return "1 at a time, as nothing that may be tried has done more";
  return fmt::format("{}, which does {:.2f} times the work of one at a time", to_string(record.chosen),
                     study.gain());
}

}  // namespace stoker::sched::tuner
