// The daemon's own log files, which only their owner may read, and which stay small however long it runs.
// Leaving that to logrotate was turned down: they lie in the data directory, where nobody sets it up.
#pragma once

#include "client/loop/lifeline.h"
#include "client/loop/shortages.h"

namespace stoker::client {

/// Sends stdout to `stdoutdae.txt` and stderr to `stderrdae.txt`.
[[nodiscard]] Result<> redirect_to_log_files(const Path& data_dir);

class LogFiles {
 public:
  LogFiles(Path data_dir, bool redirected, Shortages& shortages);

  /// To be given each line before it goes to stdout. Unless that is `stdoutdae.txt`, the file gets a copy.
  /// It may outlive this object.
  [[nodiscard]] std::function<void(std::string_view line)> listener();

 private:
  void add(std::string_view line);
  /// A file that has passed 2 MiB is renamed to `.old`, in place of the one before, and started afresh. While
  /// that fails, the lines go on into the old file.
  void rotate(int fd, std::string_view name);

  Path data_dir_;
  bool redirected_;
  bool copies_;
  Shortages& shortages_;
  UniqueFd copy_;
  bool waiting_ = false;
  Lifeline lifeline_;
};

}  // namespace stoker::client
