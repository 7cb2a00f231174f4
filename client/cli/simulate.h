#pragma once

#include "client/options/command.h"

namespace stoker::client {

[[nodiscard]] Command simulate_command();

}  // namespace stoker::client
