// Keeps the history within its bounds. The totals outlast the rows that they were made of.
#pragma once

#include "client/history/entries.h"
#include "client/store/database.h"

namespace stoker::client::history {

/// A card's spans and readings are kept no longer, however long tasks are.
constexpr Seconds kTimelineKept = std::chrono::days{31};

[[nodiscard]] Result<> prune_by_age(Database& db, Bounds bounds, Time now);
/// Costs next to nothing while the file is small enough.
[[nodiscard]] Result<> prune_by_size(Database& db, Bytes most);

}  // namespace stoker::client::history
