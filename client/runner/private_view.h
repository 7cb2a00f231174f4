// Plans the mounts that give an app a /tmp, a /var/tmp, a /dev/shm and terminals of its own.
//
// The first two are folders of its slot, so they are bounded and cleaned with it, and last through a restart.
// Whatever the app has been granted below the host's is mounted back in. Landlock's rule for the new /tmp
// reaches all that is mounted below it, so there the mounts do Landlock's work: a secret is absent, and what
// may only be read is read-only.
#pragma once

#include "client/runner/grants.h"
#include "client/runner/keeper/view_wire.h"

namespace stoker::client {

struct PrivateView {
  struct Step {
    keeper::ViewStep kind;
    Path path;
    std::string argument;
  };
  std::vector<Step> steps;
  std::vector<Path> covered;  ///< Those of the temporary_folders() that become the app's own.
};

/// Also clears the places in the slot where something is to be mounted.
[[nodiscard]] Result<PrivateView> plan_private_view(const Launch& launch, std::span<const Grant> grants);

}  // namespace stoker::client
