#include "client/batch/tables.h"

#include "base/text.h"

namespace stoker::client {
namespace {

constexpr char kNameSeparator = '/';  // The one printable byte that no file's name holds.

LocalTask read_local_task(Row& row) {
  LocalTask task{row.integer(), row.text(), row.maybe<BatchId>(), row.text(),
                 row.text(),    row.text(), row.text(),           row.integer<LocalTask::State>()};
  const std::string names = row.text();
  for (const std::string_view name : split(names, kNameSeparator)) {
    if (!name.empty()) task.delivered.emplace_back(name);
  }
  task.suspended = row.integer<bool>();
  task.replaces = row.integer<bool>();
  task.given = row.text();
  task.retries = row.integer<int>();
  task.point = row.text();
  task.number = row.integer();
  task.listed = row.integer<bool>();
  task.run_time = Seconds{row.real()};
  task.ran_on = row.text();
  task.message = row.text();
  return task;
}

}  // namespace

Result<BatchId> LocalTables::add_batch(const BatchRequest& request) {
  return db_.execute("INSERT INTO local_batch (request) VALUES (?)", {to_xml(request)}).map([&] {
    return BatchId{db_.last_row_id()};
  });
}

Result<> LocalTables::update_batch(BatchId batch, const BatchRequest& request) {
  return db_.execute("UPDATE local_batch SET request = ? WHERE id = ?", {to_xml(request), batch});
}

Result<std::vector<std::pair<BatchId, BatchRequest>>> LocalTables::open_batches() {
  std::vector<std::pair<BatchId, BatchRequest>> batches;
  STOKER_TRY(db_.query(
      "SELECT id, request FROM local_batch WHERE EXISTS (SELECT 1 FROM local_task WHERE batch = "
      "local_batch.id) ORDER BY id",
      {}, [&](Row& row) {
        const auto id = row.integer<BatchId>();
        batches.emplace_back(id, read_batch_request(xml::parse(row.text(), "").value_or(xml::Element{})));
      }));
  return batches;
}

Result<> LocalTables::add_version(BatchId batch, VersionId version) {
  return db_.execute("INSERT OR IGNORE INTO local_batch_version VALUES (?, ?)", {batch, version});
}

Result<bool> LocalTables::is_open(BatchId batch) {
  return db_.query_integer("SELECT 1 FROM local_task WHERE batch = ? LIMIT 1", {batch})
      .map([](std::optional<std::int64_t> found) { return found.has_value(); });
}

Result<std::vector<VersionId>> LocalTables::spent_versions() {
  std::vector<VersionId> versions;
  STOKER_TRY(
      db_.query("SELECT version FROM local_batch_version EXCEPT SELECT version FROM local_batch_version "
                "AS own WHERE EXISTS (SELECT 1 FROM local_task WHERE batch = own.batch)",
                {}, [&](Row& row) { versions.push_back(row.integer<VersionId>()); }));
  return versions;
}

Result<> LocalTables::remove_closed_batches() {
  return db_.execute(
      "DELETE FROM local_batch WHERE NOT EXISTS (SELECT 1 FROM local_task WHERE batch = local_batch.id)");
}

Result<std::optional<LocalTask>> LocalTables::find(const std::string& folder) {
  std::optional<LocalTask> task;
  STOKER_TRY(db_.query("SELECT * FROM local_task WHERE folder = ?", {folder},
                       [&](Row& row) { task = read_local_task(row); }));
  return task;
}

Result<std::vector<LocalTask>> LocalTables::pending(BatchId batch) {
  std::vector<LocalTask> tasks;
  STOKER_TRY(db_.query("SELECT * FROM local_task WHERE batch = ? AND state = ? ORDER BY id",
                       {batch, LocalTask::State::kPending},
                       [&](Row& row) { tasks.push_back(read_local_task(row)); }));
  return tasks;
}

Result<std::vector<LocalTask>> LocalTables::below(const std::string& prefix) {
  std::vector<LocalTask> tasks;
  std::string beyond = prefix;
  ++beyond.back();
  STOKER_TRY(
      db_.query("SELECT * FROM local_task WHERE folder > ? AND folder < ?", {prefix, beyond}, [&](Row& row) {
        LocalTask task = read_local_task(row);
        if (task.folder.find('/', prefix.size()) == std::string::npos) tasks.push_back(std::move(task));
      }));
  return tasks;
}

Result<> LocalTables::relist(const LocalTask& task) {
  return db_.execute("UPDATE local_task SET input_stamp = ?, point = ?, listed = ? WHERE id = ?",
                     {task.input_stamp, task.point, task.listed, task.id});
}

Result<> LocalTables::save(LocalTask& task) {
  STOKER_TRY(db_.execute(
      "INSERT OR REPLACE INTO local_task VALUES (nullif(?, 0), ?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?)",
      {task.id, task.folder, task.batch, task.input.native(), task.command, task.input_stamp,
       task.program_stamp, task.state, join(task.delivered, {&kNameSeparator, 1}), task.suspended,
       task.replaces, task.given, task.retries, task.point, task.number, task.listed, task.run_time.count(),
       task.ran_on, task.message}));
  task.id = db_.last_row_id();
  return {};
}

Result<std::vector<LocalTask>> LocalTables::ended(std::int64_t after, std::size_t most) {
  std::vector<LocalTask> tasks;
  STOKER_TRY(db_.query("SELECT * FROM local_task WHERE batch IS NULL AND id > ? ORDER BY id LIMIT ?",
                       {after, most}, [&](Row& row) { tasks.push_back(read_local_task(row)); }));
  return tasks;
}

Result<> LocalTables::remove_task(std::int64_t id) {
  return db_.execute("DELETE FROM local_task WHERE id = ?", {id});
}

}  // namespace stoker::client
