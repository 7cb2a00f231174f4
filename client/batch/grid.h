// Makes a sweep's points from `--table`, `--lines` and `--set`. Each multiplies those that there are, and the
// last varies fastest.
#pragma once

#include "client/batch/request.h"

namespace stoker::client {

class Grid {
 public:
  /// `request` has its command, and a sweep without points. It gets the one that has no values.
  explicit Grid(BatchRequest& request);

  /// `file` is for messages.
  [[nodiscard]] Result<> add_table(std::string bytes, const std::string& file);
  [[nodiscard]] Result<> add_lines(std::string bytes, const std::string& file);
  /// "NAME=A,B"
  [[nodiscard]] Result<> add_set(std::string_view typed);

  /// About values that may not be what the user meant.
  [[nodiscard]] const std::vector<std::string>& notes() const { return notes_; }

 private:
  using Rows = std::vector<std::vector<std::string>>;

  [[nodiscard]] Result<> multiply(const std::vector<std::string>& names,
                                  const std::vector<std::string>& telling, Rows rows);

  BatchRequest& request_;
  std::vector<std::string> notes_;
};

}  // namespace stoker::client
