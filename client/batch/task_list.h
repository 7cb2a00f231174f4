// `DIR/tasks.csv`: a line for each point of the sweeps whose results go to DIR.
//
// It is written whole, from the store, and the longer it is the less often. Appending a line for each task
// was turned down: the points that wait would be missing, and one that ran twice would stand there twice.
#pragma once

#include <map>

#include "base/log.h"
#include "client/batch/tables.h"
#include "client/loop/lifeline.h"
#include "client/loop/loop.h"

namespace stoker::client {

constexpr std::string_view kTaskListName = "tasks.csv";

/// For a DIR that has had no sweep yet. A `tasks.csv` there may be the user's own.
[[nodiscard]] Result<> check_task_list_is_free(const Path& out);

[[nodiscard]] std::string task_list_text(std::vector<LocalTask> rows);

class TaskLists {
 public:
  /// As LocalTables::below().
  using ReadRows = std::function<Result<std::vector<LocalTask>>(const std::string& prefix)>;

  TaskLists(Loop& loop, ReadRows read_rows, Log log)
      : loop_(loop), read_rows_(std::move(read_rows)), log_(std::move(log)) {}

  /// Some row for `out` has changed. `stored` is the store's name for that folder.
  void note_change(const Path& out, const Path& stored);
  /// Writes what has changed without more delay. Loop::working() tells when that is over.
  void flush();

 private:
  struct List {
    Path stored;
    std::unique_ptr<Timer> timer;
    Seconds period{1};
    bool changed = false;
    bool writing = false;
    bool hurried = false;
  };

  void write(const Path& out);
  void written(const Path& out, const Result<>& result);

  Loop& loop_;
  ReadRows read_rows_;
  Log log_;
  std::map<Path, List> lists_;
  Lifeline lifeline_;
};

}  // namespace stoker::client
