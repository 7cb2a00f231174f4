// The loop's side of the history's file. Writes and questions go to a worker one at a time, in order, so an
// answer has all that was added before, and neither holds up the loop.
#pragma once

#include <deque>

#include "base/log.h"
#include "client/history/file/history_file.h"
#include "client/loop/lifeline.h"
#include "client/loop/loop.h"

namespace stoker::client::history {

class Archive {
 public:
  using Answer = std::function<void(const Result<std::string>&)>;

  Archive(Loop& loop, const Path& data_dir, Log log);

  void set_bounds(Bounds bounds) { bounds_ = bounds; }
  void add(Entries entries);
  void ask(Question question, Answer answer);
  /// Calls back once nothing is left to write, or to try to.
  void when_written(std::function<void()> then);

 private:
  void work();
  void take(const HistoryFile::Report& report);

  Loop& loop_;
  Log log_;
  std::shared_ptr<HistoryFile> file_;  ///< Only the worker touches it.
  Bounds bounds_;
  std::vector<Entries> unsent_;
  std::size_t unsent_size_ = 0;
  std::deque<std::pair<Question, Answer>> questions_;
  std::function<void()> on_written_;
  std::string trouble_;  ///< What the user was last told of.
  bool working_ = false;
  Lifeline lifeline_;
};

}  // namespace stoker::client::history
