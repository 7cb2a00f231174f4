#pragma once

#include "client/options/command.h"

namespace stoker::client {

[[nodiscard]] Command status_command();

}  // namespace stoker::client
