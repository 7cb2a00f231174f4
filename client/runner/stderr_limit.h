// Keeps a task's stderr.txt from filling the disk, by cutting out its middle.
//
// Failing the task was turned down, since a talkative app may be days into good work. So was a pipe through
// the client: apps reopen the file by name, and go on while the client is down.
#pragma once

#include "base/files.h"
#include "client/loop/loop.h"

namespace stoker::client {

constexpr Bytes kLargestStderr = mib(64);

/// If the file is larger than that, has a worker keep only its first and last MiB, with a line that says so.
void limit_stderr(Loop& loop, const Path& file);

}  // namespace stoker::client
