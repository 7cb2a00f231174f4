#include "client/store/damage.h"

#include <sqlite3.h>

#include <algorithm>
#include <cstdlib>

#include "base/text.h"

namespace stoker::client {
namespace {

constexpr std::string_view kRecoverySteps =
    R"text(Stoker could not read its store, moved it here, and began a new one.

If you do nothing, projects stay attached and their servers send the lost tasks again or give them to others.
Results that were already delivered or reported are safe. Submit unfinished batches again.

To get back what SQLite can salvage, stop Stoker and run this in the folder above this one:

    mkdir replaced && mv stoker.db* replaced/ && cp -a FOLDER salvage
    sqlite3 salvage/stoker.db .dump | sed 's/^ROLLBACK;.*/COMMIT;/' | sqlite3 stoker.db
    sqlite3 stoker.db "PRAGMA user_version = $(sqlite3 salvage/stoker.db 'PRAGMA user_version')"
    chmod 600 stoker.db && mkdir -p slots && mv slots replaced/ && mv salvage/slots slots
)text";

bool is_ours(const Path& slot) {
  return std::ranges::any_of(
      list_folder(slot), [](const Path& entry) { return entry.filename().native().starts_with("stoker_"); });
}

}  // namespace

std::optional<std::string> find_damage(Database& db) {
  std::string verdict;
  if (db.query("PRAGMA quick_check(1)", {}, [&](Row& row) { verdict = row.text(); })) {
    return verdict == "ok" ? std::nullopt : std::optional{std::string{split(verdict, '\n').back()}};
  }
  const int code = sqlite3_errcode(db.native());
  if (code == SQLITE_CORRUPT || code == SQLITE_NOTADB) return sqlite3_errmsg(db.native());
  return std::nullopt;
}

Result<std::string> set_aside(const Path& file, std::string_view damage, Time now) {
  std::string name = file.parent_path() / fmt::format("damaged-{}-XXXXXX", to_string(now).substr(0, 10));
  if (::mkdtemp(name.data()) == nullptr) return fail_errno("set aside the damaged", file.native());
  const Path folder = name;
  STOKER_TRY(
      write_file(folder / "README", replace_all(kRecoverySteps, "FOLDER", folder.filename().native())));
  STOKER_TRY(make_folders(folder / "slots"));
  for (const Path& slot : list_folder(file.parent_path() / "slots")) {
    if (is_ours(slot)) STOKER_TRY(move_path(slot, folder / "slots" / slot.filename()));
  }
  // The main file goes last: if this is cut short, the next start finds the damage again.
  for (const char* suffix : {"-shm", "-wal", ""}) {
    const Path part = file.native() + suffix;
    if (path_exists(part)) STOKER_TRY(move_path(part, folder / part.filename()));
  }
  return fmt::format(
      "{} was damaged ({}), so Stoker has begun a new one; the old one is kept, and {} says how to recover "
      "it",
      file.native(), damage, (folder / "README").native());
}

}  // namespace stoker::client
