// The tables of `stoker.db`, as the steps that built them. `PRAGMA user_version` counts the steps taken.
//
// A step that has been released is never edited: a change is a new step at the end.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "client/store/database.h"

namespace stoker::client {

[[nodiscard]] std::vector<std::string> schema_steps();

/// Takes those of the `steps` that the file lacks: all of them, or none. One that has taken more is refused.
[[nodiscard]] Result<> migrate(Database& db, std::span<const std::string> steps);

/// The part of the first step that holds what remote projects have sent.
[[nodiscard]] std::string_view remote_project_tables();

}  // namespace stoker::client
