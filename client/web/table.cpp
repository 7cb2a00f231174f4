#include "client/web/table.h"

#include <algorithm>

#include "base/text.h"
#include "base/xml/characters.h"
#include "base/xml/scanner.h"
#include "base/xml/writer.h"

namespace stoker::client::web {
namespace {

constexpr std::int64_t kUsualPage = 100;
constexpr std::int64_t kLargestPage = 1000;
constexpr char kBetweenValues = '\x1f';  // Of a field that repeats. XML cannot hold it.
constexpr std::string_view kFilterPrefix = "only_";

/// The first `count` in the order of their keys. Those without a key go last, and ties keep their order.
template <class KeyOf>
void sort_by_key(std::vector<std::size_t>& rows, std::size_t count, bool ascending, KeyOf key_of) {
  std::vector<std::pair<decltype(key_of(0)), std::size_t>> keyed;
  for (const std::size_t row : rows) keyed.emplace_back(key_of(row), row);
  const auto before = [ascending](const auto& a, const auto& b) {
    if (a.first == b.first) return ascending == (a.second < b.second) && a.second != b.second;
    if (!a.first || !b.first) return a.first.has_value();
    return ascending == (*a.first < *b.first);
  };
  std::partial_sort(keyed.begin(), keyed.begin() + static_cast<std::ptrdiff_t>(count), keyed.end(), before);
  for (std::size_t at = 0; at < count; ++at) rows[at] = keyed[at].second;
}

}  // namespace

std::span<const ListKind> list_kinds() {
  static const ListKind kinds[] = {
      {"tasks",
       "<stoker_tasks/>",
       {"name", "project", "app"},
       {"running", "draining", "stopping", "parking", "restoring", "standby", "parked", "halted", "failed",
        "aborted", "uploading", "done", "paused", "waiting", "downloading"}},
      {"transfers",
       "<stoker_transfers/>",
       {"name", "project", "direction"},
       {"retrying", "moving", "waiting", "paused"}},
      {"batches",
       "<stoker_batches/>",
       {"name", "out"},
       {"halted", "running", "waiting", "paused", "failed", "cancelled", "done"}},
      {"messages", "<stoker_log/>", {"text", "project"}},
  };
  return kinds;
}

Table::Table(const ListKind& kind, std::string_view report) : kind_(kind), columns_{"rank"} {
  xml::Scanner scanner{report};
  while (const auto tag = scanner.next()) {
    if (!tag->opens(kind.name)) continue;
    if (const auto record = scanner.element(*tag)) add(*record);
  }
}

void Table::add(const xml::Element& record) {
  Row& row = rows_.emplace_back(columns_.size());
  if (!kind_.states.empty())
    row[0] = std::to_string(std::ranges::find(kind_.states, record.text_of("state")) - kind_.states.begin());
  std::string& searched = searched_.emplace_back();
  for (const xml::Element& field : record.children) {
    const std::size_t column = column_of(field.name);
    if (column == columns_.size()) columns_.push_back(field.name);
    row.resize(columns_.size());
    if (!row[column].empty()) row[column] += kBetweenValues;
    const bool is_text = std::ranges::count(kind_.texts, field.name) != 0;
    row[column] += field.text.empty() && !is_text ? "1" : field.text;  // A flag.
    if (is_text) searched.append(lower_case(field.text)).push_back(kBetweenValues);
  }
}

std::size_t Table::column_of(std::string_view field) const {
  return static_cast<std::size_t>(std::ranges::find(columns_, field) - columns_.begin());
}

std::string_view Table::cell(std::size_t row, std::size_t column) const {
  return column < rows_[row].size() ? rows_[row][column] : std::string_view{};
}

std::vector<std::size_t> Table::select(const Pairs& arguments) const {
  const std::string search = lower_case(trim(arguments["search"]));
  std::map<std::size_t, std::vector<std::string_view>> allowed;
  std::vector<std::string_view> states;
  for (const auto& [name, value] : arguments.all) {
    if (name == "search_state") states.emplace_back(value);
    if (name.starts_with(kFilterPrefix))
      allowed[column_of(name.substr(kFilterPrefix.size()))].emplace_back(value);
  }
  const std::size_t state = column_of("state");
  std::vector<std::size_t> chosen;
  for (std::size_t row = 0; row < rows_.size(); ++row) {
    const auto passes = [&](const auto& filter) {
      return std::ranges::count(filter.second, cell(row, filter.first)) != 0;
    };
    const bool found =
        searched_[row].find(search) != std::string::npos || std::ranges::count(states, cell(row, state)) != 0;
    if (found && std::ranges::all_of(allowed, passes)) chosen.push_back(row);
  }
  return chosen;
}

void Table::sort(std::vector<std::size_t>& chosen, std::size_t count, const Pairs& arguments) const {
  const std::string field = arguments["sort"];
  const std::size_t column = column_of(field);
  const bool ascending = !arguments["ascending"].empty();
  if (std::ranges::count(kind_.texts, field) == 0) {
    sort_by_key(chosen, count, ascending, [&](std::size_t row) { return parse_real(cell(row, column)); });
    return;
  }
  sort_by_key(chosen, count, ascending, [&](std::size_t row) {
    const std::string_view text = cell(row, column);
    return text.empty() ? std::nullopt : std::optional{lower_case(text)};
  });
}

std::string Table::page(const Pairs& arguments) const {
  std::vector<std::size_t> chosen = select(arguments);
  const auto bounded = [&](std::string_view name, std::int64_t usual, std::int64_t most) {
    return static_cast<std::size_t>(
        std::clamp<std::int64_t>(parse_integer(arguments[name]).value_or(usual), 0, most));
  };
  const std::size_t first = bounded("offset", 0, std::ssize(chosen));
  const std::size_t end = std::min(chosen.size(), first + bounded("most", kUsualPage, kLargestPage));
  sort(chosen, end, arguments);

  xml::Writer out{"report"};
  out.add("total", chosen.size());
  for (std::size_t at = first; at < end; ++at) {
    out.open(kind_.name);
    for (std::size_t column = 0; column < columns_.size(); ++column) {
      for (const std::string_view value : split(cell(chosen[at], column), kBetweenValues)) {
        if (!value.empty()) out.add(columns_[column], xml::with_valid_characters(value));
      }
    }
    out.close();
  }
  return out.finish();
}

}  // namespace stoker::client::web
