#include "client/batch/queue.h"

#include <algorithm>
#include <set>

#include "base/xml/characters.h"

namespace stoker::client {
namespace {

constexpr std::size_t kTasksInSlice = 2000;
constexpr Seconds kPauseAfterSlice{0.005};

}  // namespace

LocalQueue::LocalQueue(Loop& loop, Database& db, Engine& engine)
    : db_(db), engine_(engine), timer_(loop, [this] { work_off_backlog(); }) {}

Result<> LocalQueue::add(const Offer& offer, std::vector<LocalTask> rows) {
  const auto names = engine_.started_tasks(kLocalUrl);
  STOKER_TRY(names);
  const std::set<std::string> begun{names->begin(), names->end()};
  std::size_t urgent = backlog_.empty() ? kTasksInSlice : 0;
  for (LocalTask& row : rows) {
    const bool known = row.id != 0 && ((!begun.empty() && begun.contains(row.name())) || find(row));
    has_unsaved_rows_ |= row.id == 0;
    backlog_.emplace_back(offer, std::move(row));
    if (known) urgent = std::max(urgent, backlog_.size());
  }
  return put_from_backlog(urgent);
}

void LocalQueue::add_again(const Offer& offer, LocalTask row) {
  backlog_.emplace_front(offer, std::move(row));
  work_off_backlog();
}

Result<> LocalQueue::save_all() {
  if (!has_unsaved_rows()) return {};
  std::vector<LocalTask*> saved;
  Result<> recorded = db_.transaction([&]() -> Result<> {
    for (auto& [offer, row] : backlog_) {
      if (row.id == 0) STOKER_TRY(LocalTables{db_}.save(*saved.emplace_back(&row)));
    }
    return {};
  });
  has_unsaved_rows_ = !recorded;
  if (recorded) return {};
  for (LocalTask* row : saved) row->id = 0;
  return recorded;
}

Result<> LocalQueue::catch_up() { return put_from_backlog(backlog_.size()); }

Result<> LocalQueue::withdraw(const Offer& offer, const LocalTask& row) {
  // Putting it is how its id is found.
  return put(offer, row).and_then([&](TaskId task) {
    forget(task);
    return engine_.remove_task(task);
  });
}

void LocalQueue::forget(TaskId task) {
  const QueuedTask& own = tasks_.at(task);
  if (--offers_.at(own.offer.get()) == 0) offers_.erase(own.offer.get());
  by_name_.erase(own.name);
  tasks_.erase(task);
}

void LocalQueue::hold_waiting_tasks(const BatchOffer& offer) {
  for (auto& [id, task] : tasks_) {
    if (task.offer.get() != &offer) continue;
    const TaskStatus::Phase phase = engine_.status(id)->phase;
    task.held = phase == TaskStatus::Phase::kWaiting || phase == TaskStatus::Phase::kStandby;
    if (task.held) engine_.hold_task(id, task.hold());
  }
}

bool LocalQueue::is_all_held() const {
  return std::ranges::all_of(tasks_, [](const auto& task) { return task.second.held; }) &&
         std::ranges::all_of(backlog_, [](const auto& next) { return next.first->request.halted; });
}

void LocalQueue::each(const std::function<void(const OpenTask&)>& visit) const {
  for (const auto& [id, task] : tasks_) visit(open_task(id));
  for (const auto& [offer, row] : backlog_) visit({row, std::nullopt, offer->request.halted});
}

OpenTask LocalQueue::open_task(TaskId id) const {
  const QueuedTask& task = tasks_.at(id);
  return {task.row, id, task.held, task.undelivered};
}

std::optional<OpenTask> LocalQueue::open_task(const LocalTask& row) const {
  if (const auto id = find(row)) return open_task(*id);
  return backlog_.empty() ? std::nullopt : std::optional{OpenTask{row, std::nullopt}};
}

std::optional<TaskId> LocalQueue::find(const std::string& name) const {
  const auto found = by_name_.find(name);
  return found != by_name_.end() ? std::optional{found->second} : std::nullopt;
}

std::optional<TaskId> LocalQueue::find(const LocalTask& row) const {
  return by_name_.empty() ? std::nullopt : find(xml::with_valid_characters(row.name()));
}

std::vector<TaskId> LocalQueue::find_all(const std::string& short_name) const {
  const std::string prefix = short_name + '#';
  std::vector<TaskId> found;
  for (auto at = by_name_.lower_bound(prefix); at != by_name_.end() && at->first.starts_with(prefix); ++at) {
    if (at->first.rfind('#') == short_name.size()) found.push_back(at->second);
  }
  std::ranges::sort(found);
  return found;
}

Result<TaskId> LocalQueue::put(const Offer& offer, LocalTask row) {
  if (row.id == 0) STOKER_TRY(LocalTables{db_}.save(row));
  const std::string name = row.name();
  QueuedTask own{offer, std::move(row), xml::with_valid_characters(name)};
  own.held = offer->request.halted;
  const auto task = engine_.put_task({.project = offer->project,
                                      .app = offer->app,
                                      .name = name,
                                      .memory = offer->request.terms.memory.value_or(Bytes{}),
                                      .hold = own.hold()});
  STOKER_TRY(task);
  // One that ended before a restart has yet to be collected.
  own.held = own.held && engine_.status(*task)->phase != TaskStatus::Phase::kEnded;
  if (contains(*task)) forget(*task);
  ++offers_[offer.get()];
  by_name_[own.name] = *task;
  tasks_[*task] = std::move(own);
  return *task;
}

Result<> LocalQueue::put_from_backlog(std::size_t most) {
  if (backlog_.empty()) return {};
  const auto end = backlog_.begin() + static_cast<std::ptrdiff_t>(std::min(most, backlog_.size()));
  std::vector<TaskId> fresh;
  Result<> recorded = db_.transaction([&]() -> Result<> {
    for (auto next = backlog_.begin(); next != end; ++next) {
      const std::size_t before = tasks_.size();
      const auto task = put(next->first, next->second);
      STOKER_TRY(task);
      if (tasks_.size() > before && !engine_.status(*task)->slot) fresh.push_back(*task);
    }
    return {};
  });
  if (recorded) {
    backlog_.erase(backlog_.begin(), end);
    fresh.clear();
  }
  for (const TaskId task : fresh) {  // Their ids have gone with the transaction.
    forget(task);
    (void)engine_.remove_task(task);
  }
  if (!backlog_.empty()) timer_.start(kPauseAfterSlice);
  return recorded;
}

void LocalQueue::work_off_backlog() {
  const Result<> recorded = put_from_backlog(kTasksInSlice);
  if (recorded) return;
  timer_.stop();
  engine_.shortages().wait(recorded.error(), lifeline_.guard([this] { work_off_backlog(); }));
}

}  // namespace stoker::client
