// Finds a task's processes without its keeper, by the mark that all of them inherit: see keeper/wire.h.
//
// A cgroup or a PID namespace was turned down, since few hosts give one to a user, and drivers report the
// host's process ids. A session, a working folder or a variable is lost by any careless script.
#pragma once

#include <vector>

#include "base/result.h"
#include "client/runner/keeper_token.h"

namespace stoker::client {

/// Those that have been started under this keeper, and have not yet died.
[[nodiscard]] Result<std::vector<int>> marked_processes(KeeperToken keeper);

/// Kills them all, and waits for none. Returns whether there may have been any.
bool kill_remains(KeeperToken keeper);

/// The same, and waits until they are gone. One that is stuck in a driver is left to die as it comes out.
void outwait_remains(KeeperToken keeper);

}  // namespace stoker::client
