#pragma once

#include "client/options/command.h"

namespace stoker::client {

[[nodiscard]] Command devices_command();

}  // namespace stoker::client
