#include "client/cli/run_report.h"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <set>

#include "base/printable.h"
#include "base/text.h"
#include "client/cli/quantities.h"
#include "client/cli/tuning_report.h"

namespace stoker::client {
namespace {

/// `intervals` are in order of their start.
CardUse use_of(const coproc::Device* card, std::span<const BusyInterval> intervals, const RunTally& tally) {
  std::set<TaskId> tasks;
  Seconds busy{};
  Instant covered = intervals.front().from;
  Instant last_end = covered;
  for (const BusyInterval& interval : intervals) {
    last_end = std::max(last_end, interval.to);
    if (card == nullptr ? !interval.cards.empty() : std::ranges::count(interval.cards, card->id) == 0)
      continue;
    tasks.insert(interval.task);
    busy += std::max(interval.to, covered) - std::max(interval.from, covered);
    covered = std::max(covered, interval.to);
  }
  const Seconds window = last_end - intervals.front().from;
  const auto track = card != nullptr ? tally.energy.find(card->id) : tally.energy.end();
  return {
      card, tasks.size(), window.count() > 0 ? busy / window : 0,
      track != tally.energy.end() ? track->second.between(intervals.front().from, last_end) : std::nullopt};
}

std::string energy_cell(const CardUse& use) {
  if (!use.energy) return "";
  const char* mark = use.energy->counted ? "" : "~";
  return fmt::format("{0}{1}, {0}{2} a task", mark, energy_in_words(use.energy->joules),
                     energy_in_words(use.energy->joules / static_cast<double>(use.tasks)));
}

std::string describe_failure(const LocalResult& failure) {
  const Outcome& outcome = failure.outcome;
  std::string text =
      fmt::format("{} failed{}: {}\n", one_line(failure.name),
                  outcome.ran_on.empty() ? "" : " on " + outcome.ran_on, one_line(outcome.message));
  for (const std::string& line : failure.last_words) text += fmt::format("  | {}\n", line);
  if (!failure.last_words.empty())
    text += fmt::format("  The rest is in {}\n", one_line((failure.folder / "stderr.txt").native()));
  if (failure.earlier_result_stays) text += "  Its earlier result has been kept.\n";
  if (failure.will_resume) text += "  The same command carries on from its checkpoint.\n";
  return text;
}

std::string describe_sharing(const RunTally& tally) {
  std::string text;
  if (tally.per_card)
    text = fmt::format("On each card: {}, as --per-card says\n", to_string(sched::Sharing{*tally.per_card}));
  for (const sched::TuningReport& report : tally.tuning) {
    if (report.trials.empty()) continue;  // The batch was too small to measure.
    text +=
        fmt::format("On {}: {}\n{}", report.model, choice_in_words(report), indented_paragraph(report.why));
  }
  return text.empty() ? text : text + "\n";
}

}  // namespace

std::vector<CardUse> card_use(const RunTally& tally, std::span<const coproc::Device> devices) {
  std::vector<BusyInterval> intervals = tally.intervals;
  if (intervals.empty()) return {};
  std::ranges::sort(intervals, {}, &BusyInterval::from);
  std::vector<CardUse> uses;
  for (const coproc::Device& device : devices) uses.push_back(use_of(&device, intervals, tally));
  uses.push_back(use_of(nullptr, intervals, tally));
  std::erase_if(uses, [](const CardUse& use) { return use.tasks == 0; });
  return uses;
}

std::string run_summary(const RunTally& tally, std::span<const coproc::Device> devices) {
  std::string text;
  for (const LocalResult& failure : tally.failures) text += "\n" + describe_failure(failure);
  std::vector<std::vector<std::string>> rows{{"DEVICE", "TASKS", "BUSY"}};
  for (const CardUse& use : card_use(tally, devices)) {
    rows.push_back({use.card != nullptr ? label(*use.card) : "CPU", std::to_string(use.tasks),
                    fmt::format("{:.1f}%", 100 * use.busy_share)});
    if (!use.energy) continue;
    rows.front().resize(4, "ENERGY");
    rows.back().push_back(energy_cell(use));
  }
  if (rows.size() > 1) text += "\n" + format_table(rows) + "\n" + describe_sharing(tally);
  rows = {{"HOST", "TASKS"}};
  for (const auto& [host, tasks] : tally.hosts) rows.push_back({host, std::to_string(tasks)});
  if (rows.size() > 1) text += "\n" + format_table(rows) + "\n";
  text += fmt::format("{} done, {} failed", tally.succeeded, tally.failures.size());
  if (tally.admitted.done > 0) text += fmt::format(", {} skipped as already done", tally.admitted.done);
  text += fmt::format(" in {}.\n", to_string(tally.elapsed));
  if (tally.left() > 0 && !tally.what_is_left.empty()) return text + tally.what_is_left + "\n";
  if (tally.left() > 0) {
    text += fmt::format("Stopped with {} to go; the same command{} carries on.\n",
                        count_of(tally.left(), "task"), tally.again ? " without --again" : "");
  }
  return text;
}

std::string run_summary_json(const RunTally& tally, std::span<const coproc::Device> devices) {
  using Json = nlohmann::ordered_json;
  Json report{{"done", tally.succeeded},  {"skipped", tally.admitted.done},
              {"left", tally.left()},     {"seconds", tally.elapsed.count()},
              {"devices", Json::array()}, {"failures", Json::array()},
              {"hosts", Json::array()}};
  for (const CardUse& use : card_use(tally, devices)) {
    report["devices"].push_back({{"id", use.card != nullptr ? Json(to_string(use.card->id)) : Json()},
                                 {"name", use.card != nullptr ? label(*use.card) : "CPU"},
                                 {"tasks", use.tasks},
                                 {"busy_share", use.busy_share},
                                 {"energy_joules", use.energy ? Json(use.energy->joules) : Json()},
                                 {"energy_estimated", use.energy && !use.energy->counted}});
  }
  for (const auto& [host, tasks] : tally.hosts) report["hosts"].push_back({{"name", host}, {"tasks", tasks}});
  report["per_card"] = tally.per_card ? Json(*tally.per_card) : Json();
  report["tuning"] = Json::array();
  for (const sched::TuningReport& tuned : tally.tuning) report["tuning"].push_back(tuning_json(tuned));
  for (const LocalResult& failure : tally.failures) {
    report["failures"].push_back({{"name", failure.name},
                                  {"folder", failure.folder.native()},
                                  {"ran_on", failure.outcome.ran_on},
                                  {"message", failure.outcome.message},
                                  {"stderr", failure.last_words}});
  }
  return report.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

}  // namespace stoker::client
