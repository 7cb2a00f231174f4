// How far a named batch has got. It is counted afresh from the store and the engine, so nothing can drift.
#pragma once

#include "client/batch/names.h"
#include "client/batch/project.h"

namespace stoker::client {

struct BatchStanding {
  struct Running {
    std::string name;
    TaskStatus status;
  };

  std::size_t done = 0;
  std::size_t failed = 0;
  std::size_t cancelled = 0;
  std::size_t waiting = 0;
  std::size_t paused = 0;
  /// Those that will not run until the user acts: the batch has halted, or its program has gone.
  std::size_t held = 0;
  std::vector<Running> running;
  Seconds usual_run_time{};  ///< Of those that are done.

  [[nodiscard]] std::size_t total() const;
  /// Whether no task is left that could run.
  [[nodiscard]] bool ended() const { return running.empty() && waiting + paused == 0; }
  /// running, waiting, paused, halted, cancelled, failed or done.
  [[nodiscard]] std::string_view state() const;
  [[nodiscard]] std::optional<Seconds> time_left() const;
};

/// Counts a batch a few tasks at a time, so that a long one need not take one turn of the loop. Each task
/// counts once, as it was when its time came.
class BatchCount {
 public:
  BatchCount(NamedBatch batch, Database& db, const LocalProject& project, const Engine& engine)
      : batch_(std::move(batch)), db_(db), project_(project), engine_(engine), last_folder_(batch_.prefix) {}

  /// Returns how many it has counted. Fewer than `most` are the last.
  [[nodiscard]] Result<std::size_t> count_more(std::size_t most);

  [[nodiscard]] const NamedBatch& batch() const { return batch_; }
  [[nodiscard]] const BatchStanding& standing() const { return standing_; }

 private:
  void count(const LocalTask& row);

  NamedBatch batch_;
  Database& db_;
  const LocalProject& project_;
  const Engine& engine_;
  std::string last_folder_;
  BatchStanding standing_;
};

struct FailedTask {
  std::string name;
  std::string message;
  std::string ran_on;
};

/// The first few, without those that were cancelled.
[[nodiscard]] Result<std::vector<FailedTask>> failures_of(const NamedBatch& batch, Database& db);

}  // namespace stoker::client
