// Which tasks have gone to a server, under which names.
//
// A piece is one batch of the server's. It is on the disk before the server hears of it, and the server takes
// no job's name twice, so a piece can always be sent again. Only the server knows how far it has got: to note
// that here too was turned down, since a lost reply would make the note wrong.
#pragma once

#include <map>

#include "base/files.h"

namespace stoker::client::submission {

struct Piece {
  std::string name;  ///< Random, so that a copy of DIR cannot come upon the same.
  std::string url;
  std::string app;
  int version = 0;                            ///< The app's, when the piece was cut.
  std::map<std::int64_t, std::string> tasks;  ///< LocalTask::folder, by LocalTask::id.

  [[nodiscard]] std::string job_name(std::int64_t task) const { return fmt::format("{}_{}", name, task); }
};

/// A file for each piece.
class PieceFiles {
 public:
  explicit PieceFiles(Path folder) : folder_(std::move(folder)) {}

  /// The oldest first.
  [[nodiscard]] Result<std::vector<Piece>> load() const;
  [[nodiscard]] Result<> save(const Piece& piece) const;
  [[nodiscard]] Result<> remove(const Piece& piece) const;

 private:
  Path folder_;
};

}  // namespace stoker::client::submission
