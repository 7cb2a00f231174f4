#include "base/user_folders.h"

#include <cstdlib>

namespace stoker {
namespace {

Result<Path> user_folder(const char* own_variable, const char* below_home) {
  for (const auto& [variable, below] : {std::pair{own_variable, ""}, {"HOME", below_home}}) {
    const char* folder = std::getenv(variable);
    if (folder != nullptr && *folder == '/') return Path{folder} / below / "stoker";
  }
  return fail("neither {} nor HOME is an absolute path", own_variable);
}

}  // namespace

Result<Path> user_config_folder() { return user_folder("XDG_CONFIG_HOME", ".config"); }

Result<Path> user_state_folder() { return user_folder("XDG_STATE_HOME", ".local/state"); }

}  // namespace stoker
