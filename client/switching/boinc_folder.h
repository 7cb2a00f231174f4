// BOINC's side of a data directory: its three state files, its slots and its trickles.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "client/switching/snapshot.h"

namespace stoker::client::switching {

constexpr std::string_view kStateName = "client_state.xml";
constexpr std::string_view kNextStateName = "client_state_next.xml";

struct StateFile {
  std::string name;
  std::string text;
  std::string md5;
};

/// Those that exist, in the order in which BOINC tries them.
[[nodiscard]] Result<std::vector<StateFile>> read_state_files(const Path& data_dir);

/// Adds what only the folders can tell: the newest checkpoints, and the trickles. Drops the tasks that could
/// neither run nor be reported. Fails while one of BOINC's apps is still running.
[[nodiscard]] Result<> complete_from_folders(Snapshot& snapshot, const Path& data_dir, const Log& log);

/// Leaves exactly the project's trickles in its folder.
[[nodiscard]] Result<> write_trickles(const ProjectSnapshot& project, const Path& folder);

}  // namespace stoker::client::switching
