// What of a batch cannot go to a server, or not to this app. All of it is refused before anything is sent.
#pragma once

#include "client/batch/batch.h"
#include "client/submission/job_api.h"

namespace stoker::client::submission {

/// For the options that mean something only on this host.
[[nodiscard]] Result<> check_options_travel(const BatchRequest& request);

/// The app, if the account may use it. An error says how to mend a refusal.
[[nodiscard]] Result<ServerApp> find_app(Channel& channel, const std::string& name, const Batch& batch);

/// Whether the app is a pack of this very program, and can take its arguments and options.
[[nodiscard]] Result<> check_app_fits(const ServerApp& app, const Batch& batch);

/// In which ways the app may not be what the user takes it for.
[[nodiscard]] std::vector<std::string> notes_on_app(const ServerApp& app, const Batch& batch);

}  // namespace stoker::client::submission
