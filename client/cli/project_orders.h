#pragma once

#include "client/settings/options/command.h"

namespace stoker::client {

[[nodiscard]] Command no_new_tasks_command();
[[nodiscard]] Command allow_new_tasks_command();
[[nodiscard]] Command reset_command();
[[nodiscard]] Command share_command();

}  // namespace stoker::client
