#include "tests/sched/rig.h"

#include <fmt/format.h>

#include <algorithm>

namespace stoker::sched {
namespace {

struct Describe {
  std::string operator()(const Start& start) const {
    return fmt::format("start {} on {}", raw(start.task), start.cards.empty() ? 0 : raw(start.cards[0].card));
  }
  std::string operator()(const Promote& promote) const {
    return fmt::format("promote {}", raw(promote.task));
  }
  std::string operator()(const Stop& stop) const { return fmt::format("stop {}", raw(stop.task)); }
  std::string operator()(const Suspend& suspend) const {
    return fmt::format("suspend {}", raw(suspend.task));
  }
  std::string operator()(const Resume& resume) const { return fmt::format("resume {}", raw(resume.task)); }
  std::string operator()(const Park& park) const { return fmt::format("park {}", raw(park.task)); }
  std::string operator()(const Restore& restore) const {
    return fmt::format("restore {}", raw(restore.task));
  }
  std::string operator()(const Notice& notice) const { return notice.text; }
};

}  // namespace

Device gpu(DeviceId id, double memory_gib, double teraflops) {
  Device device{.id = id, .vendor = coproc::Vendor::kNvidia};
  device.name = fmt::format("Card {:c}", 'A' + raw(id) - 1);
  device.memory = gib(memory_gib);
  device.peak_fp32_flops = teraflops * 1e12;
  device.compute_capability = {8, 6};
  device.driver_version = "550.54.14";
  device.cuda = {coproc::CudaOrdinal{static_cast<int>(raw(id)) - 1}, 12040};
  device.opencl = {{.icd_library = "nvidia", .device_version = "OpenCL 3.0 CUDA", .double_fp_config = 63}};
  return device;
}

std::vector<Device> alike(std::initializer_list<DeviceId> ids) {
  std::vector<Device> cards;
  for (const DeviceId id : ids) cards.emplace_back(gpu(id)).name = "Card";
  return cards;
}

Device opencl_cpu(DeviceId id, int cores) {
  Device device{.id = id, .kind = coproc::DeviceKind::kCpu, .name = "pthread", .memory = gib(16)};
  device.compute_units = cores;
  device.opencl = {{.icd_library = "pocl", .device_version = "OpenCL 1.2 PoCL"}};
  return device;
}

void link(Device& one, Device& other, int island) {
  one.peers.push_back({other.id});
  other.peers.push_back({one.id});
  one.peer_island = other.peer_island = island;
}

PlanClass built_in(std::string_view name) { return find_class(name, {}).value(); }

PlanClass cuda(double ngpus, double gpu_ram_gib, double cpus) {
  return stated_class({"cuda", "NVIDIA", ngpus, gib(gpu_ram_gib), cpus});
}

PlanClass threads(double cpus) { return stated_class({.avg_ncpus = cpus}); }

Rig::Rig(std::vector<Device> devices, int cpus, Bytes memory) {
  scheduler.set_host({.cpus = cpus, .memory = memory});
  scheduler.set_devices(std::move(devices));
  scheduler.put_project({.id = kLocal, .url = "local", .name = "local", .traits = kBatchTraits});
  scheduler.put_project({kP, "https://p.example/", "P"});
  scheduler.put_project({kQ, "https://q.example/", "Q"});
}

AppVersion Rig::app(std::string name, PlanClass plan_class, ProjectId project) {
  const auto number = static_cast<std::int64_t>(versions_.size()) + 1;
  AppVersion version{VersionId{number}, AppId{number}, project, std::move(name), std::move(plan_class)};
  if (project != kLocal) version.flops = 1e9;
  for (const auto& [id, other] : versions_) {
    if (other.app_name == version.app_name) version.app = other.app;
  }
  scheduler.put_version(version);
  return versions_[version.id] = version;
}

TaskId Rig::add(const AppVersion& version, int count, std::optional<Seconds> length,
                std::optional<Seconds> due, Bytes memory) {
  const TaskId first{static_cast<std::int64_t>(tasks.size()) + 1};
  for (int index = 0; index < count; ++index) {
    Task task{TaskId{raw(first) + index}, version.project, version.app,
              fmt::format("{}_{}", version.app_name, ++counts_[version.app_name])};
    if (version.project != kLocal) task.version = version.id;
    if (length) task.fpops_estimate = length->count() * 1e9;
    if (length) task.fpops_bound = length->count() * 1e10;
    if (due) task.deadline = date() + *due;
    task.memory = memory;
    scheduler.put_task(tasks[task.id] = task);
  }
  return first;
}

void Rig::check() const { EXPECT_THAT(scheduler.check_invariants(), testing::IsEmpty()); }

bool Rig::carry_out(const Action& action) {
  log.push_back(fmt::format("{} {}", now.time_since_epoch().count(), std::visit(Describe{}, action)));
  if (const auto* start = std::get_if<Start>(&action)) {
    EXPECT_TRUE(live.emplace(start->task, *start).second) << "started twice";
    since[start->task] = now;
    scheduler.task_spawned(start->task, 1000 + static_cast<int>(raw(start->task)));
  } else if (const auto* promote = std::get_if<Promote>(&action)) {
    live.at(promote->task).standby = false;
    since[promote->task] = now;
  } else if (const auto* notice = std::get_if<Notice>(&action)) {
    notices += notice->text + "\n";
  } else if (const auto* suspend = std::get_if<Suspend>(&action)) {
    EXPECT_TRUE(halted.emplace(suspend->task, true).second) << "halted twice";
  } else if (const auto* resume = std::get_if<Resume>(&action)) {
    EXPECT_EQ(halted.erase(resume->task), 1U) << "resumed, but not halted";
  } else if (const auto* park = std::get_if<Park>(&action)) {
    halted[park->task] = true;
    EXPECT_TRUE(moving.emplace(park->task, park->most).second) << "ordered twice";
  } else if (const auto* restore = std::get_if<Restore>(&action)) {
    EXPECT_TRUE(moving.emplace(restore->task, restore->size).second) << "ordered twice";
  } else {
    stops.push_back(std::get<Stop>(action));
    end(stops.back().task, Exit::Kind::kInterrupted);
    return true;
  }
  return false;
}

const Plan& Rig::step(Seconds passed) {
  now += passed;
  for (int round = 0; round < 100; ++round) {
    check();
    plan = scheduler.decide(moment());
    check();
    bool again = false;
    for (const Action& action : plan.actions) again = carry_out(action) || again;
    if (!again) return plan;
  }
  ADD_FAILURE() << "the scheduler keeps starting and stopping: " << stops.back().reason;
  return plan;
}

void Rig::end(TaskId id, Exit::Kind kind) {
  live.erase(id);
  halted.erase(id);
  moving.erase(id);
  done_with_cards.erase(id);
  scheduler.task_exited(id, {kind}, moment());
}

void Rig::release(TaskId id) {
  if (!live.at(id).cards.empty()) done_with_cards.insert(id);
  scheduler.task_released(id, moment());
}

void Rig::finish(TaskId id, bool succeeded) {
  done_with_cards.insert(id);
  scheduler.task_finished(id, succeeded, moment());
}

void Rig::checkpoint(TaskId id, double fraction_done) {
  const Seconds run = now - since.at(id);
  scheduler.task_checkpointed(id, {run, {}, fraction_done}, moment());
}

std::vector<TaskId> Rig::on(std::optional<DeviceId> card) const {
  std::vector<TaskId> found;
  for (const auto& [id, start] : live) {
    const bool here =
        card ? std::ranges::count(start.cards, *card, &AssignedCard::card) > 0 : start.cards.empty();
    if (here && !start.standby && !halted.contains(id) && !done_with_cards.contains(id)) found.push_back(id);
  }
  return found;
}

std::vector<std::string> Rig::apps_on(std::optional<DeviceId> card) const {
  std::vector<std::string> names;
  for (const TaskId id : on(card)) names.push_back(versions_.at(live.at(id).version).app_name);
  return names;
}

std::vector<TaskId> Rig::standbys() const {
  std::vector<TaskId> found;
  for (const auto& [id, start] : live) {
    if (start.standby) found.push_back(id);
  }
  return found;
}

std::string Rig::why(std::string_view name) {
  std::string text;
  for (const Explanation& told : scheduler.explain(name, moment())) {
    text += fmt::format("{}: {}\n", told.about, to_string(told.summary));
    for (const Detail& one : told.details)
      text += fmt::format("  {}: {}\n", one.about, to_string(one.reason));
  }
  return text;
}

WorkRequest Rig::request(ProjectId project, const std::vector<FetchSource>& sources) {
  const FetchPlan fetch = scheduler.plan_fetch(sources, moment());
  return *std::ranges::find(fetch.requests, project, &WorkRequest::project);
}

}  // namespace stoker::sched
