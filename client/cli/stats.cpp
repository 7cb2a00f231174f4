#include "client/cli/stats.h"

#include <algorithm>

#include "base/text.h"
#include "client/cli/history_flags.h"
#include "client/cli/report_json.h"

namespace stoker::client {
namespace {

constexpr std::string_view kStatsColumns =
    "day card card_name project app tasks done failed aborted run_seconds seconds_per_task credit "
    "credit_estimated "
    "busy_share energy_joules joules_per_task energy_estimated idle_energy_joules tuning_gain";

struct StatsFlags : HistoryFlags {
  std::string by;
  bool all = false;
};

std::vector<std::string> stats_row(const xml::Element& sums) {
  const auto credit = sums.real_of("credit");
  const auto busy = sums.real_of("busy_share");
  const auto gain = sums.real_of("tuning_gain");
  const auto idle = sums.real_of("idle_energy_joules");
  std::vector<std::string> row{
      sums.text_of("day"),
      std::string{trim(sums.text_of("card") + " " + sums.text_of("card_name"))},
      sums.text_of("project"),
      sums.text_of("app"),
      sums.text_of("tasks"),
      sums.text_of("failed"),
      span_in(sums, "seconds_per_task"),
      credit ? fmt::format("{}{:.0f}", sums.flag_of("credit_estimated") ? "~" : "", *credit) : "",
      busy ? fmt::format("{:.1f}%", 100 * *busy) : "",
      energy_in(sums, "energy_joules"),
      energy_in(sums, "joules_per_task"),
      idle ? energy_in_words(*idle) : "",
      gain ? fmt::format("~{:.2f}x", *gain) : ""};
  if (row.back() == "~1.00x") row.back() = "none";
  return row;
}

std::string stats_table(const xml::Element& report, bool with_total) {
  std::vector<std::vector<std::string>> rows{{"DAY", "CARD", "PROJECT", "APP", "TASKS", "FAILED", "TIME/TASK",
                                              "CREDIT", "BUSY", "ENERGY", "ENERGY/TASK", "IDLE ENERGY",
                                              "TUNING GAIN"}};
  for (const xml::Element* sums : report.find_all("rows")) rows.push_back(stats_row(*sums));
  if (const xml::Element* total = report.find("total"); total != nullptr && with_total && rows.size() > 2) {
    const auto named = std::ranges::find_if(rows[1], [](const std::string& cell) { return !cell.empty(); }) -
                       rows[1].begin();
    rows.push_back(stats_row(*total));
    rows.back()[named] = "All";
  }
  return headed_table(std::move(rows), "Nothing is on record for that. `stoker stats --all` has every day.");
}

Result<int> show_stats(StatsFlags flags) {
  auto daemon = flags.connect();
  STOKER_TRY(daemon);
  if (flags.since.empty() && flags.until.empty() && !flags.all) flags.since = "6d";
  xml::Writer search{"stoker_stats"};
  STOKER_TRY(flags.add_filters(search, *daemon));
  const auto ask = [&](std::string_view by) {
    xml::Writer request = search;
    for (const std::string_view word : split(by, ',')) request.add("by", trim(word));
    return fetch_report(*daemon, request.finish());
  };
  if (flags.json || flags.csv) {
    const auto report = ask(flags.by.empty() ? "day,card,app" : flags.by);
    STOKER_TRY(report);
    std::string text = flags.json ? report_json(ReportKind::kStats, *report) : csv_heading(kStatsColumns);
    for (const xml::Element* sums : report->find_all("rows"))
      text += flags.csv ? csv_record(*sums, kStatsColumns) : "";
    print_now(text);
    return 0;
  }
  std::string text;
  for (const std::string& by :
       flags.by.empty() ? std::vector<std::string>{"day", "card", "project", "app"} : std::vector{flags.by}) {
    const auto report = ask(by);
    STOKER_TRY(report);
    if (text.empty() || report->find("rows") != nullptr)
      text += (text.empty() ? "" : "\n") + stats_table(*report, text.empty());
  }
  print_now(text + (text.find('~') != std::string::npos ? "\n~ marks an estimate.\n" : ""));
  return 0;
}

}  // namespace

Command stats_command() {
  const auto flags = std::make_shared<StatsFlags>();
  return {
      .name = "stats",
      .help = "Sum up tasks, credit, busy time and energy by day, card, project and app",
      .options = flags->options(
          {{"--by", &flags->by, "One table, by any of day, card, project and app, as in day,card", "KEYS"},
           {"--all", &flags->all, "Every day on record (default: the last seven)"}}),
      .run = [flags] { return show_stats(*flags); },
      .footer = "Days count in full, and are those of the daemon's time zone."};
}

}  // namespace stoker::client
