// Works out what confinement had to do with an app's failure, from what the app said. Landlock tells only the
// kernel's audit log, which a daemon cannot read, and tracing apps would slow them and break parking.
#pragma once

#include <string_view>

#include "client/runner/launch.h"
#include "client/runner/process_exit.h"

namespace stoker::client {

/// `said` is the end of its standard error.
[[nodiscard]] Refusal find_refusal(const Launch& launch, const RunnerSettings& settings,
                                   std::string_view said, const keeper::Record& record);

}  // namespace stoker::client
