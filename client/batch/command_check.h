// Command lines that cannot mean what they say. Most would run, do nothing, and exit with 0.
#pragma once

#include "client/batch/request.h"

namespace stoker::client {

/// Refuses with the right form. What is only suspect comes back as notes for the user.
[[nodiscard]] Result<std::vector<std::string>> check_command(const BatchRequest& request);

}  // namespace stoker::client
