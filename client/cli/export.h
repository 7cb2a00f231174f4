#pragma once

#include "client/options/command.h"

namespace stoker::client {

[[nodiscard]] Command export_command();

}  // namespace stoker::client
