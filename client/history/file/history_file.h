// `history.db`, and the job logs beside it. All of this waits for the disk, and runs on a worker.
//
// Tables in the store were turned down: a history that is large, damaged or being searched would then hold up
// tasks. This file can be deleted at no cost but itself.
#pragma once

#include <deque>

#include "client/history/entries.h"
#include "client/store/database.h"

namespace stoker::client::history {

constexpr std::string_view kHistoryName = "history.db";
/// Of entries that wait for the disk. Beyond it, some are lost.
constexpr std::size_t kMostUnwritten = 10'000;

/// Returns the body of a GUI RPC reply.
using Question = std::function<Result<std::string>(Database&)>;

class HistoryFile {
 public:
  struct Report {
    Result<std::string> answer;
    std::string trouble;  ///< Why not all could be written.
    std::string damage;   ///< For the user, if the file has been set aside.
  };

  explicit HistoryFile(const Path& data_dir) : path_(data_dir / kHistoryName) {}

  /// Writes `entries`, after any that could not be written before; prunes; and answers `question`, if set.
  [[nodiscard]] Report serve(std::vector<Entries> entries, const Question& question, Bounds bounds, Time now);

 private:
  [[nodiscard]] Result<> open();
  [[nodiscard]] Result<> write_out(Bounds bounds, Time now);
  /// After a failure. True if the file was damaged, and has made way for a new one.
  bool set_aside_if_damaged(const Error& error, Report& report);

  Path path_;
  std::optional<Database> db_;
  bool ready_ = false;  ///< `db_` has its tables.
  std::deque<Entries> unwritten_;
  Time pruned_;
};

}  // namespace stoker::client::history
