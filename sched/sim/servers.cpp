#include "sched/sim/servers.h"

#include <algorithm>

#include "base/text.h"
#include "sched/fit.h"

namespace stoker::sched::sim {
namespace {

using coproc::Device;

constexpr int kMostTasksInReply = 200;
constexpr double kStatedFlops = 1e12;

}  // namespace

double peak_flops(const Device& card) { return std::max(card.peak_fp32_flops, 1e9); }

double vary(std::mt19937& random, double spread) {
  return 1 + spread * (static_cast<double>(random() % 2001) / 1000 - 1);
}

Servers::Servers(const Scenario& scenario, Scheduler& scheduler, std::mt19937& random)
    : scenario_(scenario), host_(*scenario.host), scheduler_(scheduler), random_(random) {
  for (const Server& server : scenario.projects) add_project(server);
}

void Servers::add_project(const Server& server) {
  const Project& project = projects_.emplace_back(
      Project{ProjectId{std::ssize(projects_) + 1}, server.url, server.name, server.resource_share});
  scheduler_.put_project(project);
  for (const App& app : server.apps) {
    const std::int64_t number = ++apps_listed_;
    Offered one{&app, {VersionId{number}, AppId{number}, project.id, app.name, app.plan_class, kStatedFlops}};
    for (const Device& card : scenario_.devices) {
      if (fits(app, &card)) one.fastest = std::max(one.fastest, peak_flops(card));
    }
    if (const auto why = why_never(app.plan_class, host_, scenario_.devices); !why.empty()) {
      warnings_.push_back(fmt::format("app {} can never run: {}", app.name, join(why, "; ")));
      continue;
    }
    offered_.emplace(one.version.id, std::move(one));
  }
}

bool Servers::fits(const App& app, const Device* card) const {
  if (app.plan_class.api == Api::kNone) return card == nullptr;
  return card != nullptr && fit_card(app.plan_class, host_, *card, scenario_.devices).has_value();
}

int Servers::serve(ProjectId project, ResourceRequest request, Time now, std::map<TaskId, Job>& jobs) {
  const Device* card =
      request.describe ? &*std::ranges::find(scenario_.devices, *request.describe, &Device::id) : nullptr;
  std::vector<Offered*> able;
  for (auto& [id, one] : offered_) {
    if (one.version.project == project && fits(*one.app, card)) able.push_back(&one);
  }
  int sent = 0;
  while (!able.empty() && sent < kMostTasksInReply &&
         (request.req_secs > Seconds{} || request.req_instances > 0)) {
    Offered& one = *able[random_() % able.size()];
    const App& app = *one.app;
    const Seconds length =
        app.length * app.estimate_ratio * (card != nullptr ? one.fastest / peak_flops(*card) : 1);
    if (request.estimated_delay > Seconds{} && request.estimated_delay + length > app.deadline) {
      std::erase(able, &one);
      continue;
    }
    const double usage = card != nullptr ? app.plan_class.ngpus : fit_cpus(app.plan_class, host_)->usage.cpus;
    request.req_secs -= length * usage;
    request.req_instances -= usage;
    send_task(one, card, now, jobs);
    ++sent;
  }
  return sent;
}

std::optional<std::size_t> Servers::send_version(Offered& one, const Device* card) {
  AppVersion& version = one.version;
  if (card == nullptr) {
    if (versions_sent_.insert(version.id).second) scheduler_.put_version(version);
    return std::nullopt;
  }
  const double flops = kStatedFlops * peak_flops(*card) / one.fastest;
  const std::size_t known = version.sent_for.size();
  const std::size_t index = note_sending(version.sent_for, *card, flops);
  if (std::exchange(version.flops, flops) != flops || index == known) scheduler_.put_version(version);
  return index;
}

void Servers::send_task(Offered& one, const Device* card, Time now, std::map<TaskId, Job>& jobs) {
  const App& app = *one.app;
  const TaskId id{++tasks_sent_};
  jobs[id] = {&one, app.length * vary(random_, app.spread), now + app.deadline};
  const auto sent_for = send_version(one, card);
  scheduler_.put_task({.id = id,
                       .project = one.version.project,
                       .app = one.version.app,
                       .name = app.name,
                       .version = one.version.id,
                       .fpops_estimate = app.length.count() * app.estimate_ratio * kStatedFlops,
                       .memory = app.memory,
                       .deadline = now + app.deadline,
                       .sent_for = sent_for});
}

}  // namespace stoker::sched::sim
