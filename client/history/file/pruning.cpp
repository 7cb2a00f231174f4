#include "client/history/file/pruning.h"

#include <algorithm>

namespace stoker::client::history {
namespace {

/// A task that has not run for so long has gone with a reset or a detach.
constexpr Seconds kRunningKept = std::chrono::days{90};
/// Leaves room for what is written before the next look.
constexpr double kFullAt = 0.97;
constexpr int kMostRounds = 100;
constexpr std::int64_t kBytesOfTotal = 128;

Result<bool> is_full(Database& db, Bytes most) {
  return db
      .query_integer(
          "SELECT (page_count - freelist_count) * page_size FROM pragma_page_count, pragma_freelist_count, "
          "pragma_page_size")
      .map([&](auto used) {
        return static_cast<double>(used.value_or(0)) > kFullAt * static_cast<double>(most.count);
      });
}

Result<> drop_orphans(Database& db) {
  return db.execute_script(R"sql(
    DELETE FROM stderr WHERE NOT EXISTS (SELECT 1 FROM task WHERE id = stderr.task);
    DELETE FROM origin WHERE id NOT IN (SELECT origin FROM task);)sql");
}

/// Each gets a quarter of the room, so that neither a storm of failures nor the years crowd out the tasks.
Result<> bound_stderr_and_totals(Database& db, Bytes most) {
  STOKER_TRY(db.execute(
      R"sql(DELETE FROM stderr WHERE task <= (SELECT task FROM (
              SELECT task, sum(length(CAST(text AS BLOB))) OVER (ORDER BY task DESC) AS kept FROM stderr)
              WHERE kept > ? LIMIT 1))sql",
      {most.count / 4}));
  return db.execute(
      "DELETE FROM total WHERE day < (SELECT day FROM total ORDER BY day DESC LIMIT 1 OFFSET ?)",
      {most.count / 4 / kBytesOfTotal});
}

Result<> drop_oldest_twentieth(Database& db) {
  return db.execute_script(R"sql(
    DELETE FROM task WHERE id <= (SELECT id FROM task
      ORDER BY id LIMIT 1 OFFSET (SELECT count(*) / 20 FROM task));
    DELETE FROM stderr WHERE task < coalesce((SELECT min(id) FROM task), task + 1);
    DELETE FROM span WHERE ended < (SELECT ended FROM span
      ORDER BY ended LIMIT 1 OFFSET (SELECT count(*) / 20 FROM span));
    DELETE FROM sample WHERE minute < (
      SELECT minute FROM sample ORDER BY minute LIMIT 1 OFFSET (SELECT count(*) / 20 FROM sample));)sql");
}

}  // namespace

Result<> prune_by_age(Database& db, Bounds bounds, Time now) {
  const double timeline_from = to_unix(now - std::min(bounds.age, kTimelineKept));
  const auto gone =
      db.query_integer("DELETE FROM task WHERE ended < ? RETURNING 1", {to_unix(now - bounds.age)});
  STOKER_TRY(gone);
  if (*gone) STOKER_TRY(drop_orphans(db));
  STOKER_TRY(db.execute("DELETE FROM span WHERE ended < ?", {timeline_from}));
  STOKER_TRY(db.execute("DELETE FROM sample WHERE minute < ? / 60", {timeline_from}));
  STOKER_TRY(db.execute("DELETE FROM running WHERE ceased < ?", {to_unix(now - kRunningKept)}));
  return db.execute_script("PRAGMA incremental_vacuum");
}

Result<> prune_by_size(Database& db, Bytes most) {
  Result<bool> full = is_full(db, most);
  if (!full.value_or(false)) return full.map([](bool /*full*/) {});
  STOKER_TRY(bound_stderr_and_totals(db, most));
  // Down to a little less, or each failure's stderr would bring us back here.
  for (int round = 0; round < kMostRounds; ++round) {
    full = is_full(db, most - Bytes{most.count / 50});
    STOKER_TRY(full);
    if (!*full) break;
    STOKER_TRY(drop_oldest_twentieth(db));
  }
  STOKER_TRY(drop_orphans(db));
  return db.execute_script("PRAGMA incremental_vacuum");
}

}  // namespace stoker::client::history
