#include "client/history/file/tables.h"

namespace stoker::client::history {
namespace {

constexpr int kTablesVersion = 1;

// The cache is small because the daemon is to be; the kernel keeps the pages anyway.
constexpr const char* kConnection = R"sql(
PRAGMA journal_mode = WAL;
PRAGMA synchronous = NORMAL;
PRAGMA journal_size_limit = 4194304;
PRAGMA cache_size = -256;
)sql";

// Times are Unix seconds. Card 0 is the CPUs. `doubt` is as in Charge, and `gained` is `rated` seconds of a
// card, each multiplied by its gain.
constexpr const char* kTables = R"sql(
CREATE TABLE card (id INTEGER PRIMARY KEY, name TEXT NOT NULL);

CREATE TABLE origin (
  id INTEGER PRIMARY KEY, project TEXT NOT NULL, url TEXT NOT NULL, app TEXT NOT NULL, batch TEXT NOT NULL,
  UNIQUE (project, url, app, batch));

-- What is known of a task that has started, until it ends.
CREATE TABLE running (
  url TEXT NOT NULL, name TEXT NOT NULL, started REAL NOT NULL, ceased REAL NOT NULL,
  card INTEGER NOT NULL, other_cards TEXT NOT NULL, mps_percent INTEGER NOT NULL,
  held REAL NOT NULL DEFAULT 0, share REAL NOT NULL DEFAULT 0,
  rated REAL NOT NULL DEFAULT 0, gained REAL NOT NULL DEFAULT 0, joules REAL, doubt REAL NOT NULL DEFAULT 0,
  PRIMARY KEY (url, name)) WITHOUT ROWID;

CREATE TABLE task (
  id INTEGER PRIMARY KEY AUTOINCREMENT, ended REAL NOT NULL, origin INTEGER NOT NULL,
  outcome INTEGER NOT NULL, card INTEGER NOT NULL, other_cards TEXT NOT NULL, name TEXT NOT NULL,
  message TEXT NOT NULL, exit_status INTEGER NOT NULL, started REAL, run_seconds REAL NOT NULL,
  cpu_seconds REAL NOT NULL, peak_memory INTEGER NOT NULL, at_once INTEGER, mps_percent INTEGER,
  gain REAL, joules REAL, doubt REAL NOT NULL);
CREATE INDEX task_by_end ON task (ended);

CREATE TABLE stderr (task INTEGER PRIMARY KEY, text TEXT NOT NULL);

CREATE TABLE span (
  card INTEGER NOT NULL, began REAL NOT NULL, ended REAL NOT NULL, busy REAL NOT NULL,
  at_once INTEGER NOT NULL, tasks INTEGER NOT NULL DEFAULT 0, failed INTEGER NOT NULL DEFAULT 0,
  project TEXT NOT NULL, app TEXT NOT NULL, task TEXT NOT NULL, cause TEXT NOT NULL, reason TEXT NOT NULL,
  PRIMARY KEY (card, began)) WITHOUT ROWID;

-- The means of `count` readings.
CREATE TABLE sample (
  card INTEGER NOT NULL, minute INTEGER NOT NULL, count INTEGER NOT NULL,
  celsius REAL, most_celsius REAL, watts REAL, utilisation REAL, joules REAL,
  PRIMARY KEY (card, minute)) WITHOUT ROWID;

-- A row without a project is the card's idleness. `task_joules` are those of `metered` tasks that were done.
CREATE TABLE total (
  day TEXT NOT NULL, card INTEGER NOT NULL, project TEXT NOT NULL, app TEXT NOT NULL,
  done INTEGER NOT NULL DEFAULT 0, failed INTEGER NOT NULL DEFAULT 0, aborted INTEGER NOT NULL DEFAULT 0,
  run_seconds REAL NOT NULL DEFAULT 0, done_seconds REAL NOT NULL DEFAULT 0, share REAL NOT NULL DEFAULT 0,
  rated REAL NOT NULL DEFAULT 0, gained REAL NOT NULL DEFAULT 0, joules REAL, doubt REAL NOT NULL DEFAULT 0,
  task_joules REAL NOT NULL DEFAULT 0, metered INTEGER NOT NULL DEFAULT 0,
  credit REAL, credit_divided INTEGER NOT NULL DEFAULT 0,
  PRIMARY KEY (day, card, project, app)) WITHOUT ROWID;

CREATE TABLE credit (url TEXT PRIMARY KEY, project TEXT NOT NULL, host INTEGER NOT NULL, total REAL NOT NULL);
)sql";

}  // namespace

Result<> prepare_tables(Database& db) {
  const auto version = db.query_integer("PRAGMA user_version");
  STOKER_TRY(version);
  if (*version > kTablesVersion)
    return fail("{} is from a later Stoker; install that again, or delete the file", db.path().native());
  if (*version == kTablesVersion) return db.execute_script(kConnection);
  STOKER_TRY(db.execute_script(fmt::format("PRAGMA auto_vacuum = INCREMENTAL; {}", kConnection)));
  return db.transaction([&] {
    return db.execute_script(fmt::format("{} PRAGMA user_version = {};", kTables, kTablesVersion));
  });
}

}  // namespace stoker::client::history
