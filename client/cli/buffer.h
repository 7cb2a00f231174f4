#pragma once

#include "client/settings/options/command.h"

namespace stoker::client {

[[nodiscard]] Command buffer_command();
[[nodiscard]] Command stock_up_command();

}  // namespace stoker::client
