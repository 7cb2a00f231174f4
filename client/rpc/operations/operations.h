// The GUI RPC operations, for boinccmd, boinctui, BOINC Manager and `stoker`. docs/rpc.md lists them.
#pragma once

#include "client/governor/governor.h"
#include "client/rpc/operations/gauges.h"
#include "client/rpc/operations/long_reply.h"
#include "client/rpc/operations/traffic.h"
#include "client/rpc/operations/work.h"
#include "client/rpc/server.h"

namespace stoker::client::operations {

constexpr Seconds kLongestPause = std::chrono::years{10};

/// The parts of the daemon that operations work on. It and they outlive the server.
struct Parts {
  Loop& loop;
  Store& store;
  Engine& engine;
  Governor& governor;
  Gauges& gauges;
  const Traffic& traffic;
  remote::Projects& projects;
  Work work;
  Path data_dir;
};

/// All of those below.
void add_operations(rpc::Server& server, Parts& parts);

/// get_state, get_results, get_file_transfers and the like.
void add_report_operations(rpc::Server& server, Parts& parts);
/// get_statistics, get_old_results and get_daily_xfer_history.
void add_history_operations(rpc::Server& server, Parts& parts);
/// project_update, abort_result, retry_file_transfer and the like.
void add_control_operations(rpc::Server& server, Parts& parts);
/// get_cc_status, set_run_mode and the like.
void add_mode_operations(rpc::Server& server, Parts& parts);
/// Those that read and write the user's settings.
void add_settings_operations(rpc::Server& server, Parts& parts);
/// project_attach, and the calls to a project's web site that lead up to it.
void add_attach_operations(rpc::Server& server, Parts& parts);
/// stoker_status, stoker_tasks, stoker_projects and stoker_transfers.
void add_overview_operations(rpc::Server& server, Parts& parts);
/// stoker_control: pause, resume, drain and abort.
void add_steering_operation(rpc::Server& server, Parts& parts);

class Stock;
/// stoker_buffer and stoker_set_buffer.
void add_buffer_operations(rpc::Server& server, Parts& parts, Stock& stock);

/// Keeps the credit that a reply has just brought, for get_statistics.
void note_credit(const remote::ProjectContext& project);

/// Where `cc_config.xml` names no proxy, puts in the one that a GUI has set.
void add_stored_proxy(Store& store, config::ProxyInfo& proxy);

/// Adds an operation that needs no login on this host, and whose reply is one element, `root`.
void add_report(rpc::Server& server, const char* operation, const char* root,
                std::function<void(xml::Writer&, const xml::Element& arguments)> fill);
/// The same, for a reply that grows with the queue.
void add_long_report(rpc::Server& server, const Work& work, const char* operation, const char* root,
                     std::function<void(LongReply&, const xml::Element& arguments)> plan);
/// Adds an operation that needs the password, and whose reply is `<success/>` or an error.
void add_action(rpc::Server& server, const char* operation,
                std::function<Result<>(const xml::Element& arguments)> act);

}  // namespace stoker::client::operations
