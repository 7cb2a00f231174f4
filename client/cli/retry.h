#pragma once

#include "client/settings/options/command.h"

namespace stoker::client {

[[nodiscard]] Command retry_command();

}  // namespace stoker::client
