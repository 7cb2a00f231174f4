#pragma once

#include "client/options/command.h"

namespace stoker::client {

[[nodiscard]] Command pause_command();
[[nodiscard]] Command resume_command();
[[nodiscard]] Command drain_command();
[[nodiscard]] Command abort_command();

}  // namespace stoker::client
