#pragma once

#include "client/options/command.h"

namespace stoker::client {

[[nodiscard]] Command why_command();

}  // namespace stoker::client
