// Gets a piece onto the server, from wherever an earlier try has left off.
#pragma once

#include "client/submission/job_maker.h"
#include "client/submission/pieces.h"

namespace stoker::client::submission {

/// The tasks that the command waits for, by id.
using OpenRows = std::map<std::int64_t, LocalTask>;

class Sender {
 public:
  /// `folder` is where the user stands.
  Sender(Channel& channel, const BatchRequest& request, const ServerApp& app, const Path& folder)
      : api_(channel), uploads_(channel), request_(request), app_(app), maker_(request, app, folder) {}

  /// Refuses the rows that cannot travel. It sends the largest file, since only that shows whether the server
  /// takes it, unless it is a `dry_run`. Returns notes for the user.
  [[nodiscard]] Result<std::vector<std::string>> check(std::span<const LocalTask* const> rows, bool dry_run);

  /// Sends those of its tasks that are among `rows`, and that the server lacks.
  [[nodiscard]] Result<> send(const Piece& piece, const OpenRows& rows);

 private:
  JobApi api_;
  Uploads uploads_;
  const BatchRequest& request_;
  const ServerApp& app_;
  JobMaker maker_;
};

}  // namespace stoker::client::submission
