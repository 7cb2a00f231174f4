#pragma once

#include "client/options/command.h"

namespace stoker::client {

[[nodiscard]] Command tasks_command();
[[nodiscard]] Command projects_command();
[[nodiscard]] Command transfers_command();

}  // namespace stoker::client
