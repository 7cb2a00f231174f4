// The steps of attaching a daemon to a project or an account manager, for the command line and the web page.
// It is the daemon that calls the project's site, since only its proxy and its network count.
#pragma once

#include "client/rpc/caller.h"

namespace stoker::client::rpc {

/// Sends `NAME_poll` until the web site that the operation NAME has called has answered.
[[nodiscard]] Result<xml::Element> await_answer(Caller& daemon, std::string_view name);
/// Sends `operation` first.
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

/// How a request to a project's scheduler went.
struct Contact {
  std::string url;
  std::string name;
  std::string user;
  std::size_t tasks = 0;
  std::string message;  ///< The project's own words, or why it has not answered.
  std::string failure;  ///< Whole sentences. Empty if it has accepted this host.
};

/// Waits up to a minute for the request that an attach or an update has asked for.
[[nodiscard]] Result<Contact> await_contact(Caller& daemon, const std::string& url);

// The one operation for account managers, in its three forms.
constexpr std::string_view kManagerOperation = "acct_mgr_rpc";
constexpr const char* kSynchroniseOrder = "<acct_mgr_rpc><use_config_file/></acct_mgr_rpc>";
constexpr const char* kLeaveOrder =
    "<acct_mgr_rpc><url></url><name></name><password></password></acct_mgr_rpc>";
[[nodiscard]] std::string join_order(std::string_view typed_url, const std::string& login,
                                     const std::string& password);

}  // namespace stoker::client::rpc
