#pragma once

#include "client/settings/options/command.h"

namespace stoker::client {

[[nodiscard]] Command pack_command();

}  // namespace stoker::client
