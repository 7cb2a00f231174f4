#pragma once

#include "client/store/database.h"

namespace stoker::client::history {

/// Sets up a connection, and makes the tables in a new file. A later Stoker's file is refused untouched.
[[nodiscard]] Result<> prepare_tables(Database& db);

}  // namespace stoker::client::history
