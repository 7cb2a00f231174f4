#pragma once

#include "client/settings/options/command.h"

namespace stoker::client {

[[nodiscard]] Command stats_command();

}  // namespace stoker::client
