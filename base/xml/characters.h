#pragma once

#include <string>
#include <string_view>

namespace stoker::xml {

/// `bytes` with U+FFFD in place of each byte that is not part of a character that XML allows, in UTF-8.
[[nodiscard]] std::string with_valid_characters(std::string_view bytes);

}  // namespace stoker::xml
