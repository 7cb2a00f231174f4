#pragma once

#include <string>

namespace stoker {

/// As `hostname` prints it.
[[nodiscard]] std::string machine_name();

}  // namespace stoker
