// What has been measured of each app version. Speed is learnt for each version on each card; BOINC's one
// correction factor for a whole project lets one app's bad estimate spoil those of the others.
#pragma once

#include "sched/state/process.h"
#include "sched/state/stored.h"

namespace stoker::sched::policy {

/// Seconds for one unit of work, had the task a whole card.
struct Pace {
  double mean = 0;
  double shortest = 0;
  double peak = 0;  ///< Of the card, to scale to another.
  bool sized = false;
};

/// What the progress of one task suggests, while none has finished. It is only shown, and decides nothing.
struct Glimpse {
  TaskId task{};
  Pace pace;
};

struct VersionStatistics {
  bool stands_by = false;
  Seconds startup{};
  double cpus = -1;              ///< That a GPU task really uses; negative until measured.
  Bytes gpu_ram;                 ///< The most that one was seen to hold of late...
  bool gpu_ram_settled = false;  ///< ...and whether that was after its start-up.
  /// The same of main memory, by the memory_class() of what the tasks declare.
  std::map<std::int64_t, Bytes> memory;
  std::map<DeviceId, Pace> paces;

  // These are not kept across restarts.
  Bytes gpu_ram_inferred;  ///< Less surely known, as from the card's free memory. It only lowers a guess.
  int standby_failures = 0;
  Instant no_standby_until = kLongAgo;
  bool process_stays = false;  ///< As its last success showed.
  std::optional<Glimpse> glimpse;
};

class Statistics {
 public:
  /// Of a task that succeeded.
  void note_run_time(const Process& process, Seconds run_time);
  /// Call before the process is marked as being there.
  void note_gate(const Process& process, Instant now);
  void note_standby_failure(VersionId id, Instant now);
  void note_cpu_use(VersionId id, double cpus) { versions_[id].cpus = cpus; }
  void note_video_memory(VersionId id, Bytes held, bool settled = false);
  void replace_video_memory(VersionId id, Bytes held) { versions_[id].gpu_ram = held; }
  void infer_video_memory(VersionId id, Bytes held);
  /// Returns whether that is more than was known.
  bool note_memory(const Process& process, Bytes held);
  /// Of a task that succeeded. Only such a one shows that less is enough.
  void note_peaks(const Process& process, Bytes memory);
  void note_process_stays(VersionId id, bool stays) { versions_[id].process_stays = stays; }
  void note_glimpse(VersionId id, std::optional<Glimpse> glimpse) { versions_[id].glimpse = glimpse; }
  void forget(VersionId id) { versions_.erase(id); }

  [[nodiscard]] const VersionStatistics& of(VersionId id) const;
  /// As measured in this place, or else in another and scaled to `peak`.
  [[nodiscard]] std::optional<Pace> pace(VersionId id, DeviceId place, double peak, bool sized) const;
  /// The main memory that tasks like this one have held.
  [[nodiscard]] std::optional<Bytes> memory(VersionId id, const Task& task) const;
  [[nodiscard]] bool any_stands_by() const;
  [[nodiscard]] std::set<VersionId> versions() const;

  [[nodiscard]] std::string to_text() const;
  /// Ignores a line that is another part's, or makes no sense.
  void load(const StoredLine& line);

 private:
  std::map<VersionId, VersionStatistics> versions_;
};

}  // namespace stoker::sched::policy
