// For bytes that XML cannot hold, or that a reader would trim: file names and arguments.
#pragma once

#include <string>

namespace stoker::xml {

/// Leaves letters, digits, `/` and the marks that a URI allows as they are.
[[nodiscard]] std::string percent_encode(const std::string& bytes);
[[nodiscard]] std::string percent_decode(const std::string& text);

}  // namespace stoker::xml
