#include "client/batch/grid.h"

#include <algorithm>

#include "base/text.h"
#include "client/batch/arguments.h"
#include "client/batch/spreadsheet.h"

namespace stoker::client {
namespace {

constexpr std::size_t kMostPoints = 2'000'000;

/// A spreadsheet may have written "0,1" for 0.1, or "1,000" for 1000. It may also be a list, so it stays.
bool may_be_a_number(const std::string& cell) {
  return cell.find(',') != std::string::npos && parse_real(replace_all(cell, ",", ""));
}

bool is_spreadsheet_error(const std::string& cell) {
  return cell == "#N/A" || (cell.starts_with('#') && (cell.ends_with('!') || cell.ends_with('?')));
}

/// Returns a note about the first odd value, or an empty one.
Result<std::string> check_column(const Spreadsheet& sheet, std::size_t column, const std::string& file) {
  const std::string& name = sheet.names[column];
  std::string note;
  for (const Spreadsheet::Line& row : sheet.rows) {
    if (column >= row.cells.size()) {
      return fail("{}:{}: the row ends before the column \"{}\"; give it a value, or delete the row", file,
                  row.number, name);
    }
    const std::string& cell = row.cells[column];
    if (!note.empty()) continue;
    if (cell.empty())
      note = fmt::format("{}:{}: {{{}}} is empty, and is passed on so", file, row.number, name);
    if (is_spreadsheet_error(cell))
      note =
          fmt::format("{}:{}: {} is a spreadsheet's error, and is passed on as text", file, row.number, cell);
    if (may_be_a_number(cell)) {
      note = fmt::format(
          "{}:{}: \"{}\" is passed on with its comma; if it is one number, most programs want a decimal "
          "point and no other mark",
          file, row.number, cell);
    }
  }
  return note;
}

}  // namespace

Grid::Grid(BatchRequest& request) : request_(request) { request.sweep->points.resize(1); }

Result<> Grid::add_table(std::string bytes, const std::string& file) {
  auto sheet = read_spreadsheet(std::move(bytes), file);
  STOKER_TRY(sheet);
  if (sheet->has_row_numbers) {
    notes_.push_back(
        fmt::format("{}:{}: the first column has no name, so it is taken for row numbers and left out", file,
                    sheet->header_line));
  }
  // A column that the command never sees, such as a comment, can change without making a new point.
  std::vector<std::string> used;
  for (std::size_t column = 0; column < sheet->names.size(); ++column) {
    if (!uses_placeholder(request_, sheet->names[column])) continue;
    used.push_back(sheet->names[column]);
    auto note = check_column(*sheet, column, file);
    STOKER_TRY(note);
    if (!note->empty()) notes_.push_back(std::move(*note));
  }
  Rows rows;
  rows.reserve(sheet->rows.size());
  for (Spreadsheet::Line& row : sheet->rows)
    rows.emplace_back(std::move(row.cells)).resize(sheet->names.size());
  return multiply(sheet->names, used.empty() ? sheet->names : used, std::move(rows));
}

Result<> Grid::add_lines(std::string bytes, const std::string& file) {
  const auto text = decode_text(std::move(bytes), file);
  STOKER_TRY(text);
  Rows rows;
  for (std::string_view line : split(*text, text->find('\n') == std::string::npos ? '\r' : '\n')) {
    if (line.ends_with('\r')) line.remove_suffix(1);
    if (!trim(line).empty()) rows.push_back({std::string{line}});
  }
  if (rows.empty()) return fail("{} has no lines, so there is no task", file);
  return multiply({"line"}, {"line"}, std::move(rows));
}

Result<> Grid::add_set(std::string_view typed) {
  const std::size_t equals = typed.find('=');
  const std::string name{trim(typed.substr(0, equals))};
  if (equals >= typed.size() - 1 || name.empty() || name.find_first_of("{}") != std::string::npos)
    return fail("--set cannot be \"{}\"; write NAME=A,B", typed);
  Rows rows;
  for (const std::string_view value : split(typed.substr(equals + 1), ','))
    rows.push_back({std::string{value}});
  if (std::ranges::any_of(rows, [](const auto& row) { return row.front().empty(); }))
    notes_.push_back(fmt::format("--set {} has an empty value, which gets its tasks like any other", typed));
  return multiply({name}, {name}, std::move(rows));
}

Result<> Grid::multiply(const std::vector<std::string>& names, const std::vector<std::string>& telling,
                        Rows rows) {
  Sweep& sweep = *request_.sweep;
  if (const std::size_t count = sweep.points.size() * rows.size(); count > kMostPoints)
    return fail("the sweep has at least {} points, and {} is the most; run it in parts", count, kMostPoints);
  if (sweep.names.empty()) {
    sweep.points = std::move(rows);
  } else {
    for (const std::vector<std::string>& point : std::exchange(sweep.points, {})) {
      for (const std::vector<std::string>& row : rows) {
        std::vector<std::string>& wider = sweep.points.emplace_back(point);
        wider.insert(wider.end(), row.begin(), row.end());
      }
    }
  }
  sweep.names.insert(sweep.names.end(), names.begin(), names.end());
  sweep.telling_names.insert(sweep.telling_names.end(), telling.begin(), telling.end());
  return {};
}

}  // namespace stoker::client
