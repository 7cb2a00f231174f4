// Passes a data directory between BOINC's client and Stoker, in either direction and any number of times.
//
// The projects' folders and account files are shared. Each client has its own state and slots, and Stoker
// notes what BOINC's state held when the two last agreed. Whenever that state has changed, it is merged into
// Stoker's. Importing only once was turned down, and so was letting the newer state replace the older: a host
// on which BOINC is started without an export has work in both.
//
// The caller holds the data directory's lock. Both calls block.
#pragma once

#include "base/log.h"
#include "client/store/store.h"

namespace stoker::client::switching {

/// Takes in BOINC's state unless it has been taken before: all of it, or nothing and an error. Writes to none
/// of BOINC's files. To be called before the projects are opened.
[[nodiscard]] Result<> take_over(Loop& loop, Store& store, const Path& data_dir, const Log& log);

struct Exported {
  Path file;
  std::vector<Path> backups;  ///< Where BOINC's earlier state is now.
  std::size_t projects = 0;
  std::size_t tasks = 0;
  std::size_t half_done = 0;  ///< Of `tasks`, as is the next.
  std::size_t unreported = 0;
};

/// Writes a `client_state.xml` and slots for BOINC to go on with. Stoker can go on too, until BOINC has run.
[[nodiscard]] Result<Exported> export_state(Loop& loop, Store& store, const Path& data_dir, const Log& log);

}  // namespace stoker::client::switching
