// What keeps work off the host or a card for a while. Unlike a rule, a pause says what becomes of the tasks
// that are running. No work is fetched for whatever is paused, unless the pause is brief.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "coproc/device.h"

namespace stoker::sched {

struct Pause {
  /// None lets a task start. Where several apply, the last of these holds.
  enum class Manner {
    kHold,   ///< Running tasks go on.
    kDrain,  ///< They stop at their next checkpoint.
    kHalt,   ///< They wait in memory.
    kStop,   ///< They leave the cards at once. CPU tasks wait in memory.
  };
  Manner manner = Manner::kStop;
  std::string why;     ///< A whole clause.
  bool brief = false;  ///< It is likely to end within the hour.
  bool operator==(const Pause&) const = default;
};

struct Pauses {
  std::optional<Pause> all;
  std::optional<Pause> gpus;
  std::map<coproc::DeviceId, Pause> cards;
  bool operator==(const Pauses&) const = default;
};

/// How many tasks can have a process while the host is short of something.
struct ProcessLimit {
  int most = 0;
  std::string lack;  ///< "open files", "disk space", ...
  bool operator==(const ProcessLimit&) const = default;
};

}  // namespace stoker::sched
