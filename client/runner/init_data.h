#pragma once

#include <string>

#include "client/runner/launch.h"

namespace stoker::client {

/// The text of a task's `init_data.xml`: BOINC's elements, and the `stoker_device` blocks of
/// docs/app-protocol.md.
[[nodiscard]] std::string init_data_text(const Launch& launch, const Path& data_dir, int client_pid);

}  // namespace stoker::client
