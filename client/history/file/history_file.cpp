#include "client/history/file/history_file.h"

#include <fcntl.h>

#include <utility>

#include "client/history/file/job_log.h"
#include "client/history/file/pruning.h"
#include "client/history/file/tables.h"
#include "client/history/file/writing.h"
#include "client/store/damage.h"

namespace stoker::client::history {
namespace {

constexpr Seconds kBetweenPrunings = std::chrono::hours{1};

/// Once, and not at each try, since a later task may replace the file.
void read_stderr_files(Entries& entries) {
  for (Ended& ended : entries.ended) {
    EndedTask& task = ended.task;
    if (task.outcome.kind == Outcome::Kind::kSucceeded || task.stderr_file.empty()) continue;
    // An abort of a task that never ran leaves an earlier task's file.
    if (task.outcome.ran_on.empty()) continue;
    task.stderr_text = read_tail(task.stderr_file, kStderrKept).value_or(task.stderr_text);
  }
}

void remove_companions(const Path& file) {
  for (const char* suffix : {"-wal", "-shm"}) (void)remove_tree(file.native() + suffix);
}

}  // namespace

HistoryFile::Report HistoryFile::serve(std::vector<Entries> entries, const Question& question, Bounds bounds,
                                       Time now) {
  Report report;
  for (Entries& some : entries) {
    const Result<> logged = append_to_job_logs(path_.parent_path(), some.ended);
    if (!logged) report.trouble = logged.error().message;
    if (bounds.keeps_nothing()) continue;
    read_stderr_files(some);
    unwritten_.push_back(std::move(some));
  }
  if (bounds.keeps_nothing()) return report;

  Result<> written = write_out(bounds, now);
  if (!written && set_aside_if_damaged(written.error(), report)) written = write_out(bounds, now);
  if (!written) report.trouble = written.error().message;
  std::size_t waiting = 0;
  for (const Entries& some : unwritten_) waiting += some.size();
  for (; waiting > kMostUnwritten; unwritten_.pop_front()) waiting -= unwritten_.front().size();

  if (!question) return report;
  const auto answer = [&] { return open().and_then([&] { return question(*db_); }); };
  report.answer = answer();
  if (!report.answer && set_aside_if_damaged(report.answer.error(), report)) report.answer = answer();
  return report;
}

Result<> HistoryFile::open() {
  if (ready_ && path_exists(path_)) return {};
  ready_ = false;
  db_.reset();
  if (!path_exists(path_)) {
    remove_companions(path_);
    STOKER_TRY(open_file(path_, O_RDWR | O_CREAT, 0600));  // It holds what apps have said.
  }
  auto db = Database::open(path_);
  STOKER_TRY(db);
  db_.emplace(std::move(*db));
  return prepare_tables(*db_).map([this] { ready_ = true; });
}

Result<> HistoryFile::write_out(Bounds bounds, Time now) {
  STOKER_TRY(open());
  for (; !unwritten_.empty(); unwritten_.pop_front())
    STOKER_TRY(db_->transaction([this] { return write_entries(*db_, unwritten_.front()); }));
  if (std::chrono::abs(now - pruned_) > kBetweenPrunings) {
    STOKER_TRY(prune_by_age(*db_, bounds, now));
    pruned_ = now;
  }
  return prune_by_size(*db_, bounds.size);
}

bool HistoryFile::set_aside_if_damaged(const Error& error, Report& report) {
  const auto damage = db_ && error.shortage == Shortage::kNone ? find_damage(*db_) : std::nullopt;
  if (!damage) return false;
  ready_ = false;
  db_.reset();
  const Path aside = path_.native() + ".damaged";
  if (!move_path(path_, aside)) return false;
  report.damage =
      fmt::format("{} was damaged ({}), so a new history begins; the old one is now {}. No task is affected",
                  path_.native(), *damage, aside.filename().native());
  return true;
}

}  // namespace stoker::client::history
