// Brings back what an ended job has left.
//
// Each file stays as it came until its task is recorded, and is unpacked afresh each time. So after a crash
// at any point, nothing that had arrived is fetched again.
#pragma once

#include "client/engine/outcome.h"
#include "client/submission/inquiry.h"

namespace stoker::client::submission {

struct Fetched {
  Outcome outcome;
  Path logs;        ///< A folder with `stdout.txt` and `stderr.txt`.
  Path files;       ///< A folder with all else that the task wrote.
  int version = 0;  ///< Of the app that made them, if the server says.
};

class Fetcher {
 public:
  /// `folder` is for the files on their way.
  Fetcher(Channel& channel, const ServerApp& app, Path folder)
      : channel_(channel), app_(app), folder_(std::move(folder)) {}

  /// Spares fetch() a request for each.
  [[nodiscard]] Result<> prepare(std::span<const ServerJob> jobs);
  /// A result that is damaged, or gone, is a failed outcome and no error.
  [[nodiscard]] Result<Fetched> fetch(const ServerJob& job);
  /// Removes all that has been fetched.
  [[nodiscard]] Result<> tidy() const;
  [[nodiscard]] Result<> forget(const ServerJob& job) const;

 private:
  [[nodiscard]] Result<> fetch_success(const ServerJob& job, Fetched& fetched);
  [[nodiscard]] Result<> fetch_failure(const ServerJob& job, Fetched& fetched);
  /// False if the server no longer has them.
  [[nodiscard]] Result<bool> download(const std::string& instance, const Path& to);
  [[nodiscard]] Result<> lay_out(const Path& arrived, Fetched& fetched) const;

  Channel& channel_;
  const ServerApp& app_;
  Path folder_;
  Inquiry inquiry_{channel_};
};

}  // namespace stoker::client::submission
