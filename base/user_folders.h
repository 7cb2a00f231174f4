// Where Stoker keeps a user's own files, by the XDG rules. Neither folder need exist.
#pragma once

#include "base/files.h"

namespace stoker {

/// `~/.config/stoker`.
[[nodiscard]] Result<Path> user_config_folder();
/// `~/.local/state/stoker`.
[[nodiscard]] Result<Path> user_state_folder();

}  // namespace stoker
