// Takes an ended task's results to their folder, and works out the row that says so.
#pragma once

#include "client/batch/given.h"
#include "client/batch/results.h"
#include "client/batch/tables.h"
#include "client/engine/outcome.h"

namespace stoker::client {

/// It owns all that it touches, so that a worker can carry it out.
class Collection {
 public:
  /// `checkpointed` says whether the task has told of a checkpoint.
  Collection(const BatchRequest& request, std::string owner, LocalTask row, Outcome outcome, const Path& slot,
             bool checkpointed);

  /// Touches the disk. It may be repeated.
  [[nodiscard]] Result<> carry_out();

  /// Whether a good result is about to go, which the store must know even after a power cut.
  [[nodiscard]] bool replaces_a_result() const { return delivery_.succeeded && !delivery_.attempt.empty(); }

  // These tell the end only after carry_out().
  [[nodiscard]] LocalTask ended_row() const;
  [[nodiscard]] LocalTask row_for_retry() const;
  [[nodiscard]] const Outcome& outcome() const { return outcome_; }
  [[nodiscard]] const Delivery& delivery() const { return delivery_; }
  [[nodiscard]] const GivenFiles& given() const { return given_; }

 private:
  std::string owner_;  ///< The store's name.
  LocalTask row_;
  Outcome outcome_;
  Delivery delivery_;
  GivenFinder finder_;
  GivenFiles given_;
};

}  // namespace stoker::client
