// Keeps an app to its own files, with Landlock. Namespaces were turned down: they need privileges or a
// setting that many hosts deny, and GPU drivers expect the real /dev, /proc and /sys.
#pragma once

#include <map>
#include <span>
#include <string>

#include "client/runner/launch.h"

namespace stoker::client {

/// Fails with the reason, and the mend, if this kernel cannot confine apps.
[[nodiscard]] Result<> confinement_available();

/// Makes the task's temporary folder and its project's cache, and returns the variables that lead there.
[[nodiscard]] Result<std::map<std::string, std::string>> make_private_folders(const Launch& launch,
                                                                              const Path& data_dir);

/// The ruleset for a job with a Confinement. The keeper applies it.
[[nodiscard]] Result<UniqueFd> make_ruleset(const Launch& launch, const Path& data_dir);

/// `root` itself, or if it holds any of the `secrets`, as much of what lies below as does not. Landlock can
/// only allow, so this is how a part is left out.
[[nodiscard]] std::vector<Path> all_but(const Path& root, std::span<const Path> secrets);

}  // namespace stoker::client
