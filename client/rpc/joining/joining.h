// The steps of attaching a daemon to a project, for the command line and the web page. It is the daemon that
// calls the project's site, since only its proxy and its network count.
#pragma once

#include "client/rpc/caller.h"

namespace stoker::client::rpc {

/// Sends `operation`, and then `NAME_poll` until the web site that it calls has answered.
[[nodiscard]] Result<xml::Element> call_and_poll(Caller& daemon, std::string_view name,
                                                 const std::string& operation);

struct ProjectSite {
  std::string name;
  std::string url;
  std::string login_url;
};

[[nodiscard]] Result<ProjectSite> find_project_site(Caller& daemon, std::string_view typed_url);
[[nodiscard]] Result<std::string> look_up_key(Caller& daemon, const ProjectSite& site,
                                              const std::string& address, const std::string& password);
[[nodiscard]] Result<> attach_with_key(Caller& daemon, const ProjectSite& site, const std::string& key);

}  // namespace stoker::client::rpc
