#include "client/batch/standing.h"

#include <algorithm>

#include "client/batch/cancel.h"

namespace stoker::client {
namespace {

constexpr int kMostFailuresListed = 100;

/// Every pending task counts as held, until the project is found to have it.
Result<BatchStanding> count_rows(const NamedBatch& batch, Database& db) {
  BatchStanding standing;
  const auto take = [&](Row& row) {
    const auto state = row.integer<LocalTask::State>();
    const bool cancelled = row.integer<bool>();
    const auto count = row.integer<std::size_t>();
    if (state == LocalTask::State::kPending) standing.held += count;
    if (state == LocalTask::State::kFailed) (cancelled ? standing.cancelled : standing.failed) += count;
    if (state != LocalTask::State::kDone) return;
    standing.done += count;
    standing.usual_run_time = Seconds{row.real()};
  };
  STOKER_TRY(
      db.query(fmt::format("SELECT state, message = ?2, count(*), avg(run_seconds) FROM local_task WHERE "
                           "{} GROUP BY 1, 2",
                           kRowsOfBatch),
               {batch.prefix, kCancelled}, take));
  return standing;
}

void count_unfinished(const OpenTask& task, const std::optional<TaskStatus>& status, bool all_paused,
                      BatchStanding& standing) {
  using Phase = TaskStatus::Phase;
  const Phase phase = status ? status->phase : Phase::kWaiting;
  const bool off_cards = phase == Phase::kWaiting || phase == Phase::kStandby || phase == Phase::kParked;
  if (task.held && off_cards) return;
  if (standing.held > 0) --standing.held;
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

Result<std::vector<BatchStanding>> standings_of(std::span<const NamedBatch> batches, Database& db,
                                                const LocalProject& project, const Engine& engine) {
  std::vector<BatchStanding> standings;
  std::map<std::string_view, std::size_t> by_prefix;
  for (const NamedBatch& batch : batches) {
    auto standing = count_rows(batch, db);
    STOKER_TRY(standing);
    by_prefix[batch.prefix] = standings.size();
    standings.push_back(std::move(*standing));
  }
  const bool all_paused = project.info().suspended;
  project.each_unfinished([&](const OpenTask& task) {
    const auto batch = by_prefix.find(task.row.prefix());
    if (batch == by_prefix.end()) return;
    count_unfinished(task, task.id ? engine.status(*task.id) : std::nullopt, all_paused,
                     standings[batch->second]);
  });
  return standings;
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
