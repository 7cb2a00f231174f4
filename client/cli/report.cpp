#include "client/cli/report.h"

#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>

#include "base/printable.h"
#include "base/text.h"

namespace stoker::client {
namespace {

void blank_controls(xml::Element& element) {
  element.text = one_line(element.text);
  for (xml::Element& child : element.children) blank_controls(child);
}

}  // namespace

std::vector<Option> ReportFlags::options(std::vector<Option> own) {
  own = DaemonFlags::options(std::move(own));
  own.push_back({"--json", &json, "Report as JSON"});
  return own;
}

Result<xml::Element> ReportFlags::ask(std::string_view operation) const {
  return connect().and_then([&](rpc::Caller daemon) { return fetch_report(daemon, operation); });
}

Result<xml::Element> fetch_report(rpc::Caller& daemon, std::string_view operation) {
  auto reply = daemon.call(operation);
  STOKER_TRY(reply);
  if (reply->children.empty()) return fail("the daemon's reply is empty");
  blank_controls(reply->children.front());
  return std::move(reply->children.front());
}

bool print_now(std::string_view text) {
  return std::fwrite(text.data(), 1, text.size(), stdout) == text.size() && std::fflush(stdout) == 0;
}

std::string time_in(const xml::Element& record, std::string_view field) {
  const auto seconds = record.real_of(field);
  if (!seconds) return "";
  const std::string full = to_string(from_unix(*seconds));
  return full.substr(0, full.rfind(':'));
}

std::string span_in(const xml::Element& record, std::string_view field) {
  const auto seconds = record.real_of(field);
  return seconds ? to_string(Seconds{*seconds}) : "";
}

std::string size_in(const xml::Element& record, std::string_view field) {
  const auto count = record.integer_of(field);
  return count ? to_string(Bytes{*count}) : "";
}

std::string state_in_words(std::string_view state) {
  if (state == "paused") return "suspended";
  return std::string{state == "done" ? "ready to report" : state};
}

std::string headed_table(std::vector<std::vector<std::string>> rows, std::string_view if_empty) {
  if (rows.size() == 1) return fmt::format("{}\n", if_empty);
  for (std::size_t column = rows.front().size(); column-- > 0;) {
    if (std::any_of(rows.begin() + 1, rows.end(), [&](const auto& row) { return !row[column].empty(); }))
      continue;
    for (auto& row : rows) row.erase(row.begin() + static_cast<std::ptrdiff_t>(column));
  }
  const std::string table = format_table(rows);
  const std::size_t heading = table.find('\n');
  return Palette{}(Palette::Tone::kBold, table.substr(0, heading)) + table.substr(heading);
}

std::string task_counts_in(const xml::Element& project) {
  std::vector<std::string> parts;
  for (const xml::Element* counts : project.find_all("task_counts")) {
    for (const xml::Element& count : counts->children) {
      parts.insert(count.name == "running" ? parts.begin() : parts.end(),
                   count.text + " " + state_in_words(count.name));
    }
  }
  return parts.empty() ? "no tasks" : join(parts, ", ");
}

std::string state_in(const xml::Element& project) {
  std::vector<std::string> parts;
  if (project.flag_of("paused")) parts.emplace_back("suspended");
  if (project.flag_of("detach_when_done")) {
    parts.emplace_back("leaving when done");
  } else if (project.flag_of("no_new_work")) {
    parts.emplace_back("no new tasks");
  }
  return parts.empty() ? "active" : join(parts, ", ");
}

bool has_screen() {
  const char* terminal = std::getenv("TERM");
  return ::isatty(STDOUT_FILENO) != 0 && terminal != nullptr && std::string_view{terminal} != "dumb";
}

Palette::Palette() {
  const char* refused = std::getenv("NO_COLOR");
  on_ = has_screen() && (refused == nullptr || *refused == '\0');
}

std::string Palette::operator()(Tone tone, std::string_view text) const {
  if (!on_) return std::string{text};
  return fmt::format("{0}{1}m{2}{0}0m", own_controls("\x1b["), static_cast<int>(tone), text);
}

}  // namespace stoker::client
