// A store that SQLite cannot read is never mended in place, or written over.
#pragma once

#include "base/units.h"
#include "client/store/database.h"

namespace stoker::client {

/// What is wrong with the file, or nothing. Any other failure, such as a full disk, is no damage.
[[nodiscard]] std::optional<std::string> find_damage(Database& db);

/// Moves the store, and the slots that only it can make sense of, to a new folder beside it. Returns what to
/// tell the user.
[[nodiscard]] Result<std::string> set_aside(const Path& file, std::string_view damage, Time now);

}  // namespace stoker::client
