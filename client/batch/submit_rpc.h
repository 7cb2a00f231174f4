#pragma once

#include "client/batch/submitter.h"
#include "client/rpc/server.h"

namespace stoker::client {

/// Adds `stoker_submit`, whose arguments are those of to_xml(BatchRequest), `stoker_retry_batch` and
/// `stoker_batch_edits`.
void add_submit_operations(rpc::Server& server, Store& store, Submitter& submitter);

}  // namespace stoker::client
