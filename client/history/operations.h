#pragma once

#include "client/history/recorder.h"
#include "client/rpc/server.h"

namespace stoker::client::history {

/// stoker_history, stoker_history_task, stoker_stats and stoker_timeline.
void add_operations(rpc::Server& server, const Loop& loop, Recorder& recorder, Archive& archive);

}  // namespace stoker::client::history
