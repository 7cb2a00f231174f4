// Ends the unfinished tasks of one folder of results.
//
// Aborting every one was turned down: a table of 100,000 rows would leave as many empty folders.
#pragma once

#include <set>

#include "client/batch/queue.h"

namespace stoker::client {

/// The message of a task whose whole batch the user has ended.
constexpr std::string_view kCancelled = "cancelled";

struct Cancelled {
  std::size_t tasks = 0;
  std::set<LocalQueue::Offer> offers;
};

/// Those with this LocalTask::prefix(). The ones that have begun are aborted, and collected as usual.
[[nodiscard]] Result<Cancelled> cancel_tasks(const std::string& prefix, LocalQueue& queue, Database& db,
                                             Engine& engine);

}  // namespace stoker::client
