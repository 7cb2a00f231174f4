#pragma once

#include "client/settings/options/command.h"

namespace stoker::client {

[[nodiscard]] Command batch_command();

}  // namespace stoker::client
