// A batch's rows and folders of results, while a server does its tasks. They are those of a local batch, so
// what is done in one way counts as done in the other.
#pragma once

#include "client/batch/collector.h"
#include "client/batch/plan.h"
#include "client/batch/task_list.h"
#include "client/submission/fetcher.h"
#include "client/submission/pieces.h"

namespace stoker::client::submission {

class Books {
 public:
  /// `folder` is where the user stands.
  Books(Loop& loop, Store& store, Path folder, const BatchRequest& request, const Log& log);

  /// The rows of those tasks of `pieces` that still wait for their results.
  [[nodiscard]] Result<std::vector<LocalTask>> awaited(std::span<const Piece> pieces);
  [[nodiscard]] Result<bool> awaits(std::int64_t id, const std::string& folder);

  /// Changes nothing.
  [[nodiscard]] Result<BatchPlan> plan(const Batch& batch, std::span<const LocalTask> away);
  /// Gives each of `plan.wanted` its id.
  [[nodiscard]] Result<> record(BatchPlan& plan);

  /// Puts what has come back into its folder. If the task has failed and `may_retry`, `row` becomes that of
  /// its next try, and nothing is returned.
  [[nodiscard]] Result<std::optional<LocalResult>> deliver(LocalTask& row, const Fetched& fetched,
                                                           bool may_retry);

  /// Returns once the rows are on the disk.
  [[nodiscard]] Result<> sync();
  /// Brings `tasks.csv` up to date.
  void close();

 private:
  [[nodiscard]] Result<Path> as_slot(const LocalTask& row, const Fetched& fetched) const;
  void relist();

  Loop& loop_;
  Store& store_;
  Path data_dir_;
  Path folder_;
  const BatchRequest& request_;
  LocalTables tables_;
  TaskLists lists_;
};

}  // namespace stoker::client::submission
