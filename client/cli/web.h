#pragma once

#include "client/settings/options/command.h"

namespace stoker::client {

[[nodiscard]] Command web_command();

}  // namespace stoker::client
