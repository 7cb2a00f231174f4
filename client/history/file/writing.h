#pragma once

#include "client/history/entries.h"
#include "client/store/database.h"

namespace stoker::client::history {

/// Adds the entries to their tables, and to the totals of their days. To be called in a transaction.
[[nodiscard]] Result<> write_entries(Database& db, const Entries& entries);

}  // namespace stoker::client::history
