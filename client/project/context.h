// What the parts of a remote project share.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "client/engine/engine.h"
#include "client/project/management.h"
#include "client/project/table.h"
#include "client/protocol/account.h"
#include "client/protocol/reply.h"
#include "client/protocol/request.h"
#include "client/transfer/queue.h"

namespace stoker::client::remote {

/// The user's settings and the host's facts, as far as projects are concerned.
struct RemoteSettings {
  protocol::HostInfo host;  ///< Without its identity and its disk, which Projects fills in.
  std::vector<std::string> alt_platforms;
  bool allow_multiple_clients = false;
  bool disallow_attach = false;

  HttpSettings http;
  bool network_allowed = true;
  int max_transfers = 8;
  int max_transfers_per_project = 2;
  bool unsigned_apps_ok = false;
  bool check_file_sizes = true;

  int max_tasks_reported = 0;  ///< In one request. 0 leaves it to Stoker.
  bool stderr_head = false;

  bool change_priority = true;
  int priority = -1;  ///< BOINC's 0 to 5, or -1 for its default.
  int special_priority = -1;
  Seconds checkpoint_period{60};
  std::optional<Bytes> memory_limit;

  std::string preferences;  ///< The element `global_preferences`, with the values in force.
  Seconds min_buffer{0.1 * 86400};
  Bytes disk_limit;  ///< 0 is none.
  double disk_fraction = 0.9;
  Bytes disk_left_free;

  using AppTest = std::function<bool(const sched::Project&, const sched::AppVersion&)>;
  AppTest reports_at_once = [](auto&&...) { return false; };
  AppTest runs_unconfined = [](auto&&...) { return false; };
  AppTest forces_device_flag = [](auto&&...) { return false; };
  std::function<OpenedPaths(const sched::Project&, const sched::AppVersion&)> opened_paths = [](auto&&...) {
    return OpenedPaths{};
  };
};

class HostRecord;
class Trail;
struct ProjectContext;

/// The same for all projects.
struct RemoteServices {
  Loop& loop;
  Store& store;
  Engine& engine;
  RecordStore& records;
  Http& http;
  TransferPool& transfers;
  HostRecord& host;
  Trail& trail;
  const RemoteSettings& settings;
  const ManagerFacts& manager;
  Path data_dir;
  /// To be called after anything that may give a reason to contact a project.
  std::function<void()> changed;
  /// A project has taken in a good reply, which came from this scheduler.
  std::function<void(const ProjectContext&, const protocol::Reply&, const std::string& url)> replied;
  /// The server has acknowledged this task, which is about to be forgotten.
  std::function<void(const ProjectContext&, const TaskInfo&)> reported = [](auto&&...) {};
};

/// BOINC's `sched_rpc_pending`: why the project is to be contacted.
enum class RequestReason {
  kNone,
  kUserAsked,
  kReport,
  kWork,
  kTrickle,
  kManagerAsked,
  kFirstContact,
  kProjectAsked
};

/// What is kept about a project, beyond its account file.
struct ProjectState {
  std::string first_url;  ///< The engine knows the project by this, even after a change to https.
  std::string moving_to;
  std::vector<std::string> scheduler_urls;
  std::string code_sign_key;
  std::int64_t host_id = 0;
  std::int64_t sequence_number = 0;
  protocol::Profile profile;

  RequestReason request_reason = RequestReason::kFirstContact;
  int failures = 0;  ///< Of requests, in a row.
  int master_failures = 0;
  bool needs_master_page = false;
  Time last_contact;
  std::optional<Time> next_contact;
  std::vector<coproc::DeviceId> unanswered;  ///< See sched::FetchSource.

  std::vector<std::string> former_urls;  ///< The user's rules may still name it by these.

  // What the server has said.
  std::vector<std::string> no_apps_for;
  std::vector<protocol::FileRef> project_files;
  bool ended = false;
  bool send_full_workload = false;
  bool non_cpu_intensive = false;
  bool strict_memory_bound = false;

  // What the user has said.
  bool suspended = false;
  bool no_new_work = false;
  bool detach_when_done = false;
  std::optional<double> own_share;  ///< In place of the account's resource share.

  Management management;
  Effort effort;
  std::vector<std::string> without_work;  ///< Resources that got none when they last asked.
  int tasks_succeeded = 0;
  int tasks_failed = 0;

  static void fields(auto& self, auto&& field) {
    field("first_url", self.first_url);
    field("moving_to", self.moving_to);
    field("former_url", self.former_urls);
    field("scheduler_url", self.scheduler_urls);
    field("code_sign_key", self.code_sign_key);
    field("hostid", self.host_id);
    field("rpc_seqno", self.sequence_number);
    field("profile", self.profile);
    field("sched_rpc_pending", self.request_reason);
    field("nrpc_failures", self.failures);
    field("master_fetch_failures", self.master_failures);
    field("master_url_fetch_pending", self.needs_master_page);
    field("last_rpc_time", self.last_contact);
    field("next_rpc_time", self.next_contact);
    field("unanswered_for", self.unanswered);
    field("no_rsc_apps", self.no_apps_for);
    field("project_file", self.project_files);
    field("ended", self.ended);
    field("send_full_workload", self.send_full_workload);
    field("non_cpu_intensive", self.non_cpu_intensive);
    field("strict_memory_bound", self.strict_memory_bound);
    field("suspended_via_gui", self.suspended);
    field("dont_request_more_work", self.no_new_work);
    field("detach_when_done", self.detach_when_done);
    field("own_share", self.own_share);
    Management::fields(self.management, field);
    Effort::fields(self.effort, field);
    field("sched_req_no_work", self.without_work);
    field("njobs_success", self.tasks_succeeded);
    field("njobs_error", self.tasks_failed);
  }
};

/// One project's identity. Project, SchedulerRpc and AccountKeeper change it; the other parts read it.
struct ProjectContext : RemoteServices {
  std::string folder_name;
  Log log;
  protocol::Account account;
  protocol::ProjectPreferences preferences;
  ProjectState state;
  ProjectId id{};
  bool anonymous = false;     ///< Its programs are the user's own, listed in `app_info.xml`.
  double share_fraction = 1;  ///< Of all projects' resource shares.

  [[nodiscard]] Path folder() const { return data_dir / "projects" / folder_name; }
  [[nodiscard]] const std::string& name() const {
    return account.project_name.empty() ? account.master_url : account.project_name;
  }
  /// The user's name and credit are then the manager's to state.
  [[nodiscard]] bool account_is_managers() const { return state.management.managed && manager.dynamic; }
  [[nodiscard]] sched::Project for_scheduler() const {
    return {id,
            state.first_url,
            name(),
            preferences.resource_share,
            state.suspended,
            {.strict_memory = state.strict_memory_bound},
            state.former_urls};
  }

  template <class Record>
  [[nodiscard]] Table<Record> table(std::string kind) const {
    return {records, folder_name, std::move(kind)};
  }

  /// To be called after each change to `state`.
  void save_state() const {
    table<ProjectState>("project").put("", state);
    changed();
  }
};

}  // namespace stoker::client::remote
