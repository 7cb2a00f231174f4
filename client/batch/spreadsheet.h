// CSV, as spreadsheets really save it, and as they can safely open it.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "base/diagnostic.h"

namespace stoker::client {

struct Spreadsheet {
  struct Line {
    int number = 0;
    std::vector<std::string> cells;  ///< At most one for each name.
  };
  char separator = ',';
  int header_line = 0;
  std::vector<std::string> names;
  std::vector<Line> rows;        ///< Without the empty ones.
  bool has_row_numbers = false;  ///< In a first column without a name, which is left out.
};

/// Without a byte order mark, and in UTF-8 if that said UTF-16. `file` is for messages, here and below.
[[nodiscard]] Result<std::string> decode_text(std::string bytes, const std::string& file);

/// The first row that is not empty names the columns, and shows whether commas, semicolons or tabs part them.
[[nodiscard]] Result<Spreadsheet> read_spreadsheet(std::string bytes, const std::string& file);

/// One line, with its end. Text that a spreadsheet would take for a formula gets an apostrophe in front.
[[nodiscard]] std::string csv_line(std::span<const std::string> cells);

}  // namespace stoker::client
