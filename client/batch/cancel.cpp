#include "client/batch/cancel.h"

#include "client/protocol/boinc.h"

namespace stoker::client {

Result<Cancelled> cancel_tasks(const std::string& prefix, LocalQueue& queue, Database& db, Engine& engine) {
  STOKER_TRY(queue.catch_up());
  LocalTables tables{db};
  // The store also has those whose program has gone.
  auto rows = tables.below(prefix);
  STOKER_TRY(rows);
  std::erase_if(*rows, [](const LocalTask& row) { return row.state != LocalTask::State::kPending; });
  Cancelled cancelled{rows->size()};
  std::vector<TaskId> begun;
  const auto cancel = [&](LocalTask& row) -> Result<> {
    if (const auto task = queue.find(row)) {
      cancelled.offers.insert(queue.at(*task).offer);
      if (const auto status = engine.status(*task); status->slot || status->phase != run::Phase::kWaiting) {
        begun.push_back(*task);
        return {};
      }
      STOKER_TRY(engine.remove_task(*task));
      queue.forget(*task);
    }
    row.state = LocalTask::State::kFailed;
    row.batch.reset();
    row.message = kCancelled;
    return tables.save(row);
  };
  const auto cancel_all = [&]() -> Result<> {
    for (LocalTask& row : *rows) STOKER_TRY(cancel(row));
    return {};
  };
  STOKER_TRY(db.transaction(cancel_all));
  // One that has just failed would come back.
  for (const LocalQueue::Offer& offer : cancelled.offers) {
    offer->request.terms.retries = 0;
    offer->cancelled = true;
  }
  for (const TaskId task : begun) engine.abort_task(task, boinc::kAbortedByUser, std::string{kCancelled});
  return cancelled;
}

}  // namespace stoker::client
