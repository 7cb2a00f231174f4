#pragma once

#include <string>

namespace stoker::client {

/// One line from the user, or from a pipe. A secret is not echoed.
[[nodiscard]] std::string ask_user(std::string_view question, bool secret);

}  // namespace stoker::client
