// The way of a batch into the daemon: it is checked on a worker, named, queued, and synced to the disk.
//
// A retry submits again what the user once submitted. Queueing the failed rows as they are was turned down:
// the program or its files have usually been mended in between, and must be looked at again.
#pragma once

#include "client/batch/names.h"
#include "client/batch/project.h"

namespace stoker::client {

struct Submitted {
  std::string name;
  Admitted admitted;
};

class Submitter {
 public:
  using Then = std::function<void(const Result<Submitted>&)>;

  Submitter(Loop& loop, Store& store, Engine& engine, LocalProject& project, Path data_dir);

  void submit(BatchRequest request, Then then);
  /// Queues the tasks that have failed, were cancelled or are held. `queued` counts only those.
  void retry(const NamedBatch& batch, const Then& then);
  /// For a batch that is done: says which of its files has changed since, or nothing if none has.
  void find_edits(const NamedBatch& batch, std::function<void(const Result<std::string>&)> then);
  /// For the batches that a release without names has left.
  [[nodiscard]] Result<> name_the_nameless();

 private:
  void check(BatchRequest request, std::function<void(Result<Batch>)> then);
  [[nodiscard]] Result<Submitted> queue(Batch batch, BatchRequest whole);
  void answer_once_synced(Result<Submitted> submitted, Then then);
  void submit_again(std::vector<BatchRequest> requests, Submitted so_far, Then then);
  [[nodiscard]] Result<NamedBatch> name_for(const BatchRequest& request);

  Loop& loop_;
  Store& store_;
  Engine& engine_;
  LocalProject& project_;
  Path data_dir_;
  BatchNames names_;
};

}  // namespace stoker::client
