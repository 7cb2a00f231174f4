// The daemon's own log files, which stay small however long it runs. Leaving that to logrotate was turned
// down: the files lie in the data directory, where nobody sets it up.
#pragma once

#include "base/files.h"

namespace stoker::client {

/// Sends stdout to `stdoutdae.txt` and stderr to `stderrdae.txt`.
[[nodiscard]] Result<> redirect_to_log_files(const Path& data_dir);

/// Renames each that has passed 2 MiB to `.old`, in place of the one before, and starts it afresh.
void rotate_log_files(const Path& data_dir);

}  // namespace stoker::client
