// The names of a daemon's batches, and what was submitted under each.
//
// A name stands for a folder of results, whatever has been submitted to it. A name for each submission was
// turned down: a shell loop would make hundreds, and a wider grid would not be the same batch.
#pragma once

#include "client/batch/request.h"
#include "client/store/database.h"

namespace stoker::client {

struct NamedBatch {
  std::string name;
  Path out;
  std::string prefix;  ///< Of its tasks' rows.
  Time submitted;      ///< Last.
};

class BatchNames {
 public:
  explicit BatchNames(Database& db) : db_(db) {}

  /// The oldest first.
  [[nodiscard]] Result<std::vector<NamedBatch>> all();
  /// By its name, or by the absolute path of its folder. The error says which names there are.
  [[nodiscard]] Result<NamedBatch> find(const std::string& name);

  /// The user's name, the one that the folder has already, or a free one that is made from the folder's.
  /// A batch that has ended gives its name up to the user's.
  [[nodiscard]] Result<std::string> choose(const BatchRequest& request);
  /// Takes the place of any batch with that name or folder, and forgets the oldest of those that have ended.
  [[nodiscard]] Result<> put(const NamedBatch& batch);

  /// For a request that still has its inputs or points. Those that no task can need any more are dropped.
  [[nodiscard]] Result<> add_submission(const NamedBatch& batch, const BatchRequest& request);
  /// Drops them all if every task of the batch is done.
  [[nodiscard]] Result<> drop_spent_submissions(const NamedBatch& batch);
  /// As if each had been given `keep`.
  [[nodiscard]] Result<> keep_submissions(const NamedBatch& batch);
  /// The latest first.
  [[nodiscard]] Result<std::vector<BatchRequest>> submissions(const NamedBatch& batch);

 private:
  [[nodiscard]] Result<bool> is_under_way(const NamedBatch& batch);

  Database& db_;
};

/// A condition for the rows of `local_task` that belong to a batch, whose prefix is the first parameter. A
/// point that the latest sweep has left out does not, once it has ended.
constexpr std::string_view kRowsOfBatch =
    "folder > ?1 AND folder < substr(?1, 1, length(?1) - 1) || '0' AND instr(substr(folder, length(?1) + 1), "
    "'/') = 0 AND (point = '' OR listed OR state = 0)";

}  // namespace stoker::client
