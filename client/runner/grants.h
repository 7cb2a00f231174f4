// Which of the host's files a confined app may touch. The ruleset, the app's view of the temporary folders
// and the explanation of a refusal all derive from this one list.
#pragma once

#include <span>

#include "base/app_reach.h"
#include "client/runner/launch.h"

namespace stoker::client {

struct Grant {
  enum class Access {
    kRead,  ///< And execute.
    kUse,   ///< Also write to the files that are there.
    kOwn,
  };
  Path path;   ///< With no link in it.
  Path named;  ///< As the app will ask for it.
  Access access = Access::kRead;
};

struct Grants {
  std::vector<Grant> all;
  /// The temporary_folders() that cannot be opened to an app, if they have to be shared with
  /// the host: they hold a secret, or code that others run.
  std::vector<Path> unfit_to_share;
};

[[nodiscard]] Grants grants_for(const Launch& launch, const RunnerSettings& settings);

/// /tmp, /var/tmp and /dev/shm, as far as the host has them.
[[nodiscard]] std::vector<Path> temporary_folders();

/// That of the MPS server which the task will find: Stoker's, the host's, or none.
[[nodiscard]] Path pipe_folder(const Launch& launch);

/// The project's home for the caches of drivers.
[[nodiscard]] Path cache_folder(const Launch& launch, const Path& data_dir);

/// `root` itself, or if it holds any of the `secrets`, as much of what lies below as does not. Landlock can
/// only allow, so this is how a part is left out.
[[nodiscard]] std::vector<Path> all_but(const Path& root, std::span<const Path> secrets);

}  // namespace stoker::client
