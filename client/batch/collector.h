// What follows the end of a local task: its results are delivered, and it is then recorded or tried again.
#pragma once

#include "client/batch/queue.h"

namespace stoker::client {

class Collection;

struct LocalResult {
  std::string name;
  Path folder;  ///< Where its files are.
  Outcome outcome;
  std::vector<std::string> last_words;  ///< The end of its stderr, if it failed.
  bool earlier_result_stays = false;
  bool will_resume = false;  ///< It failed, but has kept its checkpoint.
};

class LocalCollector {
 public:
  struct Hooks {
    std::function<bool()> may_deliver;
    std::function<void(const BatchOffer&, const LocalResult&)> ended;
    std::function<void()> queued_again;
  };

  LocalCollector(Loop& loop, Store& store, Engine& engine, LocalQueue& queue, Log log, Hooks hooks);

  /// Halts the task's batch if that is one failure too many.
  void count_failure(TaskId task);
  /// Before a task starts. False if its folder of results has moved or gone: the task is then held.
  [[nodiscard]] bool confirm_folder(TaskId task);
  void collect(TaskId task, const Outcome& outcome, const Path& slot);

 private:
  void halt(BatchOffer& offer);
  /// Halts the batch if it has.
  [[nodiscard]] bool has_lost_folder(const QueuedTask& task);
  [[nodiscard]] bool is_still_wanted(TaskId task);
  void deliver(TaskId task, const std::shared_ptr<Collection>& collection);
  [[nodiscard]] Result<> finish(TaskId task, const Collection& collection);
  void note_changed_files(BatchOffer& offer, const Collection& collection);

  Loop& loop_;
  Store& store_;
  Engine& engine_;
  LocalQueue& queue_;
  Log log_;
  Hooks hooks_;
  LocalTables tables_;
  Lifeline lifeline_;
};

}  // namespace stoker::client
