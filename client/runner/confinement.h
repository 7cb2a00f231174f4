// Keeps an app to its own files, with Landlock. Where the host allows a mount namespace, the app also gets
// temporary folders and terminals of its own, and elsewhere it shares the host's. Relying on namespaces was
// turned down: many hosts deny them, and GPU drivers expect the real /dev, /proc and /sys.
#pragma once

#include <map>
#include <string>

#include "client/runner/launch.h"

namespace stoker::client {

/// Fails with the reason, and the mend, if this kernel cannot confine apps.
[[nodiscard]] Result<> confinement_available();

/// Makes the task's temporary folders and its project's cache, and returns the variables that lead there.
[[nodiscard]] Result<std::map<std::string, std::string>> make_private_folders(const Launch& launch,
                                                                              const Path& data_dir);

/// What the keeper applies.
struct Bounds {
  UniqueFd ruleset;
  UniqueFd view;  ///< See keeper/view_wire.h.
};

/// For a job with a Confinement, whose private folders have been made.
[[nodiscard]] Result<Bounds> make_bounds(const Launch& launch, const RunnerSettings& settings);

}  // namespace stoker::client
