// What a source of work tells users about itself and its tasks. BOINC's tools know only one kind of task, so
// these records use its terms, and a source leaves empty what it does not have.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/files.h"
#include "base/ids.h"
#include "client/protocol/account.h"
#include "client/protocol/records.h"

namespace stoker::client {

/// It borrows from its source, and is good until that changes.
struct TaskInfo {
  std::string_view name;
  std::string_view short_name;  ///< A user may call it this too. Several tasks may share it.
  std::optional<TaskId> id;     ///< While it is unfinished and the engine has it.
  protocol::TaskState state = protocol::TaskState::kReady;
  bool suspended = false;
  Time received;
  Time deadline;

  std::string_view app;
  std::string_view batch;
  std::string_view platform;
  int version_number = 0;
  std::string_view plan_class;
  const protocol::AppVersion* version = nullptr;  ///< Null unless the task is bound to one.

  struct Estimates {
    double fpops = 0;
    double fpops_bound = 0;
    Bytes memory_bound;
    Bytes disk_bound;
  };
  std::string_view workunit;
  std::string_view command_line;
  std::span<const protocol::FileRef> inputs;
  std::optional<Estimates> estimates;

  const protocol::Ending* ending = nullptr;  ///< Null while it is unfinished.
  Time completed;
  bool ready_to_report = false;
  bool report_immediately = false;
};

struct SourceInfo {
  std::string url;
  std::string name;
  Path folder;  ///< Under `projects/`.
  double resource_share = 0;
  bool suspended = false;
  bool listed = true;  ///< False while there is nothing to show of it. It can be named all the same.
};

struct AppList {
  std::vector<protocol::App> apps;
  std::vector<protocol::AppVersion> versions;
};

/// How a source stands with its server.
struct ServerInfo {
  protocol::Profile profile;
  std::vector<protocol::WebLink> links;
  std::int64_t host_id = 0;
  std::int64_t sequence_number = 0;
  std::size_t tasks = 0;
  int tasks_succeeded = 0;
  int tasks_failed = 0;

  int pending_request = 0;  ///< BOINC's `sched_rpc_pending`.
  bool in_contact = false;
  int failures = 0;
  int master_failures = 0;
  bool needs_master_page = false;
  Time last_contact;
  Time next_contact;
  Seconds wait{};       ///< What is left of the server's delay or of a back-off.
  std::string trouble;  ///< Empty if all is well.

  std::vector<std::string> no_apps_for;
  std::vector<std::string> refused_resources;
  std::vector<std::string> refused_by_manager;
  bool managed = false;  ///< By an account manager.
  bool anonymous = false;
  bool non_cpu_intensive = false;
  bool ended = false;
  bool no_new_work = false;
  bool detach_when_done = false;
};

}  // namespace stoker::client
