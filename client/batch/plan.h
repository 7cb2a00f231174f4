// Which of a batch's work units must run, given the store and the folders of results. Making a plan changes
// nothing, so a dry run is a plan that is only shown.
#pragma once

#include <functional>
#include <set>
#include <span>

#include "client/batch/folder_owners.h"
#include "client/batch/tables.h"

namespace stoker::client {

struct Admitted {
  std::size_t queued = 0;
  std::size_t done = 0;
  std::size_t done_by_other_build = 0;  ///< Of `done`, those that `--keep` spares though the program is new.
  std::vector<std::string> notes;       ///< For the user.
  bool displaces = false;               ///< Some of `queued` take the place of an earlier task.
};

/// What the engine knows of the store's unfinished tasks.
struct UnderWay {
  std::function<bool(const LocalTask&)> is_queued = [](const LocalTask& /*row*/) { return false; };
  std::set<std::string> begun;  ///< By LocalTask::name(), as is the next.
  std::set<std::string> checkpointed;
  std::set<BatchId> resumable;          ///< Those that were given `--resumable`.
  bool is_away = false;                 ///< The queued tasks are on a server, with copies of their files.
  std::string owner{kForegroundOwner};  ///< The store's name.
};

/// Of a task that is done, but whose files have changed.
struct StaleResult {
  std::string name;
  std::string cause;
  bool by_input = false;  ///< Its INPUT changed while it ran.
};

struct BatchPlan {
  Admitted admitted;
  std::vector<LocalTask> wanted;        ///< Those that resume have their ids.
  std::vector<LocalTask> outdated;      ///< Unfinished tasks that give way to some of `wanted`.
  std::vector<LocalTask> relisted;      ///< Rows that change though their tasks do not run.
  std::vector<std::string> taken_over;  ///< The folders of `wanted` in which another store has worked.
  std::vector<StaleResult> stale;
  std::string
      doubt;  ///< Among the notes: files were there before the tasks, and have changed under them all.
};

/// `tables` is null where there is no store yet. If any unit cannot be taken, none is.
[[nodiscard]] Result<BatchPlan> plan_batch(const Batch& batch, LocalTables* tables, const Path& data_dir,
                                           const UnderWay& under_way);
/// The same from the rows of the batch's folder, for a worker, which may not touch the store.
[[nodiscard]] Result<BatchPlan> plan_batch_from_rows(const Batch& batch, std::span<const LocalTask> rows,
                                                     const Path& data_dir, const UnderWay& under_way);

/// How the store names the folder that holds a batch's results.
[[nodiscard]] Path stored_out(const BatchRequest& request, const Path& data_dir);

/// A digest of several strings that cannot run into each other.
[[nodiscard]] std::string digest_of(const std::vector<std::string>& parts);

}  // namespace stoker::client
