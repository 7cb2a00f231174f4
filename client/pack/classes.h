// A version's plan class, as a BOINC server must be told of it.
//
// A server has one list of classes for all its apps, so each class is named after its content. Under its own
// name, one app's `cuda` would change another's.
#pragma once

#include "client/batch/app.h"

namespace stoker::client::pack {

struct ServerClass {
  std::string name;
  std::string xml;  ///< The `plan_class` element.
};

/// A server has no class for every vendor's cards, so `opencl` gives several. `glibc` is as in Program.
[[nodiscard]] Result<std::vector<ServerClass>> server_classes(const sched::PlanClass& needs,
                                                              const BatchRequest& request, int glibc);

/// Changes with anything that the app's classes, or the request's options for them, ask of a host.
[[nodiscard]] Result<std::string> needs_digest(const LocalApp& app, const BatchRequest& request);

}  // namespace stoker::client::pack
