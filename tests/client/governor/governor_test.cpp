// The governor over a real engine, with shell scripts for apps and a made-up host.
#include "client/governor/governor.h"

#include <gmock/gmock.h>

#include "client/governor/suspensions.h"
#include "tests/support/fake_clock.h"
#include "tests/support/no_descriptors.h"
#include "tests/support/unlisted_source.h"

namespace stoker::client {
namespace {

using testing::HasSubstr;
using Phase = TaskStatus::Phase;

constexpr coproc::DeviceId kCard{1};

struct Facts {
  IdleTime input;
  std::optional<bool> on_battery;
  std::vector<std::string> programs;
  double cpu_load = 0;
  CpuTimes cpu_times;
  int questions = 0;
};

class FakeSensors : public HostSensors {
 public:
  explicit FakeSensors(Facts& facts) : facts_(facts) {}
  void ask_input(Reply<IdleTime> reply) override { reply(asked().input); }
  void ask_battery(Reply<std::optional<bool>> reply) override { reply(asked().on_battery); }
  void ask_programs(std::vector<std::string> /*names*/, Reply<std::vector<std::string>> reply) override {
    reply(asked().programs);
  }
  void ask_cpu_times(std::vector<int> /*task_pids*/, Reply<CpuTimes> reply) override {
    facts_.cpu_times.all += Seconds{1};
    facts_.cpu_times.others += Seconds{facts_.cpu_load};
    reply(asked().cpu_times);
  }

 private:
  Facts& asked() {
    ++facts_.questions;
    return facts_;
  }
  Facts& facts_;
};

class GovernorTest : public testing::Test, public test::UnlistedSource {
 protected:
  void SetUp() override {
    engine_.set_devices({{.id = kCard,
                          .vendor = coproc::Vendor::kNvidia,
                          .name = "Card",
                          .memory = gib(16),
                          .peak_fp32_flops = 1e12,
                          .cuda = coproc::CudaRoute{}}});
    data_.script("app", "exec sleep 600");
    restart();
  }

  Result<Job> describe(const Assignment& /*assignment*/) override {
    Job job;
    job.program = data_ / "app";
    return job;
  }
  void collect(TaskId /*task*/, const Outcome& outcome, const Path& /*slot*/) override {
    ADD_FAILURE() << outcome.message;
  }
  void app_posted(TaskId /*task*/, const Path& /*slot*/) override {}

  void restart() {
    const auto load = [this](const Settings& before) { return load_settings(data_.path(), before); };
    governor_.emplace(loop_, *store_, engine_, load, log_, std::make_unique<FakeSensors>(facts_));
    governor_->set_host({.cpus = 8, .memory = gib(100)});
    governor_->reload();
  }

  void prefer(std::string_view elements) {
    data_.write("global_prefs_override.xml",
                fmt::format("<global_preferences>{}</global_preferences>", elements));
    governor_->reload();
    EXPECT_THAT(governor_->settings().mistakes, testing::IsEmpty());
  }

  /// `gpu_type` is empty for a CPU task.
  TaskId add(const std::string& gpu_type) {
    const ProjectId project = engine_.put_project(*this, {.url = "http://project.example/"}).value();
    const auto plan_class =
        sched::stated_class({.name = gpu_type.empty() ? "" : "cuda", .coproc_type = gpu_type});
    const auto version =
        engine_
            .put_version("v" + gpu_type,
                         {.project = project, .app_name = "a" + gpu_type, .plan_class = plan_class})
            .value();
    return engine_
        .put_task({.project = project, .app = version.app, .name = "t" + gpu_type, .version = version.id})
        .value();
  }

  void pass(int seconds) {
    loop_.poll();
    for (int second = 0; second < seconds; ++second) {
      clock_.advance(Seconds{1});
      loop_.poll();
    }
  }

  [[nodiscard]] bool reaches(TaskId id, Phase phase) {
    return test::run_until(loop_, [&] {
      const TaskStatus status = *engine_.status(id);
      return status.phase == phase && (phase != Phase::kRunning || status.pid != 0);
    });
  }

  /// Empty while it may go on.
  std::string held(Activity activity) { return governor_->suspension(activity).value_or(Suspension{}).text; }

  test::Scratch data_;
  test::FakeClock clock_;
  Loop loop_{clock_};
  std::unique_ptr<Store> store_ = Store::open(loop_, data_ / "stoker.db").value();
  std::string said_;
  Log log_{[this](const LogEntry& entry) { said_ += entry.text + "\n"; }};
  Engine engine_{loop_, *store_, data_.path(), {}, log_};
  Facts facts_;
  std::optional<Governor> governor_;
};

TEST_F(GovernorTest, WithoutFilesAHostWorksFlatOutAndIsNotWatched) {
  facts_.input = {"X11", Seconds{0}};
  EXPECT_TRUE(reaches(add("NVIDIA"), Phase::kRunning));
  pass(100);
  EXPECT_EQ(held(Activity::kGpus), "");
  EXPECT_EQ(engine_.host().cpus, 8);
  EXPECT_EQ(engine_.host().memory, gib(90));
  EXPECT_EQ(facts_.questions, 1) << "whether there is a battery";
}

TEST_F(GovernorTest, NoGpuWhileInUsePausesAndResumesAndNamesItsSource) {
  facts_.input = {"logind", Seconds{600}};
  prefer("<run_gpu_if_user_active>0</run_gpu_if_user_active>");
  const TaskId on_card = add("NVIDIA");
  const TaskId on_cpu = add("");
  ASSERT_TRUE(reaches(on_card, Phase::kRunning));

  facts_.input.idle = Seconds{1};
  pass(10);
  EXPECT_EQ(held(Activity::kGpus), "the computer is in use, says logind (global_prefs_override.xml:1)");
  EXPECT_TRUE(reaches(on_card, Phase::kWaiting));
  EXPECT_TRUE(reaches(on_cpu, Phase::kRunning));
  EXPECT_THAT(governor_->card_pause(kCard).value().text, HasSubstr("in use"));

  facts_.input.idle = Seconds{181};
  pass(3);
  EXPECT_TRUE(reaches(on_card, Phase::kRunning));
}

TEST_F(GovernorTest, WithoutASourceOfIdleTimeItSaysSoAndComputes) {
  prefer("<run_if_user_active>0</run_if_user_active>");
  EXPECT_TRUE(reaches(add(""), Phase::kRunning));
  EXPECT_EQ(governor_->idle_time().value().source, "");
  EXPECT_THAT(said_, HasSubstr("no source of idle time"));
}

TEST_F(GovernorTest, NothingStartsBeforeTheFirstLook) {
  const TaskId task = add("NVIDIA");
  facts_.programs = {"game"};
  data_.write("cc_config.xml",
              "<cc_config><options>\n<exclusive_gpu_app>game</exclusive_gpu_app></options></cc_config>");
  governor_->reload();
  pass(5);
  EXPECT_EQ(held(Activity::kGpus), "game is running (cc_config.xml:2)");
  EXPECT_EQ(held(Activity::kTasks), "");
  EXPECT_FALSE(engine_.status(task)->slot);
  ASSERT_TRUE(governor_->set_mode(Activity::kGpus, Mode::kAlways));
  EXPECT_TRUE(reaches(task, Phase::kRunning));
}

TEST_F(GovernorTest, TheBatteryAndOtherProgramsSuspendTasks) {
  facts_.on_battery = true;
  prefer("<suspend_cpu_usage>30</suspend_cpu_usage>");
  pass(1);
  EXPECT_EQ(governor_->suspension(Activity::kGpus).value().reason, SuspendReason::kBattery);
  facts_.on_battery = false;
  pass(10);
  const TaskId task = add("NVIDIA");
  ASSERT_TRUE(reaches(task, Phase::kRunning));
  const int pid = engine_.status(task)->pid;
  facts_.cpu_load = 0.4;
  pass(10);
  EXPECT_TRUE(reaches(task, Phase::kSuspended));
  facts_.cpu_load = 0.2;
  pass(10);
  EXPECT_TRUE(reaches(task, Phase::kRunning));
  EXPECT_EQ(engine_.status(task)->pid, pid);
}

TEST_F(GovernorTest, CpusAndMemoryFollowWhetherTheComputerIsInUse) {
  facts_.input = {"X11", Seconds{0}};
  prefer(
      "<max_ncpus_pct>25</max_ncpus_pct><niu_max_ncpus_pct>75</niu_max_ncpus_pct><ram_max_used_busy_pct>50</"
      "ram_max_used_busy_pct>");
  pass(1);
  EXPECT_EQ(std::pair(engine_.host().cpus, engine_.host().memory), std::pair(2, gib(50)));
  facts_.input.idle = Seconds{200};
  pass(10);
  EXPECT_EQ(std::pair(engine_.host().cpus, engine_.host().memory), std::pair(6, gib(90)));
}

TEST_F(GovernorTest, TheThrottleSlowsCpuTasksOnly) {
  prefer("<cpu_usage_limit>25</cpu_usage_limit>");
  const TaskId on_card = add("NVIDIA");
  const TaskId on_cpu = add("");
  ASSERT_TRUE(reaches(on_card, Phase::kRunning) && reaches(on_cpu, Phase::kRunning));
  pass(40);
  EXPECT_NEAR(engine_.status(on_cpu)->progress.run_time.count(), 10, 1);
  EXPECT_EQ(engine_.status(on_card)->progress.run_time.count(), 40);
  EXPECT_EQ(engine_.status(on_cpu)->phase, Phase::kRunning);
}

TEST_F(GovernorTest, OnlyAPauseThatEndsSoonIsBrief) {
  for (const int seconds : {0, 120, 7200}) {
    ASSERT_TRUE(governor_->set_mode(Activity::kGpus, Mode::kAuto));
    ASSERT_TRUE(governor_->set_mode(Activity::kGpus, Mode::kNever, Seconds{seconds}));
    EXPECT_EQ(engine_.scheduler().pause_of(kCard).value().brief, seconds == 120) << seconds;
  }
}

TEST_F(GovernorTest, ModesRunOutAndOutlastARestart) {
  ASSERT_TRUE(governor_->set_mode(Activity::kNetwork, Mode::kAlways));
  ASSERT_TRUE(governor_->set_mode(Activity::kNetwork, Mode::kNever, Seconds{90}));
  ASSERT_TRUE(governor_->drain(Activity::kGpus));
  ASSERT_TRUE(governor_->pause_card(kCard, Seconds{30}));
  restart();
  int changes = 0;
  governor_->on_change = [&] { ++changes; };
  EXPECT_TRUE(governor_->mode(Activity::kGpus).draining);
  EXPECT_TRUE(governor_->card_pause(kCard).value().by_user);
  ASSERT_TRUE(governor_->restore_mode(Activity::kGpus));
  pass(89);
  EXPECT_FALSE(governor_->card_pause(kCard));
  EXPECT_THAT(held(Activity::kNetwork), HasSubstr("you have paused it until"));
  changes = 0;
  pass(1);
  EXPECT_EQ(held(Activity::kNetwork), "");
  EXPECT_EQ(governor_->mode(Activity::kNetwork).now, Mode::kAlways);
  EXPECT_EQ(changes, 1);
}

TEST_F(GovernorTest, NoJumpOfTheDateLengthensOrShortensAPauseOrTheStartDelay) {
  data_.write("cc_config.xml", "<cc_config><options><start_delay>100</start_delay></options></cc_config>");
  for (const Seconds jump : {Seconds{86400}, Seconds{-86400}}) {
    restart();
    ASSERT_TRUE(governor_->set_mode(Activity::kNetwork, Mode::kNever, Seconds{100}));
    ASSERT_TRUE(governor_->pause_card(kCard, Seconds{100}));
    pass(10);
    clock_.jump(jump);
    EXPECT_EQ(governor_->mode(Activity::kNetwork).left, Seconds{90});
    pass(89);
    EXPECT_THAT(held(Activity::kNetwork), HasSubstr("until " + to_string(loop_.now() + Seconds{1})));
    EXPECT_TRUE(governor_->card_pause(kCard).value().by_user);
    EXPECT_THAT(held(Activity::kTasks), HasSubstr("start_delay"));
    pass(1);
    EXPECT_EQ(held(Activity::kNetwork) + held(Activity::kTasks), "");
    EXPECT_FALSE(governor_->card_pause(kCard));
  }
}

TEST_F(GovernorTest, TheRulesInForceOutlastALackOfDescriptors) {
  data_.write("projects/p/app_config.xml",
              "<app_config><project_max_concurrent>1</project_max_concurrent></app_config>");
  governor_->reload();
  data_.write("stoker.xml", "<stoker><card><disabled/></card></stoker>");
  {
    const test::NoDescriptors none_left;
    governor_->reload();
    pass(10);
  }
  EXPECT_EQ(governor_->settings().rules.limits.size(), 1);
  EXPECT_THAT(governor_->settings().mistakes, testing::IsEmpty());
  EXPECT_EQ(said_.find("Too many open files"), said_.rfind("Too many open files"));
  EXPECT_THAT(said_, HasSubstr("Too many open files"));
  pass(3);
  EXPECT_EQ(governor_->settings().rules.exclusions.size(), 1);
}

TEST_F(GovernorTest, NothingStartsBeforeTheSettingsCanBeRead) {
  data_.write("stoker.xml", "<stoker><card><disabled/></card></stoker>");
  const TaskId on_card = add("NVIDIA");
  {
    const test::NoDescriptors none_left;
    restart();
  }
  EXPECT_THAT(governor_->card_pause(kCard).value().text, HasSubstr("yet to read its settings"));
  pass(3);
  EXPECT_TRUE(reaches(add(""), Phase::kRunning));
  EXPECT_FALSE(engine_.status(on_card)->slot);
}

TEST_F(GovernorTest, APauseSaysWhatItCostsAndADrainWaits) {
  const TaskId task = add("NVIDIA");
  ASSERT_TRUE(reaches(task, Phase::kRunning));
  ASSERT_TRUE(governor_->drain_card(kCard));
  pass(25);
  EXPECT_TRUE(governor_->card_pause(kCard).value().draining);
  EXPECT_EQ(governor_->cost_of_pause(kCard).at(0).run_time, Seconds{25});
  ASSERT_TRUE(governor_->pause_card(kCard));
  EXPECT_TRUE(reaches(task, Phase::kWaiting));
  ASSERT_TRUE(governor_->resume_card(kCard));
  EXPECT_TRUE(reaches(task, Phase::kRunning));
  EXPECT_FALSE(governor_->pause_card(coproc::DeviceId{9}));
}

TEST_F(GovernorTest, TheStartDelayAndTheQuotaEndByThemselves) {
  Bytes moved = mib(10);
  governor_->traffic = [&](int days) { return days == 2 ? moved : Bytes{}; };
  data_.write("cc_config.xml", "<cc_config><options><start_delay>5</start_delay></options></cc_config>");
  prefer("<daily_xfer_limit_mb>10</daily_xfer_limit_mb><daily_xfer_period_days>2</daily_xfer_period_days>");
  pass(4);
  EXPECT_EQ(governor_->suspension(Activity::kTasks).value().reason, SuspendReason::kStartDelay);
  EXPECT_EQ(governor_->suspension(Activity::kNetwork).value().reason, SuspendReason::kNetworkQuota);
  moved = mib(9);
  pass(12);
  EXPECT_EQ(held(Activity::kTasks) + held(Activity::kNetwork), "");
}

TEST(Suspensions, KeepsToTheHours) {
  Settings settings;
  settings.preferences = {.start_hour = 22,
                          .end_hour = 6.5,
                          .net_start_hour = 1,
                          .net_end_hour = 2,
                          .day_prefs = {{0, 0, 0}, {3, 24, 0, 0, 24}}};
  struct Case {
    WeekTime now;
    bool computes;
    bool online;
    double hours_to_next_look;
  };
  const std::vector<Case> cases{{{1, 12}, false, false, 10}, {{1, 22}, true, false, 2},
                                {{1, 1}, true, true, 1},     {{1, 6.5}, false, false, 15.5},
                                {{0, 12}, true, false, 12},  {{3, 23}, false, true, 1}};
  for (const Case& c : cases) {
    const Suspensions preferred = by_preferences(settings, {}, c.now);
    EXPECT_EQ(std::pair(!preferred.tasks, !preferred.network), std::pair(c.computes, c.online))
        << c.now.day << " " << c.now.hour;
    EXPECT_EQ(preferred.changes_in, Seconds{c.hours_to_next_look * 3600});
  }
  EXPECT_THAT(by_preferences(settings, {}, {1, 12}).tasks.value().text, HasSubstr("from 22:00 to 06:30"));
}

}  // namespace
}  // namespace stoker::client
