#pragma once

#include "client/options/command.h"

namespace stoker::client {

[[nodiscard]] Command submit_command();

}  // namespace stoker::client
