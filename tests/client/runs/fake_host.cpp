#include "tests/client/runs/fake_host.h"

#include <gtest/gtest.h>

#include <algorithm>

namespace stoker::test {
namespace {

using client::ProcessExit;

class FakeProcess : public client::TaskProcess {
 public:
  explicit FakeProcess(FakeApp& app) : app_(app) {}

  void open_gate() override { app_.gate_open = true; }
  void set_suspended(client::SuspendMode how) override {
    app_.suspended = how != client::SuspendMode::kNone && how != client::SuspendMode::kByDriver;
    EXPECT_TRUE(!app_.moving || !app_.suspended) << "the driver's thread is stopped";
    EXPECT_TRUE(!app_.parked || how != client::SuspendMode::kNone) << "a parked app is taken to compute";
  }
  void move_video_memory(coproc::ParkingOrder::Verb verb, Bytes /*size*/) override {
    EXPECT_FALSE(app_.suspended || app_.moving);
    app_.moving = verb;
  }
  void ask_to_end(client::EndRequest /*request*/) override {
    EXPECT_FALSE(app_.parked) << "an app that cannot answer is asked to end";
    app_.suspended = false;
    app_.told_to_end = true;
  }
  void kill() override {
    if (app_.news) app_.told_to_end = app_.killed = true;
  }
  void abandon() override { app_.end(ProcessExit::Kind::kInterrupted); }
  void set_excusable(bool excusable) override { app_.excusable = excusable || app_.inherited_excuse; }
  void request_checkpoint() override {}
  void notify(std::string /*message*/) override {}
  Result<> update_init_data(std::string /*elements*/) override { return {}; }
  void poll() override {
    if (app_.finished) app_.news->finished(*app_.finished);
  }
  void measure() override {}
  [[nodiscard]] client::ProcessStatus status() const override {
    return {.pid = 100 + static_cast<int>(raw(app_.token)),
            .progress = app_.progress,
            .listens = true,
            .inherited_excuse = app_.inherited_excuse};
  }

 private:
  FakeApp& app_;
};

class FakeLauncher : public client::Launcher {
 public:
  explicit FakeLauncher(FakeHost& host) : host_(host) { host_.newest_launcher = this; }

  [[nodiscard]] Path slot_path(int slot) const override { return fmt::format("slots/{}", slot); }
  Result<int> take_slot(TaskId task) override {
    int slot = 0;
    while (host_.slots.contains(slot)) ++slot;
    host_.slots[slot] = task;
    return slot;
  }
  [[nodiscard]] bool slot_belongs_to(int slot, TaskId task) const override {
    return host_.slots.contains(slot) && host_.slots.at(slot) == task;
  }
  void free_slot(int slot, TaskId task, std::optional<client::KeeperToken> leftover) override {
    FakeApp* app = host_.app_of(task);
    if (app != nullptr && leftover == app->token) app->end(ProcessExit::Kind::kInterrupted);
    EXPECT_EQ(host_.app_of(task), nullptr) << "a slot is emptied under its app";
    if (slot_belongs_to(slot, task)) host_.slots.erase(slot);
  }
  void drop_failure(const client::Launch& launch, bool outputs_too) override {
    EXPECT_EQ(host_.app_of(launch.start.task), nullptr) << "files are removed under their app";
    if (outputs_too) host_.outputs_dropped.insert(launch.start.task);
  }

  void fill_slot(const client::Launch& /*launch*/, Done then) override {
    host_.work.push_back(std::move(then));
  }
  void sync_outputs(const client::Launch& launch, Done then) override {
    host_.work.emplace_back([&host = host_, task = launch.start.task, then](const Result<>& result) {
      if (result) host.synced.insert(task);
      then(result);
    });
  }
  void measure_disk(const client::Launch& /*launch*/, std::function<void(client::DiskUse)> then) override {
    then({});
  }
  void free_disk(const client::Launch& /*launch*/, std::vector<client::StrayFile> /*strays*/,
                 Done then) override {
    then({});
  }
  void free_disk_of_runaways(const std::set<int>& /*watched*/,
                             std::function<void(const std::string&)> /*tell_owner*/) override {}
  [[nodiscard]] Bytes disk_room() const override { return gib(100); }

  Result<std::unique_ptr<client::TaskProcess>> start(const client::Launch& launch, client::WorkerWait wait,
                                                     const StoreToken& store,
                                                     client::ProcessNews news) override {
    if (host_.start_error) return fail(*host_.start_error);
    if (host_.running().size() >= host_.most_apps)
      return fail(Error{"too many files", Shortage::kDescriptors});
    if (host_.workers_leaving && wait != client::WorkerWait::kNone) return nullptr;
    const TaskId task = launch.start.task;
    if (launch.start.mps_percent > 0 && !host_.mps_ready) {
      host_.awaited_mps.insert(task);
      return nullptr;
    }
    EXPECT_EQ(host_.app_of(task), nullptr) << "a task starts beside its own process";
    EXPECT_TRUE(slot_belongs_to(launch.slot_number, task));
    const client::KeeperToken token{std::ssize(host_.apps)};
    STOKER_TRY(store(token));
    FakeApp& app = host_.apps.emplace_back(
        FakeApp{task, token, {}, std::move(news), launch.checkpoint, !launch.start.standby});
    for (const sched::AssignedCard& assigned : launch.start.cards) app.cards.push_back(assigned.card);
    app.mps_percent = launch.start.mps_percent;
    host_.synced.erase(task);
    return std::make_unique<FakeProcess>(app);
  }
  Result<client::Adoption> adopt(const client::Launch& launch, client::KeeperToken token,
                                 Instant clock_origin, client::ProcessNews news) override {
    if (host_.start_error && host_.start_error->shortage != Shortage::kNone) return fail(*host_.start_error);
    const auto connected = [](const FakeApp& app) { return app.news.has_value(); };
    if (std::ranges::count_if(host_.apps, connected) >= static_cast<std::ptrdiff_t>(host_.most_apps))
      return fail(Error{"too many files", Shortage::kDescriptors});
    FakeApp& app = *std::ranges::find(host_.apps, token, &FakeApp::token);
    app.suspended = false;
    app.inherited_excuse = app.excusable;
    app.clock_origin = clock_origin;
    if (!launch.start.cards.empty()) {
      EXPECT_EQ(launch.start.mps_percent, app.mps_percent);
    }
    if (!app.exit) app.news = std::move(news);
    return client::Adoption{std::make_unique<FakeProcess>(app), app.exit};
  }
  Result<> check_spare_processes(int count) override {
    if (count <= host_.spare_processes) return {};
    return fail(Error{"few processes", Shortage::kProcesses});
  }

  void set_devices(std::span<const coproc::Device> /*devices*/) override {}
  void dismiss_idle_workers() override {}
  [[nodiscard]] bool has_idle_workers() const override { return false; }
  [[nodiscard]] bool is_idle_worker(int /*pid*/) const override { return false; }

 private:
  FakeHost& host_;
};

}  // namespace

void FakeApp::reach_gate() {
  if (news) news->reached_gate();
}

void FakeApp::checkpoint() {
  progress = {progress.run_time + Seconds{5}, progress.cpu_time + Seconds{5},
              (progress.fraction_done + 1) / 2};
  if (news) news->checkpointed(progress);
}

void FakeApp::release() {
  released = true;
  if (news) news->released();
}

void FakeApp::finish(int status) {
  finished = status;
  finish_file = true;
  if (news) news->finished(status);
}

void FakeApp::answer(coproc::ParkingAnswer::Kind kind) {
  const auto verb = std::exchange(moving, std::nullopt);
  if (!verb || !news) return;
  if (kind == coproc::ParkingAnswer::Kind::kDone) parked = verb == coproc::ParkingOrder::Verb::kPark;
  news->parking_answered({kind, gib(2)});
}

void FakeApp::end(ProcessExit::Kind kind, int status) {
  exit = {.kind = kind,
          .exit_status = status,
          .finish_status = finish_file ? finished : std::nullopt,
          .progress = progress};
  if (const auto listener = std::exchange(news, std::nullopt)) listener->exited(*exit);
}

std::unique_ptr<client::Launcher> FakeHost::launcher() { return std::make_unique<FakeLauncher>(*this); }

void FakeHost::disconnect() {
  work.clear();
  for (FakeApp& app : apps) {
    app.news.reset();
    app.moving.reset();
  }
}

void FakeHost::finish_work() {
  for (const auto& done : std::exchange(work, {})) done({});
}

std::vector<FakeApp*> FakeHost::running() {
  std::vector<FakeApp*> own;
  for (FakeApp& app : apps) {
    if (!app.exit) own.push_back(&app);
  }
  return own;
}

FakeApp* FakeHost::app_of(TaskId task) {
  const auto app =
      std::ranges::find_if(apps, [task](const FakeApp& one) { return one.task == task && !one.exit; });
  return app == apps.end() ? nullptr : &*app;
}

}  // namespace stoker::test
