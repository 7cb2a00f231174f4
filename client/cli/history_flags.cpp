#include "client/cli/history_flags.h"

#include "base/text.h"
#include "client/batch/spreadsheet.h"
#include "client/cli/quantities.h"
#include "coproc/device.h"

namespace stoker::client {
namespace {

Result<std::string> card_meant(const std::string& typed, rpc::Caller& daemon) {
  if (typed.empty() || lower_case(typed) == "cpu" || coproc::parse_device_id(typed)) return typed;
  const auto status = fetch_report(daemon, "<stoker_status/>");
  STOKER_TRY(status);
  const auto address = coproc::parse_pci_address(typed);
  std::vector<std::string> meant;
  std::vector<std::string> choices{"cpu"};
  for (const xml::Element* card : status->find_all("cards")) {
    const std::string name = card->text_of("name");
    const bool named = lower_case(name).find(lower_case(typed)) != std::string::npos;
    if (address ? address == coproc::parse_pci_address(card->text_of("pci")) : named)
      meant.push_back(card->text_of("id"));
    choices.push_back(fmt::format("{} ({})", card->text_of("id"), name));
  }
  if (meant.size() == 1) return meant.front();
  return fail("--card \"{}\" names {}; give one of {}", typed, meant.empty() ? "no card" : "several cards",
              join(choices, ", "));
}

}  // namespace

std::vector<Option> HistoryFlags::options(std::vector<Option> own) {
  own.insert(
      own.end(),
      {{"--since", &since,
        "From this time on: 12h or 3d ago, today, yesterday, 2026-01-31 or \"2026-01-31 22:00\"", "WHEN"},
       {"--until", &until, "Up to this time; a day counts in full", "WHEN"},
       {"--project", &project, "Only this project's, by name or URL; \"local\" for batches", "PROJECT"},
       {"--app", &app, "Only this app's", "APP"},
       {"--card", &card, "Only on this card, by id, address or model; \"cpu\" for none", "CARD"},
       {"--csv", &csv, "Report as CSV, for a spreadsheet"}});
  return ReportFlags::options(std::move(own));
}

Result<> HistoryFlags::add_filters(xml::Writer& request, rpc::Caller& daemon) const {
  if (csv && json) return fail("give --csv or --json, not both");
  const Time now = std::chrono::system_clock::now();
  const Result<Period> first = since.empty() ? Period{} : read_period("--since", since, now);
  STOKER_TRY(first);
  if (!since.empty()) request.add("since", to_unix(first->from));
  if (!until.empty()) {
    const Result<Period> last = read_period("--until", until, now);
    STOKER_TRY(last);
    if (last->to < first->from) return fail("--since {} lies after --until {}; swap them", since, until);
    request.add("until", to_unix(last->to));
  }
  return card_meant(card, daemon).map([&](const std::string& id) {
    request.add("project", project).add("app", app).add("card", id);
  });
}

std::string csv_record(const xml::Element& record, std::string_view names) {
  std::vector<std::string> cells;
  for (const std::string_view name : split(names, ' ')) {
    std::vector<std::string> items;
    for (const xml::Element* item : record.find_all(name)) items.push_back(item->text);
    if (name.ends_with("_estimated")) {
      items = {record.flag_of(name) ? "true" : "false"};
    } else if (const auto time = record.real_of(name); time && (name == "started" || name == "ended")) {
      items = {to_string(from_unix(*time))};
    }
    cells.push_back(join(items, " "));
  }
  return csv_line(cells);
}

std::string csv_heading(std::string_view names) { return replace_all(names, " ", ",") + '\n'; }

std::string energy_in(const xml::Element& record, std::string_view field) {
  const auto joules = record.real_of(field);
  return joules ? (record.flag_of("energy_estimated") ? "~" : "") + energy_in_words(*joules) : "";
}

}  // namespace stoker::client
