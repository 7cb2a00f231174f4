// The keeper's child, and that child's descendants.
#pragma once

#include <sys/types.h>

#include "client/runner/keeper/view.h"
#include "client/runner/keeper/wire.h"

namespace stoker::client::keeper {

/// The app's ends, which become kAppGateFd and kAppLineFd.
struct AppSockets {
  int gate = -1;
  int line = -1;  ///< It may have none.
};

/// Runs `argv` in a process group of its own, which dies with the keeper. Notes in `record` how that went.
pid_t start_app(const Orders& orders, View& view, char* const* argv, AppSockets sockets, Record& record);

/// Gives a process, or with 0 this one, the mark of the task that `listener` is named for.
void put_mark(pid_t process, int listener);

/// Once the app has exited, its orphans are among them.
[[nodiscard]] bool has_children_besides(pid_t app);

/// Reaps those that have ended. False if none has.
bool reap_orphans(pid_t app);

/// Kills and reaps every descendant, also those that left the app's process group or session.
void end_descendants(pid_t app);

}  // namespace stoker::client::keeper
