#pragma once

#include "client/options/command.h"

namespace stoker::client {

[[nodiscard]] Command run_command();

}  // namespace stoker::client
