#include "base/diagnostic.h"

#include <vector>

#include "base/text.h"

namespace stoker {

std::string to_string(const SourceLine& where) {
  return where.line > 0 ? fmt::format("{}:{}", where.file, where.line) : where.file;
}

std::string to_string(const Diagnostic& diagnostic) {
  return fmt::format("{}: {}; {}", to_string(diagnostic.where), diagnostic.problem, diagnostic.mend);
}

Failure fail(std::span<const Diagnostic> mistakes) {
  std::vector<std::string> lines;
  for (const Diagnostic& mistake : mistakes) lines.push_back(to_string(mistake));
  return fail(Error{join(lines, "\n")});
}

}  // namespace stoker
