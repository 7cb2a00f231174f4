#include "client/manager/idle_watch.h"

#include <algorithm>

namespace stoker::client::manager {
namespace {

constexpr Seconds kFirstIdleWait = std::chrono::minutes{10};
constexpr Seconds kLongestIdleWait = std::chrono::days{1};

/// Tasks that wait count too, so that a pause of the host is no reason for a call.
bool cpu_lacks_work(const Engine& engine, const remote::Projects& projects) {
  double left = engine.host().cpus;
  for (const TaskId id : engine.active_tasks()) {
    const auto has_it = [&](const auto& project) { return project->tasks().find(id) != nullptr; };
    if (std::ranges::none_of(projects.all(), has_it)) left -= 1;  // It is a batch's.
  }
  for (const auto& project : projects.all()) {
    if (project->context().state.suspended) continue;
    for (const auto& [name, task] : project->tasks().all()) {
      if (left < 1) return false;
      if (!task.ending && !task.suspended && task.version != nullptr) left -= task.version->info.cpus;
    }
  }
  return left >= 1;
}

bool card_lacks_work(Engine& engine, const coproc::Device& card, Moment now) {
  if (!sched::resource_of(card)) return false;
  return std::ranges::any_of(engine.scheduler().explain(to_string(card.id), now), [](const auto& told) {
    return told.summary.cause == sched::Cause::kNoTasks || told.summary.cause == sched::Cause::kIdle;
  });
}

}  // namespace

bool lacks_work(Engine& engine, const remote::Projects& projects, Moment now) {
  if (cpu_lacks_work(engine, projects)) return true;
  engine.reconsider();  // An explanation may let a card take another's tasks.
  return std::ranges::any_of(engine.devices(),
                             [&](const coproc::Device& card) { return card_lacks_work(engine, card, now); });
}

bool IdleWatch::calls_for_contact(bool idle, Instant now) {
  if (!idle || !since_) {
    since_ = idle ? std::optional{now} : std::nullopt;
    wait_ = kFirstIdleWait;
  }
  if (!idle || now - *since_ < wait_) return false;
  since_ = now;
  wait_ = std::min(2 * wait_, kLongestIdleWait);
  return true;
}

}  // namespace stoker::client::manager
