#include "client/store/store.h"

#include <fcntl.h>
#include <sqlite3.h>

#include "client/store/schema.h"

namespace stoker::client {
namespace {

constexpr int kLogPagesBeforeSync = 1000;

Result<> migrate(Database& db, const Path& file) {
  const auto stored = db.query_integer("PRAGMA user_version");
  STOKER_TRY(stored);
  const std::vector<std::string> steps = schema_steps();
  const auto version = static_cast<std::size_t>(stored->value_or(0));
  if (version > steps.size()) {
    return fail(
        "{} was written by a newer Stoker (schema {}; this one knows {}) and was left as it is; upgrade "
        "Stoker",
        file.native(), version, steps.size());
  }
  STOKER_TRY(
      db.execute_script("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA foreign_keys = ON"));
  if (version == steps.size()) return {};
  return db.transaction([&]() -> Result<> {
    for (std::size_t step = version; step < steps.size(); ++step) STOKER_TRY(db.execute_script(steps[step]));
    return db.execute_script(fmt::format("PRAGMA user_version = {}", steps.size()));
  });
}

}  // namespace

Result<std::unique_ptr<Store>> Store::open(Loop& loop, const Path& file) {
  // It holds account keys, and SQLite gives its side files the same mode.
  STOKER_TRY(open_file(file, O_RDWR | O_CREAT, 0600));
  auto db = Database::open(file);
  STOKER_TRY(db);
  STOKER_TRY(migrate(*db, file));
  auto checkpointer = Database::open(file);
  STOKER_TRY(checkpointer);
  STOKER_TRY(checkpointer->execute("PRAGMA journal_mode"));  // A connection finds the log on its first read.
  return std::unique_ptr<Store>{new Store{loop, file, std::move(*db), std::move(*checkpointer)}};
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
    if (pages >= kLogPagesBeforeSync && !self.syncing_) self.start_sync();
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
  loop_.in_background(
      [checkpointer = checkpointer_, log = file_.native() + "-wal"] {
        // A checkpoint syncs too, but may do nothing while someone else reads the file.
        return sync_path(log).and_then(
            [&] { return checkpointer->execute("PRAGMA wal_checkpoint(PASSIVE)"); });
      },
      [this, served = std::exchange(waiting_, {})](const Result<>& result) {
        syncing_ = false;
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
