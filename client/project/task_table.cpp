#include "client/project/task_table.h"

#include "client/project/table.h"

namespace stoker::client::remote {
namespace {

/// From the column `name` on.
ProjectTask read_task(Row& row) {
  ProjectTask task;
  task.order.name = row.text();
  task.order.workunit = task.workunit.name = row.text();
  task.workunit.app_name = row.text();
  task.order.platform = row.text();
  task.order.version_number = row.integer<int>();
  task.order.plan_class = row.text();
  task.workunit.command_line = row.text();
  task.workunit.fpops_estimate = row.real();
  task.workunit.fpops_bound = row.real();
  task.workunit.memory_bound = {row.integer()};
  task.workunit.disk_bound = {row.integer()};
  task.order.report_immediately = row.integer<bool>();
  task.received = from_unix(row.real());
  task.sent_for = row.maybe<std::size_t>();
  task.order.deadline = from_unix(row.real());
  task.suspended = row.integer<bool>();
  task.id = row.maybe<TaskId>();
  task.reportable = row.integer<bool>();
  task.completed = from_unix(row.real());
  if (const auto state = row.maybe<protocol::TaskState>()) {
    task.ending = {*state,
                   row.integer<int>(),
                   Seconds{row.real()},
                   Seconds{row.real()},
                   Bytes{row.integer()},
                   Bytes{row.integer()},
                   row.text()};
  }
  return task;
}

std::optional<protocol::TaskState> end_state(const ProjectTask& task) {
  return task.ending ? std::optional{task.ending->state} : std::nullopt;
}

Result<> insert_task_files(Database& db, std::int64_t task, bool output,
                           const std::vector<protocol::FileRef>& refs) {
  int position = 0;
  for (const protocol::FileRef& ref : refs) {
    STOKER_TRY(db.execute(
        "INSERT INTO project_task_file VALUES (?,?,?,?,?,?,?,?)",
        {task, output, position++, ref.file, ref.open_name, ref.main_program, ref.copy, ref.optional}));
  }
  return {};
}

Result<> insert_task(Database& db, const std::string& project, const ProjectTask& task) {
  const protocol::TaskOrder& order = task.order;
  const protocol::Workunit& workunit = task.workunit;
  const protocol::Ending end = task.ending.value_or(protocol::Ending{});
  STOKER_TRY(db.execute(
      "INSERT INTO project_task VALUES (NULL,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?)",
      {project,
       order.name,
       order.workunit,
       workunit.app_name,
       order.platform,
       order.version_number,
       order.plan_class,
       workunit.command_line,
       workunit.fpops_estimate,
       workunit.fpops_bound,
       workunit.memory_bound.count,
       workunit.disk_bound.count,
       order.report_immediately,
       to_unix(task.received),
       task.sent_for,
       to_unix(order.deadline),
       task.suspended,
       task.id,
       task.reportable,
       to_unix(task.completed),
       end_state(task),
       end.exit_status,
       end.cpu_time.count(),
       end.run_time.count(),
       end.peak_memory.count,
       end.peak_disk.count,
       end.stderr_out}));
  const std::int64_t row = db.last_row_id();
  STOKER_TRY(insert_task_files(db, row, false, workunit.inputs));
  return insert_task_files(db, row, true, order.outputs);
}

Result<> update_task(Database& db, const std::string& project, const ProjectTask& task) {
  const protocol::Ending end = task.ending.value_or(protocol::Ending{});
  return db.execute(
      "UPDATE project_task SET (deadline, suspended, engine_id, reportable, completed, end_state, "
      "exit_status, cpu_seconds, run_seconds, peak_memory, peak_disk, stderr) = (?,?,?,?,?,?,?,?,?,?,?,?) "
      "WHERE project = ? AND name = ?",
      {to_unix(task.order.deadline), task.suspended, task.id, task.reportable, to_unix(task.completed),
       end_state(task), end.exit_status, end.cpu_time.count(), end.run_time.count(), end.peak_memory.count,
       end.peak_disk.count, end.stderr_out, project, task.order.name});
}

}  // namespace

protocol::TaskState ProjectTask::state() const {
  using enum protocol::TaskState;
  if (!ending) return downloading ? kDownloading : kReady;
  return ending->state == kUploaded && !reportable ? kUploading : ending->state;
}

void TaskTable::insert(const ProjectTask& task) const {
  records_.change([project = project_, task](Database& db) { return insert_task(db, project, task); });
}

void TaskTable::update(const ProjectTask& task) const {
  records_.change([project = project_, task](Database& db) { return update_task(db, project, task); });
}

void TaskTable::erase(const std::string& name) const {
  records_.change([project = project_, name](Database& db) {
    return db.execute("DELETE FROM project_task WHERE project = ? AND name = ?", {project, name});
  });
}

Result<> TaskTable::load(const std::function<void(ProjectTask&&)>& each) const {
  STOKER_TRY(check());
  for (Bookmark bookmark; !bookmark.at_end;) {
    auto tasks = load_on(bookmark, 1000);
    STOKER_TRY(tasks);
    for (ProjectTask& task : *tasks) each(std::move(task));
  }
  return {};
}

Result<std::vector<ProjectTask>> TaskTable::load_on(Bookmark& bookmark, int most) const {
  // A scan in the order of the rows is much quicker than sorting what an index finds.
  auto tasks =
      select("SELECT * FROM project_task NOT INDEXED WHERE project = ? AND id > ? ORDER BY id LIMIT ?",
             {project_, bookmark.after, most}, bookmark.after);
  bookmark.at_end = tasks && std::ssize(*tasks) < most;
  return tasks;
}

Result<std::vector<ProjectTask>> TaskTable::load_named(const std::string& name) const {
  std::int64_t row = 0;
  return select("SELECT * FROM project_task WHERE project = ? AND name = ?", {project_, name}, row);
}

Result<> TaskTable::check() const {
  STOKER_TRY(TextTable(records_, project_, "task").parse());
  return {};
}

Result<std::vector<ProjectTask>> TaskTable::select(std::string_view sql, Parameters parameters,
                                                   std::int64_t& last_row) const {
  std::vector<std::int64_t> rows;
  std::vector<ProjectTask> tasks;
  STOKER_TRY(records_.query_committed(sql, parameters, [&](Row& row) {
    rows.push_back(row.integer());
    row.skip(1);
    tasks.push_back(read_task(row));
  }));
  if (rows.empty()) return tasks;
  // A second scan is much quicker than a join.
  std::size_t at = 0;
  STOKER_TRY(records_.query_committed(
      "SELECT * FROM project_task_file WHERE task BETWEEN ? AND ? ORDER BY task, output, position",
      {rows.front(), rows.back()}, [&](Row& row) {
        const std::int64_t task = row.integer();
        while (rows[at] < task) ++at;
        if (rows[at] != task) return;  // It is another project's.
        auto& refs = row.integer<bool>() ? tasks[at].order.outputs : tasks[at].workunit.inputs;
        row.skip(1);
        refs.push_back(
            {row.text(), row.text(), row.integer<bool>(), row.integer<bool>(), row.integer<bool>()});
      }));
  last_row = rows.back();
  return tasks;
}

}  // namespace stoker::client::remote
