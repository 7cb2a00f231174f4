#pragma once

#include "client/settings/options/command.h"

namespace stoker::client {

[[nodiscard]] Command test_hooks_command();

}  // namespace stoker::client
