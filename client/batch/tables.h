// The local project's rows in the store: which folder of results came from what.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "client/batch/request.h"
#include "client/store/database.h"

namespace stoker::client {

enum class BatchId : std::int64_t {};

struct LocalTask {
  enum class State { kPending, kDone, kFailed };

  std::int64_t id = 0;  ///< New each time that the folder's work starts over.
  std::string folder;   ///< Relative to the data directory if it lies beside it, so that DIR can be moved.
  std::optional<BatchId> batch;  ///< While it is pending, or has failed and keeps its slot.
  Path input;
  std::string command;  ///< A digest of the program's path and the arguments.
  std::string input_stamp;
  std::string program_stamp;
  State state = State::kPending;
  std::vector<std::string> delivered;  ///< The names that Stoker put in the folder.
  bool suspended = false;
  bool replaces = false;  ///< The folder holds a good result of an earlier task, which `delivered` names.
  std::string given;      ///< See given.h.
  int retries = 0;        ///< Those that it has had.

  // Only for a point of a sweep.
  std::string point;        ///< See points.h.
  std::int64_t number = 0;  ///< Its `{index}`, which it keeps when the grid grows.
  bool listed = false;      ///< The latest sweep into its DIR had it.

  // Once it has ended.
  Seconds run_time{};
  std::string ran_on;
  std::string message;

  /// That of its folder.
  [[nodiscard]] std::string short_name() const { return folder.substr(folder.rfind('/') + 1); }
  /// What comes before that, which the tasks of one folder of results share.
  [[nodiscard]] std::string_view prefix() const {
    return std::string_view{folder}.substr(0, folder.rfind('/') + 1);
  }
  /// As the engine knows it.
  [[nodiscard]] std::string name() const { return fmt::format("{}#{}", short_name(), id); }
};

class LocalTables {
 public:
  explicit LocalTables(Database& db) : db_(db) {}

  [[nodiscard]] Result<BatchId> add_batch(const BatchRequest& request);
  [[nodiscard]] Result<> update_batch(BatchId batch, const BatchRequest& request);
  /// Those that still have pending tasks.
  [[nodiscard]] Result<std::vector<std::pair<BatchId, BatchRequest>>> open_batches();

  /// Notes that the batch's tasks can run on this version.
  [[nodiscard]] Result<> add_version(BatchId batch, VersionId version);
  [[nodiscard]] Result<bool> is_open(BatchId batch);
  /// The versions that only batches without pending tasks have used.
  [[nodiscard]] Result<std::vector<VersionId>> spent_versions();
  [[nodiscard]] Result<> remove_closed_batches();

  [[nodiscard]] Result<std::optional<LocalTask>> find(const std::string& folder);
  [[nodiscard]] Result<std::vector<LocalTask>> pending(BatchId batch);
  /// The rows of the folders that lie directly in `prefix`, which ends with a slash.
  [[nodiscard]] Result<std::vector<LocalTask>> below(const std::string& prefix);
  /// Saves only `input_stamp`, `point` and `listed`.
  [[nodiscard]] Result<> relist(const LocalTask& task);
  /// Replaces the folder's row. A task without an id gets one.
  [[nodiscard]] Result<> save(LocalTask& task);

  /// At most `most` of the tasks that are not pending, from the first id above `after`.
  [[nodiscard]] Result<std::vector<LocalTask>> ended(std::int64_t after, std::size_t most);
  [[nodiscard]] Result<> remove_task(std::int64_t id);

 private:
  Database& db_;
};

}  // namespace stoker::client
