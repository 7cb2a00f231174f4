// Linux refuses to run a file that is open for writing. A process that one of our threads spawns holds, until
// it runs its own program, each file that another thread was writing at that moment. We try our own starts
// again, but a wrapper that meets such a file fails its task.
#pragma once

#include "base/files.h"

namespace stoker::client {

/// If `file` is a program that has just been written, waits up to 2 s until nobody can write to it.
void await_last_writer(const Path& file);

}  // namespace stoker::client
