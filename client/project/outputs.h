// Taking a task's results out of its slot. All of it reads or hashes whole files, so it runs on a worker,
// and all of it may be repeated after a crash.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "base/files.h"
#include "client/engine/source.h"
#include "client/protocol/records.h"

namespace stoker::client::remote {

struct ExpectedOutput {
  protocol::FileInfo info;
  std::string name_in_slot;  ///< Empty if the app writes straight into the project's folder.
  bool optional = false;
};

struct CollectedOutputs {
  std::vector<protocol::FileInfo> files;  ///< Those that are there, each with its size and MD5.
  std::string problems;                   ///< What is missing or too large, for the report.
  int error = 0;                          ///< BOINC's number for the last of those.
};

/// Fails only for a shortage, as do the other functions here. What the app did wrong is in `problems`.
[[nodiscard]] Result<CollectedOutputs> gather_outputs(const Path& slot, const Path& folder,
                                                      std::span<const ExpectedOutput> outputs);

/// What the server is to be told of a task that ended so.
[[nodiscard]] protocol::Ending ending_of(const Outcome& outcome, const CollectedOutputs& collected,
                                         std::string_view app_stderr, bool stderr_head);

/// gather_outputs() leaves a compressed copy beside an output that needs one. Once that is on record, this
/// puts the copy in its place. Doing both at once would, after a crash, compress it twice.
[[nodiscard]] Result<> take_compressed_output(const Path& folder, const std::string& name);

/// As much of the app's stderr as a report can hold.
[[nodiscard]] Result<std::string> read_stderr(const Path& slot, bool from_start);

/// Whether gather_outputs() would find each that is required, and none too large. It only looks at sizes.
[[nodiscard]] bool look_right(const Path& slot, const Path& folder, std::span<const ExpectedOutput> outputs);

}  // namespace stoker::client::remote
