// A request, checked against the files that it names.
#pragma once

#include "client/batch/app.h"

namespace stoker::client {

/// Inside DIR, where `stoker run` keeps its store and slots.
constexpr std::string_view kRunFolderName = ".stoker";

struct WorkUnit {
  std::string name;  ///< Of its folder of results.
  Path input;        ///< Empty for a point, and for the one task of a batch without inputs.
  std::string input_stamp;
  std::string point;  ///< As encode_point() gives it. Empty unless the batch is a sweep.
  std::string given;  ///< As encode_given() gives it, with a point's `{index}` taken from its position.
};

struct Batch {
  BatchRequest request;  ///< Without its inputs or points.
  LocalApp app;
  std::string program_stamp;
  std::vector<WorkUnit> units;
  std::vector<std::string> notes;  ///< For the user.
};

/// Reports all that is wrong with the inputs at once. It reads the disk, so the daemon calls it on a worker.
[[nodiscard]] Result<Batch> check_batch(BatchRequest request);

/// One error that lists the first few of `problems`.
[[nodiscard]] Failure fail_listing(std::vector<std::string> problems);

}  // namespace stoker::client
