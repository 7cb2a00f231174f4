#pragma once

#include "client/daemon/journal.h"
#include "client/rpc/server.h"

namespace stoker::client {

/// The operations that read the log: get_messages, get_notices, stoker_log and the like.
void add_log_operations(rpc::Server& server, const Journal& journal);

}  // namespace stoker::client
