#pragma once

#include <string>
#include <string_view>

namespace stoker::xml {

/// Turns each `&` that starts none of XML's own references into `&amp;`. Lines keep their numbers, and
/// CDATA sections their content.
[[nodiscard]] std::string escape_bare_ampersands(std::string_view bytes);

/// Undoes what editors and habits do to a file without changing its sense: UTF-16, a byte-order mark, other
/// line ends, no-break spaces, padding before the declaration, and comments that XML forbids (`<!-- --x
/// -->`). Lines keep their numbers.
[[nodiscard]] std::string tidy_typed_file(std::string_view bytes);

}  // namespace stoker::xml
