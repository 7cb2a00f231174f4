#pragma once

#include "client/options/command.h"

namespace stoker::client {

[[nodiscard]] Command new_command();

}  // namespace stoker::client
