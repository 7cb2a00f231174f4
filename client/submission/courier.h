// Takes a batch's tasks to a server and their results back, in rounds.
//
// A round asks the server how each piece stands, and does what is left to do. It may break off anywhere, so a
// lost reply, an outage and a crash all have the same mend: another round.
#pragma once

#include <list>
#include <set>

#include "client/submission/books.h"
#include "client/submission/sender.h"

namespace stoker::client::submission {

class Courier {
 public:
  Courier(Channel& channel, Books& books, const Batch& batch, const ServerApp& app, const Path& data_dir,
          const Path& folder);

  /// Checks what is still to be sent, and records it.
  [[nodiscard]] Result<Admitted> admit();
  /// In its place: takes on the tasks that the server has, and nothing new.
  [[nodiscard]] Result<Admitted> admit_sent();

  [[nodiscard]] Result<> send();
  [[nodiscard]] Result<> collect();
  /// Calls off all that the server still has. Those tasks stay unfinished.
  [[nodiscard]] Result<> cancel();

  /// Tasks that the server has yet to get, or to give back.
  [[nodiscard]] std::size_t open() const { return rows_.size(); }
  [[nodiscard]] std::size_t unsent() const;
  /// As of the last collect().
  [[nodiscard]] std::size_t on_hosts() const { return on_hosts_; }

  /// Returns whether to go on collecting.
  std::function<bool(const LocalResult&)> on_result;

 private:
  struct OpenPiece : Piece {
    bool sent = false;
    bool lacked_jobs = false;  ///< At the last look.
  };

  /// Returns the rows that wait for the pieces.
  [[nodiscard]] Result<std::vector<LocalTask>> load_pieces();
  [[nodiscard]] Result<> cut_pieces();
  [[nodiscard]] Result<> halve(OpenPiece& piece);
  /// So that they go in another piece.
  [[nodiscard]] Result<> take_out(OpenPiece& piece, const std::vector<std::int64_t>& ids);
  /// True once the piece is closed.
  [[nodiscard]] Result<bool> look_at(OpenPiece& piece);
  [[nodiscard]] Result<> bring_back(const Piece& piece, const ServerJob& job, std::int64_t id);
  [[nodiscard]] Result<> close(const Piece& piece, const std::optional<ServerBatch>& batch);

  Channel& channel_;
  JobApi api_{channel_};
  Books& books_;
  const Batch& batch_;
  const ServerApp& app_;
  Path data_dir_;
  PieceFiles files_;
  Sender sender_;
  Fetcher fetcher_;
  std::list<OpenPiece> pieces_;
  OpenRows rows_;
  std::set<std::int64_t> loose_;  ///< Those of `rows_` that are in no piece.
  std::size_t most_jobs_ = 200;   ///< In a piece.
  std::size_t on_hosts_ = 0;
  bool app_fits_ = false;  ///< The server's version is a pack of the program that the rows stand for.
  bool goes_on_ = true;
};

}  // namespace stoker::client::submission
