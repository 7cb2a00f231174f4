// Makes a program see the GPUs that a rig describes. README.md says what a rig can hold.
#pragma once

#include <string>
#include <string_view>

#include "tests/support/command.h"

namespace stoker::test {

/// The text of rigs/NAME.json.
[[nodiscard]] std::string rig_text(std::string_view name);

/// `rig` is a name in rigs/, or a rig's JSON. Returns the variables to run a program with. Installing again
/// into the same folder changes the machine under programs that are running. Throws if the rig is bad.
Environment install_rig(std::string_view rig, const Path& folder);

}  // namespace stoker::test
