// Carries out a good reply on the projects and the preferences, by BOINC's rules, which managers count on.
// It touches none of the user's own files, so their rules for cards hold whatever a manager says.
#pragma once

#include <string>
#include <vector>

#include "client/manager/reply.h"
#include "client/project/projects.h"

namespace stoker::client::manager {

/// The caller has checked the reply's signing key. Returns a sentence for each order that was not carried
/// out.
[[nodiscard]] std::vector<std::string> apply_orders(const Reply& reply, remote::Projects& projects);

/// `url` is the manager's.
[[nodiscard]] Result<> apply_preferences(const Reply& reply, const std::string& url,
                                         remote::Projects& projects, const Path& data_dir, Time now);

/// Every project stays, as an ordinary one with its own share and resources.
void release_projects(remote::Projects& projects);

}  // namespace stoker::client::manager
