#pragma once

#include "client/daemon/journal.h"
#include "client/rpc/server.h"

namespace stoker::client {

/// BOINC's get_cc_status, get_messages and get_message_count.
void add_status_operations(rpc::Server& server, const Journal& journal);

}  // namespace stoker::client
