// When a host last answered, kept in a file, so that "down since" outlasts a restart of the server.
#pragma once

#include <optional>

#include "base/files.h"
#include "base/units.h"

namespace stoker::client::web {

class LastSeen {
 public:
  /// `where` tells the host from the others that have files in `folder`.
  LastSeen(const Path& folder, std::string_view where);

  /// What an earlier server left.
  [[nodiscard]] std::optional<Time> load() const;
  /// Writes at most every few minutes, unless it is the last answer before a silence.
  void save(Time seen, bool last);

 private:
  Path file_;
  Time saved_;
};

}  // namespace stoker::client::web
