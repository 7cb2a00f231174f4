// The commands that stay with a named batch, or with one of its tasks, until it ends.
#pragma once

#include "client/settings/options/command.h"

namespace stoker::client {

[[nodiscard]] Command batch_wait_command();
[[nodiscard]] Command batch_watch_command();
[[nodiscard]] Command batch_output_command();

}  // namespace stoker::client
