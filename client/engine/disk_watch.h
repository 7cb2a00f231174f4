// Holds projects' tasks to their disk bounds, so that one that fills the disk is not taken for its victim.
//
// As in BOINC, a task is measured every 5 minutes, and may be over its bound in between: apps rely on that.
// It is measured at once when the disk has lost a tenth of its room, and again and again while it is full.
#pragma once

#include <map>
#include <set>

#include "client/engine/sources.h"
#include "client/loop/lifeline.h"
#include "client/runner/launcher.h"

namespace stoker::client {

class DiskWatch {
 public:
  struct Hooks {
    /// Its process, if it has one, is to be killed.
    std::function<void(TaskId, const Outcome&)> fail_task;
    std::function<void()> room_made;
  };

  DiskWatch(Loop& loop, Launcher& launcher, const TaskRecords& records, const Sources& sources,
            Shortages& shortages, Log log, Hooks hooks);

  void process_started(const Launch& launch);
  /// Comes before anything else is done in its slot.
  void process_ended(TaskId id);
  /// About once a second while there are processes. On a small disk it looks more often by itself.
  void look();

  /// Somebody else has found the disk full.
  void note_full() { last_filled_ = loop_.uptime(); }
  /// Fails with bygone_shortage() if the disk has been full `since`, and may be why the task has failed. It
  /// may have filled the disk itself and left no trace, so it has only a few such excuses.
  [[nodiscard]] Result<> check_since(TaskId id, Instant since);
  [[nodiscard]] static Error bygone_shortage() { return {"the disk was full for a while", Shortage::kDisk}; }

 private:
  struct Watched {
    Launch launch;
    Bytes room;  ///< At its last measurement.
    Instant due;
    Instant not_before;
    bool running = true;
    bool measuring = false;
    std::optional<std::vector<StrayFile>> doomed;  ///< What goes with its slot, once its process has ended.
    std::set<std::pair<std::uint64_t, std::string>>
        made;  ///< Inodes and names that it has been seen to make.
  };
  struct Excuses {
    int runs = 0;
    Instant latest;  ///< When the last of them began.
  };

  /// Notes it if that is hardly any.
  [[nodiscard]] Bytes find_room();
  void look_again(Bytes room);
  void measure(TaskId id, Watched& task, Bytes room);
  void judge(TaskId id, DiskUse use);
  void clear(TaskId id);
  /// Says it once for as long as the disk stays full.
  void tell_owner(const std::string& sentence);

  Loop& loop_;
  Launcher& launcher_;
  const TaskRecords& records_;
  const Sources& sources_;
  Shortages& shortages_;
  Log log_;
  Hooks hooks_;
  std::set<std::string> told_;
  std::map<TaskId, Watched> tasks_;
  std::map<TaskId, Excuses> excuses_;
  std::optional<Instant> last_filled_;
  Timer timer_{loop_, [this] { look(); }};
  Lifeline lifeline_;
};

}  // namespace stoker::client
