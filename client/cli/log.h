#pragma once

#include "client/options/command.h"

namespace stoker::client {

[[nodiscard]] Command log_command();

}  // namespace stoker::client
