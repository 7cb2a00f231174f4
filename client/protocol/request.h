// A scheduler request. The server reads it with a tokenizer and not a parser: an unknown element is safe only
// at the top level, and some parts are read raw or by lines.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "client/protocol/coprocs.h"
#include "client/protocol/records.h"

namespace stoker::client::protocol {

/// BOINC's `host_info`, without the cards.
struct HostInfo {
  int timezone = 0;  ///< Seconds east of UTC.
  std::string name;
  std::string address;
  std::string cpid;
  int cpus = 1;
  std::string cpu_vendor;
  std::string cpu_model;
  std::string cpu_features;
  double flops = 1e9;
  double integer_ops = 1e9;
  double memory_bandwidth = 1e9;
  Time measured;
  Bytes memory;
  Bytes cache;
  Bytes swap;
  Bytes disk_total;
  Bytes disk_free;
  std::string os_name;
  std::string os_version;
};

/// `with_cards` puts `coprocs` inside, where apps and GUIs look for it. A server would not see it there.
void write_host_info(xml::Writer& out, const HostInfo& host, std::span<const coproc::Device> devices,
                     bool with_cards);

/// How much of the time the host computes. Servers divide their estimates by these fractions.
struct TimeStats {
  double on = 1;
  double active = 1;  ///< Of the time that it is on, as are the next two.
  double gpu_active = 1;
  double active_and_online = 1;
  Time started;
  Time first_started;
  Time now;
  Seconds previous_uptime{};
  Seconds total{};
  Seconds total_active{};
  Seconds total_gpu_active{};
  Seconds session_active{};
  Seconds session_gpu_active{};
  double connected = -1;  ///< Unknown.

  static void fields(auto& self, auto&& field) {
    field("on_frac", self.on);
    field("connected_frac", self.connected);
    field("cpu_and_network_available_frac", self.active_and_online);
    field("active_frac", self.active);
    field("gpu_active_frac", self.gpu_active);
    field("client_start_time", self.started);
    field("total_start_time", self.first_started);
    field("total_duration", self.total);
    field("total_active_duration", self.total_active);
    field("total_gpu_active_duration", self.total_gpu_active);
    field("now", self.now);
    field("previous_uptime", self.previous_uptime);
    field("session_active_duration", self.session_active);
    field("session_gpu_active_duration", self.session_gpu_active);
  }
};

struct NetStats {
  double up = 0;  ///< In bytes a second, as is the next. 0 is unknown.
  double down = 0;
  double daily_up = 0;  ///< Bytes a day, as of `last_up`.
  Time last_up;
  double daily_down = 0;
  Time last_down;

  static void fields(auto& self, auto&& field) {
    field("bwup", self.up);
    field("avg_up", self.daily_up);
    field("avg_time_up", self.last_up);
    field("bwdown", self.down);
    field("avg_down", self.daily_down);
    field("avg_time_down", self.last_down);
  }
};

// These borrow from whoever holds the tasks, as a queue may have tens of thousands.
struct TaskReport {
  const TaskOrder* task = nullptr;
  const Ending* ending = nullptr;
  std::vector<const FileInfo*> uploaded;
};

struct HeldTask {
  const TaskOrder* task = nullptr;
  std::optional<std::size_t> version;  ///< An index into SchedulerRequest::versions.
};

/// A task of any project, for a server that asked for the whole workload.
struct WorkloadEntry {
  const TaskOrder* task = nullptr;
  Seconds time_left{};
  double cpus = 1;
};

struct StickyFile {
  std::string name;
  Bytes size;
  int status = 0;  ///< 1 present, 0 not yet, or an error number.
};

/// The kinds of science that the user wants and does not want, by the numbers that BOINC gives them.
struct Keywords {
  std::vector<int> yes;
  std::vector<int> no;

  static void fields(auto& self, auto&& field) {
    field("yes", self.yes);
    field("no", self.no);
  }
};

/// `platforms` has the primary one first.
void write_platforms(xml::Writer& out, std::span<const std::string> platforms);

struct SchedulerRequest {
  std::string account_key;
  std::int64_t host_id = 0;
  std::int64_t sequence_number = 0;
  std::string code_sign_key;
  std::string cross_project_id;
  std::vector<std::string> platforms;  ///< The primary one first, or only "anonymous".
  bool allow_multiple_clients = false;
  double share_fraction = 1;
  std::optional<Keywords> keywords;

  HostInfo host;
  std::span<const coproc::Device> devices;
  TimeStats time_stats;
  NetStats net_stats;
  Bytes disk_used;
  Bytes disk_used_by_project;
  Bytes disk_share;
  std::string preferences;  ///< The element `global_preferences`, with the values in force.

  Want cpu;
  std::vector<GpuOffer> gpus;
  bool no_work = false;  ///< Not even of the kind that a server sends unasked.

  std::vector<TaskReport> reports;
  std::vector<const AppVersion*> versions;
  std::vector<HeldTask> held;
  std::optional<std::vector<WorkloadEntry>> workload;
  std::vector<StickyFile> sticky_files;
  std::vector<Trickle> trickles;
};

[[nodiscard]] std::string write_request(const SchedulerRequest& request);

}  // namespace stoker::client::protocol
