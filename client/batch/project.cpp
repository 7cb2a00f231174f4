#include "client/batch/project.h"

#include <algorithm>
#include <set>

#include "base/text.h"
#include "client/batch/cancel.h"
#include "client/batch/given.h"
#include "client/batch/job.h"
#include "client/batch/posts.h"

namespace stoker::client {
namespace {

constexpr std::string_view kSuspendedName = "local_suspended";

}  // namespace

LocalProject::LocalProject(Loop& loop, Store& store, Engine& engine, Path data_dir, const Log& log)
    : store_(store),
      engine_(engine),
      data_dir_(std::move(data_dir)),
      log_(log.about(std::string{kLocalUrl})),
      tables_(store.db()),
      suspended_(store.value(kSuspendedName) == "1"),
      queue_(loop, store.db(), engine),
      collector_(loop, store, engine, queue_, log_,
                 {.may_deliver = [this] { return may_deliver(); },
                  .ended = std::bind_front(&LocalProject::task_ended, this),
                  .queued_again = [this] { on_retry(); }}),
      sweep_(loop, store, data_dir_),
      lists_(
          loop,
          [this](const std::string& prefix) {
            return queue_.save_all().and_then([&] { return tables_.below(prefix); });
          },
          log_) {}

Result<> LocalProject::offer_project() {
  const std::string name{kLocalUrl};
  const sched::ProjectTraits traits{.limits_failures = false,
                                    .numbers_tasks = true,
                                    .named_with_apps = false,
                                    .own_work = true,
                                    .strict_memory = true};
  return engine_.put_project(*this, {.url = name, .name = name, .suspended = suspended_, .traits = traits})
      .map([&](ProjectId id) { id_ = id; });
}

Result<UnderWay> LocalProject::under_way() {
  UnderWay known{.is_queued = [this](const LocalTask& row) {
    const auto task = queue_.find(row);
    return task && !queue_.at(*task).held;
  }};
  STOKER_TRY(owner_name(store_, data_dir_).map([&](std::string name) { known.owner = std::move(name); }));
  const auto begun = engine_.started_tasks(kLocalUrl);
  STOKER_TRY(begun);
  if (begun->empty()) return known;
  STOKER_TRY(offer_project());
  STOKER_TRY(tables_.open_batches().map([&](const auto& batches) {
    for (const auto& [id, request] : batches) {
      if (request.terms.resumable) known.resumable.insert(id);
    }
  }));
  for (const std::string& name : *begun) {
    known.begun.insert(name);
    if (engine_.has_checkpoint(id_, name)) known.checkpointed.insert(name);
  }
  return known;
}

LocalProject::Kin LocalProject::kin_of(const BatchRequest& request, const BatchPlan& plan) const {
  std::set<std::int64_t> taken_over;
  for (const LocalTask& row : plan.wanted) taken_over.insert(row.id);
  for (const LocalTask& row : plan.outdated) taken_over.insert(row.id);
  const std::string command = command_of(request);
  std::set<std::pair<const BatchOffer*, bool>> seen;
  Kin kin;
  for (const auto& [id, task] : queue_.all()) {
    const BatchOffer& offer = *task.offer;
    const bool taken = taken_over.contains(task.row.id);
    if (offer.command != command || !seen.insert({&offer, taken}).second) continue;
    (taken ? kin.replaced : kin.others).push_back(as_group_member(offer.request));
    if (taken) kin.programs.insert(offer.programs.begin(), offer.programs.end());
  }
  return kin;
}

Result<LocalQueue::Offer> LocalProject::offer_app(BatchOffer offer, const LocalApp& app,
                                                  const std::string& program_stamp) {
  STOKER_TRY(offer_project());
  offer.project = id_;
  STOKER_TRY(owner_name(store_, data_dir_).map([&](std::string name) { offer.owner = std::move(name); }));
  STOKER_TRY(offer_versions(offer, app, program_stamp, engine_, tables_));
  return std::make_shared<BatchOffer>(std::move(offer));
}

Result<Admitted> LocalProject::submit(const Batch& batch) {
  const BatchRequest& request = batch.request;
  STOKER_TRY(queue_.catch_up());
  auto plan = under_way().and_then(
      [&](const UnderWay& known) { return plan_batch(batch, &tables_, data_dir_, known); });
  STOKER_TRY(plan);
  STOKER_TRY(make_folders(request.out));
  if (::access(request.out.c_str(), W_OK) != 0) return fail_errno("write to", request.out.native());
  // DIR/.stoker may be another user's.
  if (const Result<> made = make_folders(owners_folder(request.out)); !made && mark_has_gone(request.out))
    return fail(made.error());

  Admitted admitted = plan->admitted;
  const auto record = [&]() -> Result<> {
    for (const LocalTask& row : plan->relisted) STOKER_TRY(tables_.relist(row));
    return {};
  };
  STOKER_TRY(store_.db().transaction(record));
  for (const LocalTask& row : plan->relisted) {
    if (const auto task = queue_.find(row)) queue_.at(*task).row.listed = row.listed;
  }
  relist(request);
  if (admitted.queued == 0) return admitted;
  const Result<> queued = enqueue(batch, std::move(*plan));
  // It may have taken over the last tasks of another batch, or have failed and have none itself.
  free_closed_batches();
  sweep_.keep_up_with(admitted.queued);
  return queued.map([&] { return admitted; });
}

Result<> LocalProject::enqueue(const Batch& batch, BatchPlan plan) {
  BatchRequest request = batch.request;
  Kin kin = queue_.size() == 0 ? Kin{} : kin_of(request, plan);
  request.halted = false;
  request.group = choose_group(request.per_card, kin.replaced, kin.others, as_group_member(request).needs);
  const auto id = tables_.add_batch(request);
  STOKER_TRY(id);
  // Only a task that leaves its group may be tied to a version that the new batch does not offer.
  if (std::ranges::count(kin.replaced, request.group, &GroupMember::group) == std::ssize(kin.replaced))
    kin.programs.clear();
  const auto offer =
      offer_app({.id = *id, .request = std::move(request), .programs = std::move(kin.programs)}, batch.app,
                batch.program_stamp);
  STOKER_TRY(offer);
  const auto record = [&]() -> Result<> {
    for (LocalTask& row : plan.wanted) {
      row.batch = *id;
      if (!saves_late || row.id != 0 || plan.admitted.displaces) STOKER_TRY(tables_.save(row));
    }
    return {};
  };
  for (const LocalTask& row : plan.outdated) STOKER_TRY(queue_.withdraw(*offer, row));
  STOKER_TRY(store_.db().transaction(record));
  // Only now, or after a crash an old row would vouch for another's result.
  for (const std::string& name : plan.taken_over)
    STOKER_TRY(mark_as_own(batch.request.out, name, (*offer)->owner));
  return queue_.add(*offer, std::move(plan.wanted));
}

Result<> LocalProject::resume() {
  const auto batches = tables_.open_batches();
  STOKER_TRY(batches);
  for (const auto& [id, request] : *batches) STOKER_TRY(resume_batch(id, request));
  free_closed_batches();
  return {};
}

Result<> LocalProject::resume_batch(BatchId batch, BatchRequest request) {
  auto rows = tables_.pending(batch);
  STOKER_TRY(rows);
  if (rows->empty()) return {};
  // The data directory may have been moved along with the results.
  request.out = (data_dir_ / rows->front().folder).lexically_normal().parent_path();
  const auto app = read_local_app(request);
  if (app) {
    relist(request);
    const auto offer = offer_app({.id = batch, .request = request}, *app, rows->front().program_stamp);
    STOKER_TRY(offer);
    return queue_.add(*offer, std::move(*rows));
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

void LocalProject::relist(const BatchRequest& request) {
  if (request.sweep) lists_.note_change(request.out, stored_out(request, data_dir_));
}

std::string LocalProject::name_of(TaskId task) const {
  return queue_.contains(task) ? queue_.all().at(task).row.short_name() : "";
}

SourceInfo LocalProject::info() const {
  return {.url = std::string{kLocalUrl},
          .name = std::string{kLocalUrl},
          .folder = data_dir_ / "projects" / kLocalUrl,
          .resource_share = sched::Project{}.resource_share,
          .suspended = suspended_,
          .listed = suspended_ || queue_.size() > 0};
}

AppList LocalProject::apps() const {
  AppList list;
  std::set<std::string_view> seen;
  for (const auto& [offer, tasks] : queue_.offers()) {
    const std::string& app = offer->app_name;
    if (!seen.insert(app).second) continue;
    list.apps.push_back({app, app});
    list.versions.push_back({.app_name = app, .platform = std::string{protocol::primary_platform()}});
  }
  return list;
}

TaskInfo LocalProject::info_of(TaskId task) const {
  const QueuedTask& own = queue_.all().at(task);
  const std::string_view name = own.name;
  return {.name = name,
          .short_name = name.substr(0, name.rfind('#')),
          .id = task,
          .suspended = own.row.suspended,
          .app = own.offer->app_name,
          .batch = own.offer->request.name,
          .platform = protocol::primary_platform(),
          .workunit = name};
}

std::vector<TaskInfo> LocalProject::next_tasks(TaskPlace& place, std::size_t most) const {
  const auto& all = queue_.all();
  std::vector<TaskInfo> next;
  for (auto at = place.id ? all.upper_bound(*place.id) : all.begin(); at != all.end() && next.size() < most;
       ++at) {
    next.push_back(info_of(at->first));
    place.id = at->first;
  }
  return next;
}

std::vector<TaskInfo> LocalProject::tasks_called(const std::string& short_name) const {
  std::vector<TaskInfo> found;
  for (const TaskId task : queue_.find_all(short_name)) found.push_back(info_of(task));
  return found;
}

std::optional<TaskInfo> LocalProject::find_task(const std::string& name) const {
  const auto task = queue_.find(name);
  return task ? std::optional{info_of(*task)} : std::nullopt;
}

Result<> LocalProject::suspend_task(const std::string& name, bool suspended) {
  const auto task = queue_.find(name);
  if (!task) return {};
  QueuedTask& own = queue_.at(*task);
  LocalTask row = own.row;
  row.suspended = suspended;
  STOKER_TRY(tables_.save(row));
  own.row = std::move(row);
  engine_.hold_task(*task, own.hold());
  return {};
}

void LocalProject::abort_task(const std::string& name, int exit_status, const std::string& why) {
  if (const auto task = queue_.find(name)) engine_.abort_task(*task, exit_status, why);
}

Result<std::size_t> LocalProject::suspend_below(const std::string& prefix, bool suspended) {
  STOKER_TRY(queue_.catch_up());
  std::size_t changed = 0;
  const auto change_all = [&]() -> Result<> {
    for (const auto& [id, task] : queue_.all()) {
      if (task.row.prefix() != prefix || task.row.suspended == suspended) continue;
      STOKER_TRY(suspend_task(task.name, suspended));
      ++changed;
    }
    return {};
  };
  return store_.db().transaction(change_all).map([&] { return changed; });
}

Result<std::size_t> LocalProject::cancel_below(const std::string& prefix) {
  return cancel_tasks(prefix, queue_, store_.db(), engine_).map([this](const Cancelled& cancelled) {
    for (const LocalQueue::Offer& offer : cancelled.offers) relist(offer->request);
    free_closed_batches();
    lists_.flush();
    return cancelled.tasks;
  });
}

Result<> LocalProject::set_suspended(bool suspended) {
  STOKER_TRY(store_.set_value(kSuspendedName, suspended ? "1" : ""));
  suspended_ = suspended;
  return offer_project();
}

bool LocalProject::confirm_files(TaskId task, bool resumes) {
  // What it has in its slot may come from files that have changed since.
  if (resumes) queue_.at(task).begun = true;
  return collector_.confirm_folder(task);
}

Result<Job> LocalProject::describe(const Assignment& assignment) {
  QueuedTask& task = queue_.at(assignment.task);
  const BatchOffer& offer = *task.offer;
  const auto program = offer.programs.find(assignment.version);
  if (program == offer.programs.end()) return fail("the version that it began with is gone");
  const std::string folder = task.row.short_name();
  if (is_anothers(offer.request.out, folder, offer.owner)) return fail("{}", kTakenOver);
  // DIR/.stoker may be another user's.
  if (const Result<> marked = mark_as_own(offer.request.out, folder, offer.owner);
      !marked && marked.error().shortage != Shortage::kNone)
    return fail(marked.error());
  if (!std::exchange(task.begun, true))
    task.row.given = GivenFinder{offer.request}.look_at_start(task.row.given, task_placeholders(task.row),
                                                              offer.changed_files);
  return local_job(offer.request, task.row, {program->second, offer.app_name, info().folder}, assignment)
      .map([&](Job job) {
        job.checkpoint_period = checkpoint_period;
        return job;
      });
}

void LocalProject::app_posted(TaskId task, const Path& slot) {
  const Result<bool> asked = answer_posts(slot);
  if (!asked && asked.error().shortage != Shortage::kNone) {
    return engine_.shortages().wait(asked.error(), lifeline_.guard([this, task, slot] {
      if (queue_.contains(task)) app_posted(task, slot);
    }));
  }
  if (!asked) log_.notice("{}", asked.error().message);
  if (asked.value_or(false)) engine_.notify_app(task, "<upload_file_status/>\n");
}

void LocalProject::collect(TaskId task, const Outcome& outcome, const Path& slot) {
  collector_.collect(task, outcome, slot);
}

void LocalProject::task_ended(const BatchOffer& offer, const LocalResult& result) {
  relist(offer.request);
  if (on_result) on_result(result);
  if (queue_.has_unsaved_rows() || tables_.is_open(offer.id).value_or(true)) return;
  free_closed_batches();
  lists_.flush();
}

}  // namespace stoker::client
