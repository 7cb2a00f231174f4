// Text from a server, an app or a file's name may neither steer a terminal nor forge a line.
//
// Control characters are C0, DEL, C1 (in UTF-8, or as bytes that belong to no character) and Unicode's line
// and paragraph separators. They are caught in `stdout` and `stderr` themselves. Asking each command to clean
// what it prints was turned down, since one that forgets shows no symptom.
#pragma once

#include <string>
#include <string_view>

namespace stoker {

/// With a space for each control character: for a line of a log, or a cell of a table.
[[nodiscard]] std::string one_line(std::string_view text);

/// Marks the control characters in `sequence` as this process's own, which a ControlFilter lets through.
[[nodiscard]] std::string own_controls(std::string_view sequence);

/// Spells out the control characters of a stream as `\u001b`, which leaves the meaning of JSON as it was.
/// Tabs and the ends of lines pass.
class ControlFilter {
 public:
  /// A last character that may be incomplete waits for the next piece.
  [[nodiscard]] std::string pass(std::string_view piece);

 private:
  std::string held_;
};

/// Puts a ControlFilter into `stdout` and `stderr`. To be called before anything is printed.
void filter_standard_streams();

}  // namespace stoker
