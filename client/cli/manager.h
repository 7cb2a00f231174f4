#pragma once

#include "client/settings/options/command.h"

namespace stoker::client {

[[nodiscard]] Command manager_command();

}  // namespace stoker::client
