#pragma once

#include "client/batch/project.h"
#include "client/rpc/server.h"

namespace stoker::client {

/// Adds `stoker_batches`, `stoker_control_batch` and `stoker_task_output`.
void add_batch_operations(rpc::Server& server, Loop& loop, Store& store, Engine& engine,
                          LocalProject& project);

}  // namespace stoker::client
