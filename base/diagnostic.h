// A mistake in a user's file: where it is, what is wrong, and how to mend it.
#pragma once

#include <span>
#include <string>

#include "base/result.h"

namespace stoker {

/// Where a setting was written. Line 0 stands for the whole file.
struct SourceLine {
  std::string file;
  int line = 0;
  bool operator==(const SourceLine&) const = default;
};

struct Diagnostic {
  SourceLine where;
  std::string problem;
  std::string mend;
  bool operator==(const Diagnostic&) const = default;
};

/// "file:line".
[[nodiscard]] std::string to_string(const SourceLine& where);

/// "file:line: problem; mend".
[[nodiscard]] std::string to_string(const Diagnostic& diagnostic);

/// One error that lists every mistake, a line each.
[[nodiscard]] Failure fail(std::span<const Diagnostic> mistakes);

}  // namespace stoker
