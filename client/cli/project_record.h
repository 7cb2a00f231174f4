// Finding a project through BOINC's own operations, so that the commands built on them also steer BOINC's
// client.
#pragma once

#include "client/rpc/caller.h"

namespace stoker::client {

/// The daemon's record of the project with this URL or name.
[[nodiscard]] Result<xml::Element> find_project_record(rpc::Caller& daemon, const std::string& typed);
/// Of each, or without any, of every project that has a server.
[[nodiscard]] Result<std::vector<xml::Element>> find_project_records(rpc::Caller& daemon,
                                                                     const std::vector<std::string>& typed);

[[nodiscard]] Result<xml::Element> call_on_project(rpc::Caller& daemon, std::string_view operation,
                                                   const xml::Element& project);

}  // namespace stoker::client
