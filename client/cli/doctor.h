#pragma once

#include "client/options/command.h"

namespace stoker::client {

[[nodiscard]] Command doctor_command();

}  // namespace stoker::client
