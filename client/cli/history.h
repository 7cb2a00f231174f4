#pragma once

#include "client/settings/options/command.h"

namespace stoker::client {

[[nodiscard]] Command history_command();

}  // namespace stoker::client
