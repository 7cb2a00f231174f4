#include "client/batch/project.h"

#include <algorithm>
#include <set>

#include "base/digest.h"
#include "base/text.h"
#include "base/xml/characters.h"
#include "base/xml/writer.h"
#include "client/batch/admission.h"
#include "client/batch/arguments.h"
#include "client/batch/posts.h"

namespace stoker::client {
namespace {

constexpr std::string_view kLocalUrl = "local";
constexpr std::string_view kSuspendedName = "local_suspended";

/// A digest of several strings that cannot run into each other.
std::string digest_of(const std::vector<std::string>& parts) { return md5_hex(join(parts, {"\0", 1})); }

/// Two batches share what the scheduler has learnt only if they run the same thing in the same way.
std::string command_of(const BatchRequest& request) {
  return digest_of({request.program, request.class_name, request.classes_file,
                    std::to_string(request.gpus.value_or(0)), digest_of(request.arguments)});
}

sched::AppVersion for_scheduler(const LocalVersion& own, const BatchRequest& request,
                                const std::string& program_stamp) {
  return {.plan_class = own.plan_class,
          .tuning_key = digest_of({own.program, program_stamp, own.plan_class.name, request.classes_file,
                                   digest_of(request.arguments)}),
          .per_card = own.plan_class.api == sched::Api::kNone ? std::nullopt : request.per_card,
          .isolate = request.isolate};
}

std::string scheduler_name(const LocalTask& row) {
  return fmt::format("{}#{}", std::string_view{row.folder}.substr(row.folder.rfind('/') + 1), row.id);
}

sched::Hold hold_for(const LocalTask& row) {
  return row.suspended ? sched::Hold::kSuspendedByUser : sched::Hold::kNone;
}

}  // namespace

LocalProject::LocalProject(Loop& loop, Store& store, Engine& engine, Path data_dir, const Log& log)
    : loop_(loop),
      store_(store),
      engine_(engine),
      data_dir_(std::move(data_dir)),
      log_(log.about(std::string{kLocalUrl})),
      tables_(store.db()),
      suspended_(store.value(kSuspendedName) == "1"),
      sweep_(loop, store, data_dir_) {}

Result<> LocalProject::offer_project() {
  const std::string name{kLocalUrl};
  const sched::ProjectTraits traits{
      .limits_failures = false, .numbers_tasks = true, .named_with_apps = false, .own_work = true};
  return engine_.put_project(*this, {.url = name, .name = name, .suspended = suspended_, .traits = traits})
      .map([&](ProjectId id) { id_ = id; });
}

LocalProject::Kin LocalProject::kin_of(const BatchRequest& request, std::span<const LocalTask> resumed,
                                       std::span<const LocalTask> outdated) const {
  std::set<std::int64_t> taken_over;
  for (const LocalTask& row : resumed) taken_over.insert(row.id);
  for (const LocalTask& row : outdated) taken_over.insert(row.id);
  const std::string command = command_of(request);
  std::set<std::pair<const Offer*, bool>> seen;
  Kin kin;
  for (const auto& [id, task] : tasks_) {
    const Offer& offer = *task.offer;
    const bool taken = taken_over.contains(task.row.id);
    if (offer.command != command || !seen.insert({&offer, taken}).second) continue;
    (taken ? kin.replaced : kin.others).push_back({offer.request.group, offer.request.per_card});
    if (taken) kin.programs.insert(offer.programs.begin(), offer.programs.end());
  }
  return kin;
}

Result<std::shared_ptr<const LocalProject::Offer>> LocalProject::offer_app(
    BatchId batch, const BatchRequest& request, const LocalApp& app, const std::string& program_stamp,
    std::map<VersionId, Path> earlier) {
  STOKER_TRY(offer_project());
  Offer offer{.request = request, .command = command_of(request), .app_name = app.name};
  const std::string app_key =
      request.group == 0 ? offer.command : digest_of({offer.command, std::to_string(request.group)});
  for (const LocalVersion& own : app.versions) {
    sched::AppVersion facts = for_scheduler(own, request, program_stamp);
    facts.project = id_;
    facts.app_name = app.name;
    const auto version =
        engine_.put_version(digest_of({app_key, own.program, own.plan_class.name}), facts, app_key);
    STOKER_TRY(version);
    offer.app = version->app;
    offer.programs[version->id] = own.program;
  }
  offer.programs.merge(earlier);
  for (const auto& [version, program] : offer.programs) STOKER_TRY(tables_.add_version(batch, version));
  return std::make_shared<const Offer>(std::move(offer));
}

Result<TaskId> LocalProject::offer_task(const std::shared_ptr<const Offer>& offer, const LocalTask& row) {
  const sched::Task offered{
      .project = id_, .app = offer->app, .name = scheduler_name(row), .hold = hold_for(row)};
  return engine_.put_task(offered).map([&](TaskId task) {
    tasks_[task] = {offer, row, xml::with_valid_characters(offered.name)};
    by_name_[tasks_[task].name] = task;
    return task;
  });
}

Result<> LocalProject::offer_tasks(const std::shared_ptr<const Offer>& offer,
                                   std::span<const LocalTask> rows) {
  for (const LocalTask& row : rows) STOKER_TRY(offer_task(offer, row));
  return {};
}

Result<> LocalProject::withdraw(const std::shared_ptr<const Offer>& offer, const LocalTask& row) {
  // Offering it is how its id is found.
  return offer_task(offer, row).and_then([&](TaskId task) {
    forget(task);
    return engine_.remove_task(task);
  });
}

Result<Admitted> LocalProject::submit(const Batch& batch) {
  const BatchRequest& request = batch.request;
  const Path out = request.out == data_dir_.parent_path() ? ".." : request.out;
  const std::string command =
      digest_of({request.program.lexically_relative(request.out), digest_of(request.arguments)});
  Admitted admitted;
  std::vector<LocalTask> wanted;
  std::vector<LocalTask> outdated;
  std::vector<std::string> problems;
  for (const WorkUnit& unit : batch.units) {
    LocalTask row{.folder = out / unit.name,
                  .input = unit.input,
                  .command = command,
                  .input_stamp = unit.input_stamp,
                  .program_stamp = batch.program_stamp};
    const auto found = tables_.find(row.folder);
    STOKER_TRY(found);
    const std::optional<LocalTask>& earlier = *found;
    const auto admission = admit(earlier, row, folder_of(row), request.again);
    if (!admission) {
      problems.push_back(admission.error().message);
    } else if (*admission == Admission::kSkip) {
      ++admitted.done;
      admitted.done_by_other_build += earlier->program_stamp != row.program_stamp ? 1 : 0;
    } else {
      if (earlier) row.delivered = earlier->delivered;
      if (*admission == Admission::kResume) {
        row.id = earlier->id;
        row.suspended = earlier->suspended;
      } else if (earlier && earlier->state == LocalTask::State::kPending) {
        outdated.push_back(*earlier);
      }
      wanted.push_back(std::move(row));
    }
  }
  if (!problems.empty()) return fail_listing(std::move(problems));
  STOKER_TRY(make_folders(request.out));
  if (::access(request.out.c_str(), W_OK) != 0) return fail_errno("write to", request.out.native());

  admitted.queued = wanted.size();
  if (wanted.empty()) return admitted;
  const Result<> queued = enqueue(batch, std::move(wanted), outdated);
  // It may have taken over the last tasks of another batch, or have failed and have none itself.
  free_closed_batches();
  sweep_.keep_up_with(admitted.queued);
  return queued.map([&] { return admitted; });
}

Result<> LocalProject::enqueue(const Batch& batch, std::vector<LocalTask> rows,
                               std::span<const LocalTask> outdated) {
  BatchRequest request = batch.request;
  Kin kin = kin_of(request, rows, outdated);
  request.group = choose_group(request.per_card, kin.replaced, kin.others);
  const auto id = tables_.add_batch(request);
  STOKER_TRY(id);
  // Only a task that leaves its group may be tied to a version that the new batch does not offer.
  if (std::ranges::count(kin.replaced, request.group, &GroupMember::group) == std::ssize(kin.replaced))
    kin.programs.clear();
  const auto offer = offer_app(*id, request, batch.app, batch.program_stamp, std::move(kin.programs));
  STOKER_TRY(offer);
  const auto record = [&]() -> Result<> {
    for (LocalTask& row : rows) {
      row.batch = *id;
      STOKER_TRY(tables_.save(row));
    }
    return {};
  };
  for (const LocalTask& row : outdated) STOKER_TRY(withdraw(*offer, row));
  STOKER_TRY(store_.db().transaction(record));
  // The engine hears only of what is safely recorded.
  return store_.db().transaction([&] { return offer_tasks(*offer, rows); });
}

Result<> LocalProject::resume() {
  const auto batches = tables_.open_batches();
  STOKER_TRY(batches);
  for (const auto& [id, request] : *batches) STOKER_TRY(resume_batch(id, request));
  free_closed_batches();
  return {};
}

Result<> LocalProject::resume_batch(BatchId batch, const BatchRequest& request) {
  const auto rows = tables_.pending(batch);
  STOKER_TRY(rows);
  if (rows->empty()) return {};
  const auto app = read_local_app(request);
  if (app) {
    const auto offer = offer_app(batch, request, *app, rows->front().program_stamp);
    STOKER_TRY(offer);
    return offer_tasks(*offer, *rows);
  }
  if (app.error().shortage == Shortage::kNone) {
    log_.notice("{} for {} must wait: {}; mend that, and submit the batch again",
                count_of(rows->size(), "task"), request.out.native(), app.error().message);
    return {};
  }
  engine_.shortages().wait(app.error(), lifeline_.guard([this, batch, request] {
    if (const Result<> resumed = resume_batch(batch, request); !resumed)
      log_.notice("{}", resumed.error().message);
  }));
  return {};
}

void LocalProject::free_closed_batches() {
  // What fails here is found again after the next batch.
  (void)tables_.spent_versions().and_then([&](const std::vector<VersionId>& versions) -> Result<> {
    for (const VersionId version : versions) STOKER_TRY(engine_.remove_version(version));
    return tables_.remove_closed_batches();
  });
}

std::string LocalProject::name_of(TaskId task) const {
  const auto found = tasks_.find(task);
  return found == tasks_.end() ? "" : Path{found->second.row.folder}.filename();
}

void LocalProject::forget(TaskId task) {
  by_name_.erase(tasks_.at(task).name);
  tasks_.erase(task);
}

SourceInfo LocalProject::info() const {
  return {.url = std::string{kLocalUrl},
          .name = std::string{kLocalUrl},
          .folder = data_dir_ / "projects" / kLocalUrl,
          .resource_share = sched::Project{}.resource_share,
          .suspended = suspended_,
          .listed = suspended_ || !tasks_.empty()};
}

AppList LocalProject::apps() const {
  AppList list;
  std::set<std::string_view> seen;
  for (const auto& [id, task] : tasks_) {
    const std::string& app = task.offer->app_name;
    if (!seen.insert(app).second) continue;
    list.apps.push_back({app, app});
    list.versions.push_back({.app_name = app, .platform = std::string{protocol::primary_platform()}});
  }
  return list;
}

TaskInfo LocalProject::info_of(TaskId task) const {
  const Unfinished& own = tasks_.at(task);
  const std::string_view name = own.name;
  return {.name = name,
          .short_name = name.substr(0, name.rfind('#')),
          .id = task,
          .suspended = own.row.suspended,
          .app = own.offer->app_name,
          .platform = protocol::primary_platform(),
          .workunit = name};
}

void LocalProject::each_task(const std::function<void(const TaskInfo&)>& visit) const {
  for (const auto& [id, task] : tasks_) visit(info_of(id));
}

std::optional<TaskInfo> LocalProject::find_task(const std::string& name) const {
  const auto found = by_name_.find(name);
  return found != by_name_.end() ? std::optional{info_of(found->second)} : std::nullopt;
}

Result<> LocalProject::suspend_task(const std::string& name, bool suspended) {
  const auto found = by_name_.find(name);
  if (found == by_name_.end()) return {};
  const TaskId task = found->second;
  LocalTask row = tasks_.at(task).row;
  row.suspended = suspended;
  STOKER_TRY(tables_.save(row));
  engine_.hold_task(task, hold_for(row));
  tasks_.at(task).row = std::move(row);
  return {};
}

void LocalProject::abort_task(const std::string& name, int exit_status, const std::string& why) {
  if (const auto found = by_name_.find(name); found != by_name_.end())
    engine_.abort_task(found->second, exit_status, why);
}

Result<> LocalProject::set_suspended(bool suspended) {
  STOKER_TRY(store_.set_value(kSuspendedName, suspended ? "1" : ""));
  suspended_ = suspended;
  return offer_project();
}

Result<Job> LocalProject::describe(const Assignment& assignment) {
  const auto& [offer, row, shown_name] = tasks_.at(assignment.task);
  const auto program = offer->programs.find(assignment.version);
  if (program == offer->programs.end()) return fail("the version that it began with is gone");
  Job job{.program = program->second,
          .arguments = local_arguments(offer->request.arguments, row.input, assignment),
          .files = {{.name = "out", .kind = SlotFile::Kind::kNothing, .output = true}},
          .checkpoint_period = checkpoint_period};
  if (!row.input.empty()) {
    if (::access(row.input.c_str(), R_OK) != 0) return fail_errno("read", row.input.native());
    job.files.push_back({.name = "in", .target = row.input});
  }
  const Path project_dir = info().folder;
  STOKER_TRY(make_folders(project_dir));
  if (offer->request.confine)
    job.confinement = {project_dir, {offer->request.program, job.program, row.input}, {job.program}};
  const std::string name = name_of(assignment.task);
  job.init_data = xml::Writer{}
                      .add("app_name", offer->app_name)
                      .add("project_dir", project_dir.native())
                      .add("wu_name", name)
                      .add("result_name", name)
                      .finish();
  return job;
}

void LocalProject::app_posted(TaskId task, const Path& slot) {
  const Result<bool> asked = answer_posts(slot);
  if (!asked && asked.error().shortage != Shortage::kNone) {
    return engine_.shortages().wait(asked.error(), lifeline_.guard([this, task, slot] {
      if (tasks_.contains(task)) app_posted(task, slot);
    }));
  }
  if (!asked) log_.notice("{}", asked.error().message);
  if (asked.value_or(false)) engine_.notify_app(task, "<upload_file_status/>\n");
}

void LocalProject::collect(TaskId task, const Outcome& outcome, const Path& slot) {
  const LocalTask& row = tasks_.at(task).row;
  deliver(task, outcome,
          {.slot = slot,
           .folder = folder_of(row),
           .stale = row.delivered,
           .wants_last_words = outcome.kind != Outcome::Kind::kSucceeded});
}

void LocalProject::deliver(TaskId task, const Outcome& outcome, Delivery delivery) {
  const auto then = [this, task, outcome](const std::pair<Result<>, Delivery>& tried) {
    if (!tasks_.contains(task)) return;  // A new batch has withdrawn it.
    const Delivery& so_far = tried.second;
    const Result<> finished = tried.first.and_then([&] { return finish(task, outcome, so_far); });
    if (finished) return;
    Error error = finished.error();
    error.message += fmt::format(", so the results of {} wait in {}", name_of(task), so_far.slot.native());
    engine_.shortages().wait(error, lifeline_.guard([this, task, outcome, so_far] {
      if (tasks_.contains(task)) deliver(task, outcome, so_far);
    }));
  };
  loop_.in_background(
      [own = std::move(delivery)]() mutable {
        Result<> delivered = deliver_results(own);
        return std::pair{std::move(delivered), std::move(own)};
      },
      lifeline_.guard(then));
}

Result<> LocalProject::finish(TaskId task, const Outcome& outcome, const Delivery& delivery) {
  LocalTask row = tasks_.at(task).row;
  const BatchId batch = *std::exchange(row.batch, std::nullopt);
  row.state = outcome.kind == Outcome::Kind::kSucceeded ? LocalTask::State::kDone : LocalTask::State::kFailed;
  row.delivered = delivery.names;
  STOKER_TRY(store_.db().transaction(
      [&] { return tables_.save(row).and_then([&] { return engine_.remove_task(task); }); }));
  const LocalResult result{name_of(task), delivery.folder, outcome, delivery.last_words};
  forget(task);
  if (on_result) on_result(result);
  if (!tables_.is_open(batch).value_or(true)) free_closed_batches();
  return {};
}

}  // namespace stoker::client
