// Changes single values in a file that a person may have written, and leaves the rest of its text as it is.
//
// Writing the parsed tree back, as BOINC's tools do, was turned down: it loses the comments.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "base/files.h"

namespace stoker::client {

/// Children of the root, by name. Nothing removes the element.
using ElementValues = std::map<std::string, std::optional<std::string>>;

/// Makes the file if need be. One that cannot be changed safely is left untouched.
[[nodiscard]] Result<> edit_settings_file(const Path& file, std::string_view root,
                                          const ElementValues& values);

/// Replaces the content, and keeps the permissions. Debian's files are links into /etc, and stay so.
[[nodiscard]] Result<> rewrite_settings_file(const Path& file, std::string_view text);

}  // namespace stoker::client
