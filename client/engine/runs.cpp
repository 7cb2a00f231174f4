#include "client/engine/runs.h"

#include <algorithm>

namespace stoker::client {

Runs::~Runs() {
  for (const auto& [id, run] : runs_) {
    if (run.process() != nullptr) run.process()->kill();
  }
}

void Runs::start(const sched::Start& start) {
  add(start);
  post(start.task, run::event::Start{start.standby});
}

Result<bool> Runs::adopt(const sched::Start& start, run::Event first) {
  // What a process that has ended left unread comes after the run's first event, and its exit comes last.
  busy_ = true;
  auto exited = add(start).adopt();
  if (exited) {
    enqueue(start.task, std::move(first), true);
    if (*exited) enqueue(start.task, **exited, false);
  } else {
    runs_.erase(start.task);
  }
  drain();
  return exited.map([](const auto& exit) { return !exit.has_value(); });
}

void Runs::post(TaskId id, run::Event event) { enqueue(id, std::move(event), false); }

void Runs::stop(TaskId id, bool may_restore) { post(id, run::event::Stop{listens(id), may_restore}); }

void Runs::abort(TaskId id, Outcome outcome) {
  const OfferedTask* task = context_.records.find(id);
  if (task == nullptr || task->record.outcome) return;
  outcome.run_time = task->record.checkpoint.run_time;
  outcome.cpu_time = task->record.checkpoint.cpu_time;
  if (!runs_.contains(id) && task->record.keeper) {
    // Its process has yet to be recovered, and is then killed.
    context_.scheduler.remove_task(id);
    return context_.records.change(id, [&](TaskRecord& record) { record.outcome = outcome; });
  }
  post(id, run::event::Abort{std::move(outcome), listens(id)});
}

const TaskRun* Runs::find(TaskId id) const {
  const auto run = runs_.find(id);
  return run == runs_.end() ? nullptr : &run->second;
}

std::vector<TaskId> Runs::ids() const {
  std::vector<TaskId> ids;
  for (const auto& [id, run] : runs_) ids.push_back(id);
  return ids;
}

std::vector<TaskId> Runs::ids_on(coproc::DeviceId card) const {
  std::vector<TaskId> ids;
  for (const auto& [id, run] : runs_) {
    if (std::ranges::count(run.start().cards, card, &sched::AssignedCard::card) > 0) ids.push_back(id);
  }
  return ids;
}

int Runs::count_processes() const {
  return static_cast<int>(
      std::ranges::count_if(runs_, [](const auto& run) { return run.second.process() != nullptr; }));
}

TaskRun& Runs::add(const sched::Start& start) {
  const auto post = [this, id = start.task](run::Event event, bool at_once) {
    enqueue(id, std::move(event), at_once);
  };
  return runs_.try_emplace(start.task, context_, start, post).first->second;
}

void Runs::enqueue(TaskId id, run::Event event, bool at_once) {
  queue_.emplace(at_once ? queue_.begin() : queue_.end(), id, std::move(event));
  if (!busy_) drain();
}

void Runs::drain() {
  busy_ = true;
  while (!queue_.empty()) {
    const auto [id, event] = std::move(queue_.front());
    queue_.pop_front();
    const OfferedTask* task = context_.records.find(id);
    const bool waits = task != nullptr && !task->record.outcome && !runs_.contains(id);
    if (waits && std::holds_alternative<run::event::Abort>(event)) add({.task = id});
    const auto run = runs_.find(id);
    if (run == runs_.end()) continue;
    run->second.take(event);
    if (std::holds_alternative<run::NoRun>(run->second.state())) runs_.erase(run);
  }
  busy_ = false;
  on_change_();
}

bool Runs::listens(TaskId id) const {
  const TaskRun* run = find(id);
  return run != nullptr && run->process() != nullptr && run->process()->status().listens;
}

}  // namespace stoker::client
