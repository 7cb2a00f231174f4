#include "client/store/schema_2.h"

#include "base/text.h"
#include "client/protocol/server_text.h"

namespace stoker::client {
namespace {

constexpr std::string_view kTypedTables = R"sql(
ALTER TABLE task_state RENAME COLUMN standby TO phase;
ALTER TABLE task_state ADD COLUMN mps_percent INTEGER NOT NULL DEFAULT 0;
ALTER TABLE task_state ADD COLUMN halted INTEGER NOT NULL DEFAULT 0;
ALTER TABLE task_state ADD COLUMN slot_in_doubt INTEGER NOT NULL DEFAULT 0;

-- See LocalTask. Schema 1 did not say whether the files that a task was to replace were good.
ALTER TABLE local_task ADD COLUMN replaces INTEGER NOT NULL DEFAULT 0;
UPDATE local_task SET replaces = 1 WHERE batch IS NOT NULL AND delivered <> '';
ALTER TABLE local_task ADD COLUMN given TEXT NOT NULL DEFAULT '';
ALTER TABLE local_task ADD COLUMN retries INTEGER NOT NULL DEFAULT 0;
ALTER TABLE local_task ADD COLUMN point TEXT NOT NULL DEFAULT '';
ALTER TABLE local_task ADD COLUMN number INTEGER NOT NULL DEFAULT 0;
ALTER TABLE local_task ADD COLUMN listed INTEGER NOT NULL DEFAULT 0;
ALTER TABLE local_task ADD COLUMN run_seconds REAL NOT NULL DEFAULT 0;
ALTER TABLE local_task ADD COLUMN ran_on TEXT NOT NULL DEFAULT '';
ALTER TABLE local_task ADD COLUMN message TEXT NOT NULL DEFAULT '';

-- See BatchNames.
CREATE TABLE batch_name (
  out TEXT PRIMARY KEY,
  name TEXT NOT NULL UNIQUE,
  prefix TEXT NOT NULL,
  submitted REAL NOT NULL
);
CREATE TABLE batch_submission (
  id INTEGER PRIMARY KEY,
  out TEXT NOT NULL REFERENCES batch_name ON DELETE CASCADE,
  is_sweep INTEGER NOT NULL,
  request TEXT NOT NULL
);
CREATE INDEX batch_submission_by_out ON batch_submission (out);

-- The versions that a batch's tasks can run on. Each goes with the last batch that has it.
CREATE TABLE local_batch_version (
  batch INTEGER NOT NULL REFERENCES local_batch ON DELETE CASCADE,
  version INTEGER NOT NULL,
  PRIMARY KEY (batch, version)) WITHOUT ROWID;
-- Schema 1 did not say, so each of its batches keeps them all.
INSERT INTO local_batch_version SELECT local_batch.id, version.id
  FROM local_batch, version JOIN project ON project.id = version.project WHERE project.url = 'local';
-- It never freed an app either. Nothing stored refers to one, and those in use are made again.
DELETE FROM app WHERE project IN (SELECT id FROM project WHERE url = 'local');

-- See ProjectTask. The order of `id` is that of arrival. Dates are Unix time.
CREATE TABLE project_task (
  id INTEGER PRIMARY KEY,
  project TEXT NOT NULL,  -- The name of its folder.
  name TEXT NOT NULL,
  workunit TEXT NOT NULL,
  app TEXT NOT NULL,
  platform TEXT NOT NULL,
  version_number INTEGER NOT NULL,
  plan_class TEXT NOT NULL,
  command_line TEXT NOT NULL,
  fpops_estimate REAL NOT NULL,
  fpops_bound REAL NOT NULL,
  memory_bound INTEGER NOT NULL,
  disk_bound INTEGER NOT NULL,
  report_immediately INTEGER NOT NULL,
  received REAL NOT NULL,
  sent_for INTEGER,  -- Which of its version's models of card, from 0. NULL if unknown.
  deadline REAL NOT NULL,
  suspended INTEGER NOT NULL,
  engine_id INTEGER,
  reportable INTEGER NOT NULL,
  completed REAL NOT NULL,
  end_state INTEGER,  -- NULL until it has ended. The columns after it count only then.
  exit_status INTEGER NOT NULL,
  cpu_seconds REAL NOT NULL,
  run_seconds REAL NOT NULL,
  peak_memory INTEGER NOT NULL,
  peak_disk INTEGER NOT NULL,
  stderr TEXT NOT NULL,
  UNIQUE (project, name));

-- A task's inputs and outputs. See FileRef.
CREATE TABLE project_task_file (
  task INTEGER NOT NULL REFERENCES project_task ON DELETE CASCADE,
  output INTEGER NOT NULL,
  position INTEGER NOT NULL,
  file TEXT NOT NULL,
  open_name TEXT NOT NULL,
  main_program INTEGER NOT NULL,
  copy INTEGER NOT NULL,
  optional INTEGER NOT NULL,
  PRIMARY KEY (task, output, position)) WITHOUT ROWID;

-- See ProjectFile. A list of URLs has one on each line.
CREATE TABLE project_file (
  id INTEGER PRIMARY KEY,
  project TEXT NOT NULL,
  name TEXT NOT NULL,
  download_urls TEXT NOT NULL,
  gzipped_urls TEXT NOT NULL,
  upload_urls TEXT NOT NULL,
  size INTEGER NOT NULL,
  md5 TEXT NOT NULL,
  signature TEXT NOT NULL,
  executable INTEGER NOT NULL,
  sticky INTEGER NOT NULL,
  sticky_seconds REAL NOT NULL,
  max_size REAL NOT NULL,
  certificate TEXT NOT NULL,
  gzip_when_done INTEGER NOT NULL,
  status INTEGER NOT NULL,
  output INTEGER NOT NULL,
  signature_checked INTEGER NOT NULL,
  wanted_since REAL NOT NULL,
  sticky_until REAL,
  UNIQUE (project, name));
)sql";

/// A row of `remote_record`, parsed.
struct XmlRecord {
  std::int64_t id = 0;
  std::string project;
  std::string name;
  xml::Element body;
};

const xml::Element& child_or_empty(const xml::Element& parent, std::string_view name) {
  static const xml::Element empty;
  const xml::Element* child = parent.find(name);
  return child != nullptr ? *child : empty;
}

double real_in(const xml::Element& parent, std::string_view name) { return parent.real_of(name).value_or(0); }

std::int64_t integer_in(const xml::Element& parent, std::string_view name) {
  return parent.integer_of(name).value_or(0);
}

std::string urls_in(const xml::Element& parent, std::string_view name) {
  std::string lines;
  for (const xml::Element* url : parent.find_all(name)) lines += replace_all(url->text, "\n", "%0A") + '\n';
  return lines;
}

Result<> convert_file_refs(Database& db, std::int64_t task, bool output, const xml::Element& parent) {
  int position = 0;
  for (const xml::Element* ref : parent.find_all("file_ref")) {
    STOKER_TRY(
        db.execute("INSERT INTO project_task_file VALUES (?,?,?,?,?,?,?,?)",
                   {task, output, position++, ref->text_of("file_name"), ref->text_of("open_name"),
                    ref->flag_of("main_program"), ref->flag_of("copy_file"), ref->flag_of("optional")}));
  }
  return {};
}

Result<> convert_task(Database& db, const XmlRecord& record) {
  const xml::Element& task = record.body;
  const xml::Element& result = child_or_empty(task, "result");
  const xml::Element& workunit = child_or_empty(task, "workunit");
  const xml::Element& ending = child_or_empty(task, "ending");
  STOKER_TRY(
      db.execute("INSERT INTO project_task VALUES (?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?)",
                 {record.id,
                  record.project,
                  record.name,
                  result.text_of("wu_name"),
                  workunit.text_of("app_name"),
                  result.text_of("platform"),
                  integer_in(result, "version_num"),
                  result.text_of("plan_class"),
                  workunit.text_of("command_line"),
                  real_in(workunit, "rsc_fpops_est"),
                  real_in(workunit, "rsc_fpops_bound"),
                  integer_in(workunit, "rsc_memory_bound"),
                  integer_in(workunit, "rsc_disk_bound"),
                  result.flag_of("report_immediately"),
                  real_in(task, "received_time"),
                  std::nullopt,
                  real_in(result, "report_deadline"),
                  task.flag_of("suspended_via_gui"),
                  task.integer_of("engine_id"),
                  task.flag_of("ready_to_report"),
                  real_in(task, "completed_time"),
                  ending.integer_of("state"),
                  integer_in(ending, "exit_status"),
                  real_in(ending, "final_cpu_time"),
                  real_in(ending, "final_elapsed_time"),
                  integer_in(ending, "final_peak_working_set_size"),
                  integer_in(ending, "final_peak_disk_usage"),
                  ending.text_of("stderr_out")}));
  STOKER_TRY(convert_file_refs(db, record.id, false, workunit));
  return convert_file_refs(db, record.id, true, result);
}

Result<> convert_file(Database& db, const XmlRecord& record) {
  const xml::Element& file = record.body;
  const xml::Element& info = child_or_empty(file, "file_info");
  return db.execute("INSERT INTO project_file VALUES (?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?)",
                    {record.id,
                     record.project,
                     record.name,
                     urls_in(info, "download_url"),
                     urls_in(info, "gzipped_url"),
                     urls_in(info, "upload_url"),
                     integer_in(info, "nbytes"),
                     info.text_of("md5_cksum"),
                     info.text_of("file_signature"),
                     info.flag_of("executable"),
                     info.flag_of("sticky"),
                     real_in(info, "sticky_lifetime"),
                     real_in(info, "max_nbytes"),
                     info.text_of("xml_signature"),
                     info.flag_of("gzip_when_done"),
                     integer_in(file, "status"),
                     file.flag_of("output"),
                     file.flag_of("signature_checked"),
                     real_in(file, "first_request_time"),
                     file.real_of("sticky_expire_time")});
}

Result<> convert_records(Database& db) {
  Result<> converted;
  const Result<> read =
      db.query("SELECT kind, id, project, name, body FROM remote_record WHERE kind IN ('task', 'file')", {},
               [&](Row& row) {
                 if (!converted) return;
                 const auto convert = row.text() == "task" ? convert_task : convert_file;
                 XmlRecord record{row.integer(), row.text(), row.text()};
                 auto body = protocol::parse_piece(row.text());
                 if (!body) return;
                 record.body = std::move(*body);
                 converted = convert(db, record);
               });
  STOKER_TRY(converted);  // First, as a write that fails may end the reading too.
  STOKER_TRY(read);
  return db.execute(
      "DELETE FROM remote_record WHERE id IN (SELECT id FROM project_task UNION ALL SELECT id FROM "
      "project_file)");
}

}  // namespace

SchemaStep typed_tasks_step() { return {std::string{kTypedTables}, convert_records}; }

}  // namespace stoker::client
