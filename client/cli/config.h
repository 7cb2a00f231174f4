#pragma once

#include "client/options/command.h"

namespace stoker::client {

[[nodiscard]] Command config_command();

}  // namespace stoker::client
