#pragma once

#include <string>
#include <string_view>

namespace stoker::xml {

/// Turns each `&` that starts none of XML's own references into `&amp;`. Lines keep their numbers, and
/// CDATA sections their content.
[[nodiscard]] std::string escape_bare_ampersands(std::string_view bytes);

}  // namespace stoker::xml
