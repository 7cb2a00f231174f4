// BOINC's GUI RPC operations on projects, their tasks and their transfers, for boinccmd, boinctui, BOINC
// Manager and `stoker`. What is passed in must outlive the server.
#pragma once

#include "client/project/projects.h"
#include "client/rpc/server.h"

namespace stoker::client::gui {

/// get_state, get_results, get_file_transfers and the like.
void add_report_operations(rpc::Server& server, remote::Projects& projects, Engine& engine);

/// project_update, abort_result, retry_file_transfer and the like.
void add_control_operations(rpc::Server& server, remote::Projects& projects);

/// project_attach, and the calls to a project's web site that lead up to it.
void add_attach_operations(rpc::Server& server, remote::Projects& projects);

}  // namespace stoker::client::gui
