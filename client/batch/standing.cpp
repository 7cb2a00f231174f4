#include "client/batch/standing.h"

#include <algorithm>

#include "base/text.h"
#include "client/batch/cancel.h"

namespace stoker::client {
namespace {

constexpr int kMostFailuresListed = 100;

/// It has counted as held so far.
void count_unfinished(const OpenTask& task, const std::optional<TaskStatus>& status, bool all_paused,
                      BatchStanding& standing) {
  using Phase = TaskStatus::Phase;
  const Phase phase = status ? status->phase : Phase::kWaiting;
  const bool off_cards = phase == Phase::kWaiting || phase == Phase::kStandby || phase == Phase::kParked;
  if ((task.held && off_cards) || task.undelivered) return;
  --standing.held;
  if (off_cards) {
    ++(task.row.suspended || all_paused ? standing.paused : standing.waiting);
  } else {
    standing.running.push_back({task.row.short_name(), *status});
  }
}

}  // namespace

std::size_t BatchStanding::total() const {
  return done + failed + cancelled + waiting + paused + held + running.size();
}

std::string_view BatchStanding::state() const {
  if (!running.empty()) return "running";
  if (waiting > 0) return "waiting";
  if (paused > 0) return "paused";
  if (held > 0) return "halted";
  if (cancelled > 0) return "cancelled";
  return failed > 0 ? "failed" : "done";
}

std::optional<Seconds> BatchStanding::time_left() const {
  if (running.empty() || done == 0) return std::nullopt;
  Seconds work = static_cast<double>(waiting) * usual_run_time;
  for (const Running& task : running)
    work += std::max(usual_run_time - task.status.progress.run_time, Seconds{});
  return work / static_cast<double>(running.size());
}

Result<std::size_t> BatchCount::count_more(std::size_t most) {
  // Given two lower bounds, SQLite may start at the wrong one.
  const std::string rest = replace_all(kRowsOfBatch, "folder > ?1", "folder > ?2");
  std::vector<LocalTask> rows;
  STOKER_TRY(db_.query(fmt::format("SELECT id, folder, state, suspended, run_seconds, message FROM "
                                   "local_task WHERE {} ORDER BY folder LIMIT ?3",
                                   rest),
                       {batch_.prefix, last_folder_, most}, [&](Row& row) {
                         rows.push_back({.id = row.integer(),
                                         .folder = row.text(),
                                         .state = row.integer<LocalTask::State>(),
                                         .suspended = row.integer<bool>(),
                                         .run_time = Seconds{row.real()},
                                         .message = row.text()});
                       }));
  for (const LocalTask& row : rows) count(row);
  if (!rows.empty()) last_folder_ = rows.back().folder;
  return rows.size();
}

void BatchCount::count(const LocalTask& row) {
  if (row.state == LocalTask::State::kDone) {
    standing_.usual_run_time +=
        (row.run_time - standing_.usual_run_time) / static_cast<double>(++standing_.done);
  } else if (row.state == LocalTask::State::kFailed) {
    ++(row.message == kCancelled ? standing_.cancelled : standing_.failed);
  } else {
    ++standing_.held;
    if (const auto task = project_.open_task(row))
      count_unfinished(*task, task->id ? engine_.status(*task->id) : std::nullopt, project_.is_suspended(),
                       standing_);
  }
}

Result<std::vector<FailedTask>> failures_of(const NamedBatch& batch, Database& db) {
  std::vector<FailedTask> failures;
  STOKER_TRY(db.query(
      fmt::format("SELECT folder, message, ran_on FROM local_task WHERE {} AND state = ?2 AND message <> ?3 "
                  "ORDER BY id LIMIT ?4",
                  kRowsOfBatch),
      {batch.prefix, LocalTask::State::kFailed, kCancelled, kMostFailuresListed}, [&](Row& row) {
        failures.push_back({row.text().substr(batch.prefix.size()), row.text(), row.text()});
      }));
  return failures;
}

}  // namespace stoker::client
