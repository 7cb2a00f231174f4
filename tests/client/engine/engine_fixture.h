// An engine with one card and one project. Shell scripts play unmodified apps, and the test plays their
// library.
#pragma once

#include <fcntl.h>
#include <gmock/gmock.h>

#include "client/engine/engine.h"
#include "tests/support/fake_clock.h"
#include "tests/support/unlisted_source.h"

namespace stoker::client {

constexpr std::string_view kWaitForGo = "until [ -e go ]; do sleep 0.01; done\n";
constexpr std::string_view kFinish = "touch boinc_finish_called\n";

class EngineTest : public testing::Test, public test::UnlistedSource {
 protected:
  void SetUp() override {
    engine_.set_devices({{.id = coproc::DeviceId{1},
                          .vendor = coproc::Vendor::kNvidia,
                          .name = "Card",
                          .memory = gib(16),
                          .peak_fp32_flops = 1e12,
                          .cuda = coproc::CudaRoute{}}});
    project_ = engine_.put_project(*this, {.url = "http://project.example/"}).value();
    const sched::PlanClass cuda = sched::stated_class({.name = "cuda", .coproc_type = "NVIDIA"});
    version_ =
        engine_.put_version("v", {.project = project_, .app_name = "app", .plan_class = cuda, .flops = 1e9})
            .value();
  }

  Result<Job> describe(const Assignment& assignment) override {
    Job job = job_;
    if (job.program.empty()) job.program = data_ / fmt::format("app{}", raw(assignment.task));
    return job;
  }
  void collect(TaskId task, const Outcome& outcome, const Path& /*slot*/) override {
    outcomes_[task] = outcome;
    EXPECT_TRUE(engine_.remove_task(task));
  }
  void app_posted(TaskId /*task*/, const Path& /*slot*/) override { ++posts_; }

  TaskId add(const std::string& script, sched::Task task = {}) {
    task.project = project_;
    task.app = version_.app;
    task.version = version_.id;
    task.name = fmt::format("task{}", ++added_);
    const TaskId id = engine_.put_task(task).value();
    data_.script(fmt::format("app{}", raw(id)), script);
    return id;
  }

  /// With `step`, the clock moves on by that much at each turn.
  [[nodiscard]] bool until(const std::function<bool()>& condition, Seconds step = {}) {
    return test::run_until(loop_, [&] {
      clock_.advance(step);
      return condition();
    });
  }
  [[nodiscard]] bool runs(TaskId id) {
    return until([&] { return engine_.status(id)->pid != 0; });
  }
  Outcome outcome(TaskId id, Seconds step = {}) {
    EXPECT_TRUE(until([&] { return outcomes_.contains(id); }, step));
    return outcomes_[id];
  }
  [[nodiscard]] Path slot(TaskId id) const { return engine_.slot_path(engine_.status(id)->slot.value()); }

  void app_writes(TaskId id, int channel, const std::string& text, char flag = 1) {
    const std::string message = flag + text + '\0';
    const auto file = open_file(slot(id) / "boinc_mmap_file", O_WRONLY);
    ASSERT_EQ(::pwrite(file->get(), message.data(), message.size(), channel * 1024), std::ssize(message));
  }
  std::string app_reads(TaskId id, int channel) {
    const auto read = [&] {
      return read_file(slot(id) / "boinc_mmap_file").value().substr(channel * 1024, 1024);
    };
    EXPECT_TRUE(until([&] { return read()[0] != 0; }, Seconds{0.1}));
    const std::string message = read().substr(1);
    app_writes(id, channel, "", 0);
    return message.substr(0, message.find('\0'));
  }

  /// Two tasks in turn of an app that asks for further ones. Returns their processes and outcomes.
  std::vector<std::pair<int, Outcome>> run_two_that_stay(const std::function<void(int pid)>& between =
                                                             [](int) {}) {
    data_.write("own/stay", "");
    job_.program = STOKER_OUTPUT_DIR "/test-bin/scripted_app";
    job_.arguments = {data_ / "own"};
    std::vector<std::pair<int, Outcome>> ended;
    for (const std::string name : {"a", "b"}) {
      job_.files = {{.name = "in", .target = data_.write("own/" + name, name)}};
      const TaskId id = add("");
      EXPECT_TRUE(until([&] { return data_.read("own/log").find(name + " began") != std::string::npos; }));
      const int pid = engine_.status(id)->pid;
      // Long enough for the engine to measure the process, and too short for the app's first report.
      const Instant end = clock_.uptime() + Seconds{11};
      EXPECT_TRUE(until([&] { return clock_.uptime() > end; }, Seconds{1}));
      data_.write("own/" + name + ".go", "");
      ended.emplace_back(pid, outcome(id));
      if (name == "a") between(pid);
    }
    return ended;
  }

  test::Scratch data_;
  std::vector<std::string> notices_;
  test::FakeClock clock_;
  Loop loop_{clock_};
  std::unique_ptr<Store> store_ = Store::open(loop_, data_ / "db").value();
  Engine engine_{
      loop_, *store_, data_.path(), {.cpus = 4, .memory = gib(8)}, Log{[this](const LogEntry& entry) {
        if (entry.severity == Severity::kNotice) notices_.push_back(entry.text);
      }}};
  ProjectId project_{};
  sched::AppVersion version_;
  Job job_{.boinc_app = true};
  std::map<TaskId, Outcome> outcomes_;
  int added_ = 0;
  int posts_ = 0;
};

}  // namespace stoker::client
