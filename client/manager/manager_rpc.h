// acct_mgr_info, acct_mgr_rpc and acct_mgr_rpc_poll for BOINC's tools, and stoker_manager for `stoker`.
#pragma once

#include "client/manager/manager.h"
#include "client/rpc/server.h"

namespace stoker::client::manager {

void add_operations(rpc::Server& server, Manager& manager, const remote::Projects& projects);

}  // namespace stoker::client::manager
