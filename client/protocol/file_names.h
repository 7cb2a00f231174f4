// Which of the names that a server gives to files are safe, and where they lead.
//
// BOINC's client joins a name to a folder as text, so "./a", "/a" and "a" are one file to it. Here a name is
// made plain first, since a file with two names could be replaced under one after a check under the other.
#pragma once

#include <string>
#include <string_view>

namespace stoker::client::protocol {

/// Without the steps that lead nowhere: "./a//b" gives "a/b".
[[nodiscard]] std::string plain_name(std::string_view name);

/// For a project's folder: whether the name is plain, stays inside, and is not one of the client's own.
[[nodiscard]] bool is_safe_name(std::string_view name);

/// For a slot: whether the name, once it is plain, stays inside.
[[nodiscard]] bool is_safe_open_name(std::string_view name);
/// The same for a version's `file_prefix`, which may be empty.
[[nodiscard]] bool is_safe_prefix(std::string_view prefix);

/// The name of a file of the client's own that goes with the file `name`. No safe name is like it.
[[nodiscard]] std::string marked_name(const std::string& name, std::string_view mark);

}  // namespace stoker::client::protocol
