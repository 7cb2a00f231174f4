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

/// One for each of `batches`.
[[nodiscard]] Result<std::vector<BatchStanding>> standings_of(std::span<const NamedBatch> batches,
                                                              Database& db, const LocalProject& project,
                                                              const Engine& engine);

struct FailedTask {
  std::string name;
  std::string message;
  std::string ran_on;
};

/// The first few, without those that were cancelled.
[[nodiscard]] Result<std::vector<FailedTask>> failures_of(const NamedBatch& batch, Database& db);

}  // namespace stoker::client
