// What all projects are told about this host's past and its disk.
#pragma once

#include <map>
#include <string>

#include "client/project/context.h"

namespace stoker::client::remote {

struct DiskUsage {
  Bytes total;  ///< Of the data directory's file system.
  Bytes free;
  Bytes used;     ///< By the data directory.
  Bytes allowed;  ///< The most that the user's limits let it use.
};

class HostRecord {
 public:
  struct Stored {
    std::string cpid;
    protocol::TimeStats stats;
    std::optional<Seconds> session;  ///< How long the client has run since it started.
    std::string venue;

    static void fields(auto& self, auto&& field) {
      field("host_cpid", self.cpid);
      field("time_stats", self.stats);
      field("session_duration", self.session);
      field("host_venue", self.venue);
    }
  };

  HostRecord(Loop& loop, RecordStore& records, const RemoteSettings& settings, Path data_dir);
  [[nodiscard]] Result<> load();

  [[nodiscard]] protocol::HostInfo info() const;
  /// Gives the host a new cross-project id.
  void renew_identity();
  std::function<void()> on_new_identity = [] {};

  /// It chooses among preferences that come from no attached project, such as an account manager's.
  [[nodiscard]] const std::string& venue() const { return stored_.venue; }
  void set_venue(std::string venue);

  /// Says what is allowed from now on.
  void set_activity(bool cpus, bool gpus);
  /// Brings the statistics up to now, and stores them.
  const protocol::TimeStats& update();
  [[nodiscard]] const protocol::TimeStats& time_stats() const { return stored_.stats; }

  /// Sizes of folders are as of the last measure_disk().
  [[nodiscard]] DiskUsage disk() const;
  [[nodiscard]] Bytes disk_used_by(const std::string& project_folder) const;
  /// Walks the data directory on a worker, unless that was done a moment ago.
  void measure_disk();

 private:
  Loop& loop_;
  const RemoteSettings& settings_;
  Path data_dir_;
  Table<Stored> table_;
  Stored stored_;
  bool cpus_allowed_ = true;
  bool gpus_allowed_ = true;
  Instant updated_;
  Seconds asleep_;  ///< How long the machine had slept since it booted, as of `updated_`.
  Instant next_measure_;
  std::map<std::string, Bytes> used_;  ///< By project folder; the rest is under "".
  Timer hourly_;                       ///< After a crash, the time since the last update counts as off.
  Lifeline lifeline_;
};

}  // namespace stoker::client::remote
