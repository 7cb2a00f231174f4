// What an account manager is told. Science United reads it with a real parser, so it is well-formed apart
// from what a server has written: the preferences and `opaque`.
#pragma once

#include <functional>
#include <string>

#include "client/manager/membership.h"
#include "client/project/projects.h"

namespace stoker::client::manager {

/// What the projects do not know.
struct DaemonFacts {
  std::string run_mode = "auto";
  int gui_rpc_port = 0;
  /// Writes a project's tasks as GUI RPC lists them.
  std::function<void(xml::Writer&, remote::Project&, bool active_only)> write_results = [](auto&&...) {};
};

[[nodiscard]] std::string write_request(const Membership& membership, const DaemonFacts& daemon,
                                        remote::Projects& projects, const Engine& engine,
                                        const Path& data_dir);

}  // namespace stoker::client::manager
