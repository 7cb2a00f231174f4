#include "client/store/store.h"

#include <fcntl.h>
#include <sqlite3.h>

#include "client/store/damage.h"
#include "client/store/schema.h"

namespace stoker::client {
namespace {

constexpr int kLogPagesBetweenSyncs = 1000;
constexpr int kLogPagesAtMost = 4000;  // 16 MB

/// Closing a connection folds the log into the file. That is not for a file that is refused or damaged.
void set_writing_on_close(Database& db, bool wanted) {
  sqlite3_db_config(db.native(), SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, wanted ? 0 : 1, nullptr);
}

Result<Database> open_to_inspect(const Path& file) {
  // It holds account keys, and SQLite gives its side files the same mode.
  STOKER_TRY(open_file(file, O_RDWR | O_CREAT, 0600));
  auto db = Database::open(file);
  if (db) set_writing_on_close(*db, false);
  return db;
}

/// Nothing if the file is newer, since this release cannot judge it then.
std::optional<std::string> damage_in(const Path& file, std::size_t known_steps) {
  auto db = open_to_inspect(file);
  if (!db) return std::nullopt;
  const auto version = db->query_integer("PRAGMA user_version").value_or(0);
  return version > static_cast<std::int64_t>(known_steps) ? std::nullopt : find_damage(*db);
}

}  // namespace

Result<std::unique_ptr<Store>> Store::open(Loop& loop, const Path& file) {
  const std::vector<std::string> steps = schema_steps();
  const auto damage = damage_in(file, steps.size());
  const Result<std::string> notice = damage ? set_aside(file, *damage, loop.now()) : std::string{};
  STOKER_TRY(notice);

  auto db = open_to_inspect(file);
  STOKER_TRY(db);
  STOKER_TRY(migrate(*db, steps));
  set_writing_on_close(*db, true);
  auto checkpointer = Database::open(file);
  STOKER_TRY(checkpointer);
  STOKER_TRY(checkpointer->execute("PRAGMA journal_mode"));  // A connection finds the log on its first read.
  std::unique_ptr<Store> store{new Store{loop, file, std::move(*db), std::move(*checkpointer)}};
  store->damage_notice_ = *notice;
  return store;
}

Store::Store(Loop& loop, Path file, Database db, Database checkpointer)
    : loop_(loop),
      file_(std::move(file)),
      db_(std::move(db)),
      checkpointer_(std::make_shared<Database>(std::move(checkpointer))) {
  sqlite3_busy_timeout(db_.native(), 1000);
  // This replaces SQLite's own checkpoints, which would sync on the committing thread.
  const auto on_commit = [](void* context, sqlite3* /*db*/, const char* /*name*/, int pages) {
    auto& self = *static_cast<Store*>(context);
    if (pages < self.log_pages_) self.log_pages_at_sync_ = 0;  // The log has begun again.
    self.log_pages_ = pages;
    if (pages >= self.log_pages_at_sync_ + kLogPagesBetweenSyncs && !self.syncing_) self.start_sync();
    return SQLITE_OK;
  };
  sqlite3_wal_hook(db_.native(), on_commit, this);
}

void Store::sync(std::function<void(Result<>)> then) {
  waiting_.push_back(std::move(then));
  if (!syncing_) start_sync();
}

void Store::start_sync() {
  syncing_ = true;
  log_pages_at_sync_ = log_pages_;
  loop_.in_background(
      [checkpointer = checkpointer_, log = file_.native() + "-wal"] {
        // A checkpoint syncs too, but may do nothing while someone else reads the file.
        return sync_path(log).and_then(
            [&] { return checkpointer->execute("PRAGMA wal_checkpoint(PASSIVE)"); });
      },
      [this, served = std::exchange(waiting_, {})](const Result<>& result) {
        syncing_ = false;
        // The log begins again only when a checkpoint has caught up with it, which the worker's never does
        // under a steady stream of commits. What is left for this one is small.
        if (log_pages_ >= kLogPagesAtMost) (void)db_.execute("PRAGMA wal_checkpoint(PASSIVE)");
        if (!waiting_.empty()) start_sync();
        for (const auto& then : served) then(result);
      });
}

Result<std::string> Store::value(std::string_view name) {
  std::string found;
  STOKER_TRY(db_.query("SELECT value FROM named_value WHERE name = ?", {name},
                       [&](Row& row) { found = row.text(); }));
  return found;
}

Result<> Store::set_value(std::string_view name, std::string_view value) {
  return db_.execute("INSERT OR REPLACE INTO named_value VALUES (?, ?)", {name, value});
}

}  // namespace stoker::client
