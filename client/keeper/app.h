// The keeper's child, and that child's descendants.
#pragma once

#include <sys/types.h>

#include "client/keeper/wire.h"

namespace stoker::client::keeper {

/// Runs `argv` in a process group of its own, with `gate` as kAppGateFd. Sets `start_errno` if it cannot.
pid_t start_app(const Orders& orders, char* const* argv, int gate, int& start_errno);

/// Kills and reaps every descendant, also those that left the app's process group or session.
void end_descendants(pid_t app);

}  // namespace stoker::client::keeper
