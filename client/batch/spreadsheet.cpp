#include "client/batch/spreadsheet.h"

#include <iconv.h>

#include <algorithm>

#include "base/text.h"

namespace stoker::client {
namespace {

struct Converted {
  std::string text;  ///< As far as the bytes made sense.
  bool whole = false;
};

Converted to_utf8(std::string bytes, const char* encoding) {
  Converted converted{std::string(2 * bytes.size(), '\0')};
  char* from = bytes.data();
  char* to = converted.text.data();
  std::size_t unread = bytes.size();
  std::size_t room = converted.text.size();
  iconv_t converter = ::iconv_open("UTF-8", encoding);
  if (reinterpret_cast<std::intptr_t>(converter) == -1) return {};
  ::iconv(converter, &from, &unread, &to, &room);
  ::iconv_close(converter);
  converted.text.resize(converted.text.size() - room);
  converted.whole = unread == 0;
  return converted;
}

int line_at_end(std::string_view text) { return static_cast<int>(std::ranges::count(text, '\n')) + 1; }

Failure mistake_at(const std::string& file, int line, std::string problem, std::string mend) {
  return fail(Error{to_string(Diagnostic{{file, line}, std::move(problem), std::move(mend)})});
}

/// Takes Excel's "sep=;" off the text, or goes by the first line that has one of them outside quotes.
char find_separator(std::string_view& text) {
  if (text.starts_with("sep=") && text.size() > 5 && (text[5] == '\r' || text[5] == '\n')) {
    const char stated = text[4];
    text.remove_prefix(5);
    return stated;
  }
  std::string marks;
  bool quoted = false;
  for (const char c : text.substr(std::min(text.find_first_not_of(" \r\n"), text.size()))) {
    quoted = quoted != (c == '"');
    if (!quoted && (c == '\n' || c == '\r')) break;
    if (!quoted) marks += c;
  }
  // A name may well hold a comma where commas part nothing.
  for (const char separator : {'\t', ';'}) {
    if (marks.find(separator) != std::string::npos) return separator;
  }
  return ',';
}

class CsvReader {
 public:
  CsvReader(std::string_view text, char separator, const std::string& file)
      : rest_(text), ends_{separator, '\r', '\n'}, file_(file) {}

  [[nodiscard]] bool at_end() const { return rest_.empty(); }

  Result<Spreadsheet::Line> next_row() {
    Spreadsheet::Line row{line_};
    do {
      auto cell = next_cell();
      STOKER_TRY(cell);
      row.cells.push_back(std::move(*cell));
    } while (take(ends_.front()));
    take('\r');
    take('\n');
    ++line_;
    return row;
  }

 private:
  bool take(char wanted) {
    if (!rest_.starts_with(wanted)) return false;
    rest_.remove_prefix(1);
    return true;
  }

  std::string_view take_plain() {
    const std::string_view plain = rest_.substr(0, rest_.find_first_of(ends_));
    rest_.remove_prefix(plain.size());
    return trim(plain);
  }

  Result<std::string> next_cell() {
    while (take(' ')) {
    }
    if (!take('"')) return std::string{take_plain()};
    const int began = line_;
    std::string cell;
    for (;; cell += '"') {
      const std::size_t quote = rest_.find('"');
      if (quote == std::string_view::npos)
        return mistake_at(file_, began, "a quote is never closed", "close it, and double each quote inside");
      cell += rest_.substr(0, quote);
      rest_.remove_prefix(quote + 1);
      if (!take('"')) break;
    }
    line_ += line_at_end(cell) - 1;
    if (take_plain().empty()) return replace_all(cell, "\r\n", "\n");
    return mistake_at(file_, began, "text follows a closing quote",
                      "quote the whole cell, and double each quote inside");
  }

  std::string_view rest_;
  std::string ends_;
  const std::string& file_;
  int line_ = 1;
};

Result<> take_header(Spreadsheet& sheet, Spreadsheet::Line header, const std::string& file) {
  sheet.header_line = header.number;
  sheet.names = std::move(header.cells);
  for (std::string& name : sheet.names) name = std::string{trim(name)};
  while (!sheet.names.empty() && sheet.names.back().empty()) sheet.names.pop_back();
  for (const std::string& name : sheet.names) {
    if (!name.empty() && std::ranges::count(sheet.names, name) > 1)
      return mistake_at(file, header.number, fmt::format("two columns are called \"{}\"", name),
                        "rename one");
  }
  return {};
}

bool is_digits(std::string_view text) {
  return !text.empty() && text.find_first_not_of("0123456789") == std::string_view::npos;
}

/// A table of one column shows no separator, and where that would be a semicolon, `0,5` is not quoted.
bool is_one_number(const Spreadsheet& sheet, const std::vector<std::string>& cells) {
  return sheet.separator == ',' && sheet.names.size() == 1 && cells.size() == 2 && !cells[1].empty() &&
         is_digits(cells[1].substr(0, 1)) && parse_real(replace_all(cells[0], ".", "") + '.' + cells[1]);
}

/// The first column may have no name, which is how pandas and R save their row numbers.
Result<> take_row(Spreadsheet& sheet, Spreadsheet::Line row, const std::string& file) {
  if (is_one_number(sheet, row.cells)) row.cells = {join(row.cells, ",")};
  std::vector<std::string> cells;
  for (std::size_t column = 0; column < row.cells.size(); ++column) {
    if (column < sheet.names.size() && !sheet.names[column].empty()) {
      cells.push_back(std::move(row.cells[column]));
    } else if (column == 0 && is_digits(row.cells[column])) {
      sheet.has_row_numbers = true;
    } else if (!row.cells[column].empty()) {
      return mistake_at(
          file, row.number,
          fmt::format("\"{}\" stands in column {}, which line {} gives no name", row.cells[column],
                      column + 1, sheet.header_line),
          fmt::format(
              "name the column, delete any title above the names, or quote a cell that holds a \"{}\"",
              sheet.separator));
    }
  }
  sheet.rows.push_back({row.number, std::move(cells)});
  return {};
}

}  // namespace

Result<std::string> decode_text(std::string bytes, const std::string& file) {
  if (bytes.starts_with("PK\3\4") || bytes.starts_with("\xD0\xCF\x11\xE0"))
    return mistake_at(file, 0, "this is a workbook or an archive, not text", "save it as CSV");
  if (bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF")) {
    Converted converted = to_utf8(std::move(bytes), "UTF-16");
    if (!converted.whole)
      return mistake_at(file, line_at_end(converted.text), "this is not valid UTF-16", "save it as UTF-8");
    bytes = std::move(converted.text);
  }
  if (bytes.starts_with("\xEF\xBB\xBF")) bytes.erase(0, 3);
  if (const std::size_t at = bytes.find('\0'); at != std::string::npos)
    return mistake_at(file, line_at_end(bytes.substr(0, at)), "it holds a NUL byte",
                      "save it as text in UTF-8");
  return bytes;
}

Result<Spreadsheet> read_spreadsheet(std::string bytes, const std::string& file) {
  const auto decoded = decode_text(std::move(bytes), file);
  STOKER_TRY(decoded);
  if (const Converted checked = to_utf8(*decoded, "UTF-8"); !checked.whole) {
    return mistake_at(file, line_at_end(checked.text), "a character is not in UTF-8",
                      "save the table as \"CSV UTF-8\"");
  }
  std::string_view text = *decoded;
  Spreadsheet sheet{find_separator(text)};
  for (CsvReader reader{text, sheet.separator, file}; !reader.at_end();) {
    auto row = reader.next_row();
    STOKER_TRY(row);
    if (std::ranges::all_of(row->cells, &std::string::empty)) continue;
    STOKER_TRY((sheet.header_line == 0 ? take_header : take_row)(sheet, std::move(*row), file));
  }
  std::erase(sheet.names, "");
  if (!sheet.rows.empty()) return sheet;
  return mistake_at(file, sheet.header_line, "the table has no rows",
                    "give the columns' names in its first line, and a task in each of the others");
}

std::string csv_line(std::span<const std::string> cells) {
  std::string line;
  for (const std::string& cell : cells) {
    if (&cell != cells.data()) line += ',';
    const std::string_view word = trim(cell);
    const bool is_formula = word.find_first_of("=+-@") == 0 && !parse_real(word);
    const bool quoted = word.size() != cell.size() || cell.find_first_of(",;\"\t\r\n") != std::string::npos;
    if (quoted) line += '"';
    if (is_formula) line += '\'';
    line += quoted ? replace_all(cell, "\"", "\"\"") + '"' : cell;
  }
  return line + '\n';
}

}  // namespace stoker::client
