// MD5, which BOINC's protocols use for file checks, signatures and passwords. Always 32 lower-case hex
// digits.
#pragma once

#include <string>
#include <string_view>

#include "base/result.h"

namespace stoker {

[[nodiscard]] std::string md5_hex(std::string_view bytes);

/// Of all that is left to read from `fd`.
[[nodiscard]] Result<std::string> md5_hex_of_file(int fd);

/// 32 hex digits that nobody can guess.
[[nodiscard]] std::string random_hex();

}  // namespace stoker
