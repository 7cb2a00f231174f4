// The engine under BOINC's rules. Shell scripts play unmodified apps, and the test plays their library.
#include "client/engine/engine.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <gmock/gmock.h>
#include <sys/resource.h>

#include <csignal>

#include "client/runner/confinement.h"
#include "tests/support/fake_clock.h"
#include "tests/support/refused_call.h"
#include "tests/support/unlisted_source.h"

namespace stoker::client {
namespace {

using testing::HasSubstr;
using Phase = TaskStatus::Phase;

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

TEST_F(EngineTest, TheFinishLineFreesTheCardButOutputsWaitForTheExit) {
  const TaskId first =
      add(fmt::format("echo \"1:00 ($$): called boinc_finish(0)\" >&2\n{}{}", kWaitForGo, kFinish));
  const TaskId second = add(std::string{kFinish});
  EXPECT_EQ(outcome(second).kind, Outcome::Kind::kSucceeded);
  ASSERT_FALSE(outcomes_.contains(first));
  ASSERT_TRUE(write_file(slot(first) / "go", ""));
  EXPECT_EQ(outcome(first).kind, Outcome::Kind::kSucceeded);
}

TEST_F(EngineTest, AnAppThatHangsAfterItHasFinishedIsEnded) {
  const auto announce = [](int status) {
    return fmt::format("echo \"($$): called boinc_finish({})\" >&2\n", status);
  };
  const std::vector<std::tuple<std::string, std::string, int>> cases{
      {announce(0), std::string{kFinish}, 0},
      {announce(3), "echo 3 > boinc_finish_called\n", 3},
      {announce(0), "", 194},
      {"", std::string{kFinish}, 194},  // As when a child of the app has finished.
  };
  for (const auto& [line, file, want] : cases) {
    const TaskId id = add(line + file + "touch hangs; exec sleep 1000");
    ASSERT_TRUE(runs(id) && until([&] { return path_exists(slot(id) / "hangs"); }));
    const int pid = engine_.status(id)->pid;
    const Instant since = clock_.uptime();
    const Outcome ended = outcome(id, Seconds{5});
    EXPECT_EQ(ended.exit_status, want) << line << file;
    EXPECT_EQ(ended.kind, want == 0 ? Outcome::Kind::kSucceeded : Outcome::Kind::kFailed);
    EXPECT_GE(clock_.uptime() - since, Seconds{300});
    EXPECT_NE(::kill(pid, 0), 0);
  }
}

TEST_F(EngineTest, ALibstokerAppThatHangsIsEndedButAScriptAroundItGoesOn) {
  for (const char* name : {"own/hang", "own/all.go"}) data_.write(name, "");
  job_ = {.files = {{.name = "in", .target = data_.write("own/a", "a")}}};
  const std::string app =
      fmt::format("{}/test-bin/scripted_app {}\n", STOKER_OUTPUT_DIR, (data_ / "own").native());
  const TaskId hangs = add("exec " + app);
  ASSERT_TRUE(runs(hangs) && until([&] { return path_exists(slot(hangs) / "boinc_finish_called"); }));
  EXPECT_EQ(outcome(hangs, Seconds{5}).kind, Outcome::Kind::kSucceeded);

  ASSERT_TRUE(remove_tree(data_ / "own/hang"));
  const TaskId id = add(fmt::format("{}{}exit 4", app, kWaitForGo));
  ASSERT_TRUE(runs(id) && until([&] { return path_exists(slot(id) / "boinc_finish_called"); }));
  const Instant end = clock_.uptime() + Seconds{1000};
  ASSERT_TRUE(until([&] { return clock_.uptime() > end; }, Seconds{10}));
  ASSERT_TRUE(write_file(slot(id) / "go", ""));
  EXPECT_EQ(outcome(id).exit_status, 4);
}

TEST_F(EngineTest, AStoppedKeeperHoldsNothingUp) {
  const TaskId id = add(fmt::format("echo $PPID > keeper\n{}", kWaitForGo));
  ASSERT_TRUE(runs(id) && until([&] { return read_file(slot(id) / "keeper").value_or("").ends_with('\n'); }));
  ::kill(std::stoi(read_file(slot(id) / "keeper").value()), SIGSTOP);
  engine_.abort_task(id, 203, "not wanted");
  EXPECT_EQ(outcome(id, Seconds{5}).exit_status, 203);

  const TaskId done = add(fmt::format("{}kill -STOP $PPID; echo \"($$): called boinc_finish(0)\" >&2\n{}",
                                      std::string{kWaitForGo} + std::string{kFinish}, "touch ends"));
  ASSERT_TRUE(runs(done) && write_file(slot(done) / "go", ""));
  ASSERT_TRUE(until([&] { return path_exists(slot(done) / "ends"); }));
  EXPECT_EQ(outcome(done, Seconds{5}).kind, Outcome::Kind::kSucceeded);
}

TEST_F(EngineTest, AReleasedTaskIsHaltedEvenWithoutSafePoints) {
  for (const char* name : {"own/a.linger", "own/all.go"}) data_.write(name, "");
  job_ = {.program = STOKER_OUTPUT_DIR "/test-bin/scripted_app",
          .arguments = {data_ / "own"},
          .files = {{.name = "in", .target = data_.write("own/a", "a")}}};
  const TaskId id = add("");
  ASSERT_TRUE(until([&] { return data_.read("own/log").ends_with("ended\n"); }));
  ASSERT_TRUE(until([&] { return engine_.open_busy_intervals().empty(); }));
  engine_.scheduler().set_pauses({.all = sched::Pause{.why = "the owner says so"}});
  const Path stat = fmt::format("/proc/{}/stat", engine_.status(id)->pid);
  EXPECT_TRUE(until([&] { return read_file(stat).value().find(") T ") != std::string::npos; }, Seconds{0.1}));
  ASSERT_TRUE(remove_tree(data_ / "own/a.linger"));
  engine_.scheduler().set_pauses({});
  EXPECT_EQ(outcome(id, Seconds{0.1}).kind, Outcome::Kind::kSucceeded);
}

TEST_F(EngineTest, WithFewDescriptorsEveryTaskStillSucceeds) {
  rlimit usual{};
  ::getrlimit(RLIMIT_NOFILE, &usual);
  engine_.set_host({.cpus = 32, .memory = gib(8)});
  version_ = engine_.put_version("cpu", {.project = project_, .app_name = "cpu", .flops = 1e9}).value();
  for (int task = 0; task < 24; ++task) add(fmt::format("echo result > out; {}", kFinish));
  const rlimit few{list_folder("/proc/self/fd").size() + 32, usual.rlim_max};
  ::setrlimit(RLIMIT_NOFILE, &few);
  const bool done = until([&] { return outcomes_.size() == 24; }, Seconds{0.1});
  ::setrlimit(RLIMIT_NOFILE, &usual);
  EXPECT_TRUE(done);
  for (const auto& [id, ended] : outcomes_) EXPECT_EQ(ended.kind, Outcome::Kind::kSucceeded) << ended.message;
  EXPECT_THAT(notices_, testing::ElementsAre(HasSubstr("limit of open files")));
}

TEST_F(EngineTest, MessagesTravelBothWays) {
  const TaskId id = add(std::string{kWaitForGo});
  ASSERT_TRUE(runs(id));
  EXPECT_THAT(app_reads(id, 4), HasSubstr("<heartbeat/>"));
  engine_.notify_app(id, "<have_trickle_down/>\n");
  EXPECT_EQ(app_reads(id, 7), "<have_trickle_down/>\n");

  job_.init_data = "<user_name>new</user_name>";
  engine_.refresh_init_data(project_);
  EXPECT_EQ(app_reads(id, 0), "<reread_app_info/>");
  EXPECT_THAT(read_file(slot(id) / "init_data.xml").value(), HasSubstr(job_.init_data));

  app_writes(id, 6, "<have_new_trickle_up/>\n");
  app_writes(id, 5,
             "<current_cpu_time>5</current_cpu_time><checkpoint_cpu_time>4</"
             "checkpoint_cpu_time><fraction_done>0.25</fraction_done>");
  ASSERT_TRUE(
      until([&] { return posts_ == 1 && engine_.status(id)->checkpoint.fraction_done == 0.25; }, Seconds{1}));

  engine_.abort_task(id, 202, "not needed");
  EXPECT_EQ(app_reads(id, 0), "<abort/>");
  EXPECT_EQ(outcome(id, Seconds{1}).exit_status, 202);  // It ignores the message, and is killed.
}

TEST_F(EngineTest, AHeldTaskQuitsAndLaterResumesInItsSlot) {
  const TaskId id = add(fmt::format("[ -e go ] && {}{}", kFinish, kWaitForGo));
  ASSERT_TRUE(runs(id) && until([&] { return path_exists(slot(id) / "stderr.txt"); }));
  engine_.hold_task(id, sched::Hold::kSuspendedByUser);
  EXPECT_THAT(app_reads(id, 0), HasSubstr("<quit/>"));
  ASSERT_TRUE(until([&] { return engine_.status(id)->phase == Phase::kWaiting; }, Seconds{1}));
  ASSERT_TRUE(write_file(slot(id) / "go", ""));
  engine_.hold_task(id, sched::Hold::kNone);
  EXPECT_EQ(outcome(id).kind, Outcome::Kind::kSucceeded);
}

TEST_F(EngineTest, ATemporaryExitWaitsOutItsDelay) {
  const TaskId id = add(fmt::format(
      "[ -e again ] && {}[ -e again ] || printf '600\\nbusy\\n' > boinc_temporary_exit; touch again",
      kFinish));
  EXPECT_EQ(outcome(id, Seconds{10}).kind, Outcome::Kind::kSucceeded);
  EXPECT_GE(clock_.uptime(), Instant{Seconds{600}});
}

TEST_F(EngineTest, AnAppThatNeverFinishesFailsAtLast) {
  const TaskId id = add("echo >> ../../starts");
  EXPECT_EQ(outcome(id, Seconds{3600}).exit_status, -226);  // Its app is set aside between the tries.
  EXPECT_EQ(data_.read("starts").size(), 101);
}

TEST_F(EngineTest, EachBoundEndsTheTask) {
  const std::string script = fmt::format("echo some output > out\n{}", kWaitForGo);
  EXPECT_EQ(outcome(add(script, {.fpops_estimate = 1e11, .fpops_bound = 1e12}), Seconds{100}).exit_status,
            197);
  job_ = {.boinc_app = true, .disk_bound = Bytes{5}};
  EXPECT_EQ(outcome(add(script), Seconds{10}).exit_status, 196);
}

TEST_F(EngineTest, ATaskThatCanNeverFitInMemoryFailsOnlyAtItsSecondTry) {
  engine_.set_host({.cpus = 2, .memory = Bytes{1000}});
  const Instant began = loop_.uptime();
  const TaskId id =
      add(fmt::format("echo >> ../../starts\n{}", kWaitForGo), {.deadline = clock_.now() + Seconds{1e9}});
  EXPECT_EQ(outcome(id, Seconds{10}).exit_status, 198);
  EXPECT_LE(data_.read("starts").size(), 2);
  EXPECT_GE(loop_.uptime() - began, Seconds{3600});
}

TEST_F(EngineTest, ARunningTasksMemoryIsShown) {
  const TaskId id = add(std::string{kWaitForGo});
  ASSERT_TRUE(until([&] { return engine_.status(id)->resident > Bytes{}; }, Seconds{1}));
  EXPECT_LT(engine_.status(id)->resident, mib(100));
  EXPECT_GT(engine_.status(id)->smoothed, Bytes{});
}

TEST_F(EngineTest, TheAppGetsItsPriorityAndOnlyItsOwnDescriptors) {
  job_.niceness = 19;
  const UniqueFd stray{::dup(0)};
  outcome(add(fmt::format("{}nice > ../../nice; exec > ../../fds; exec ls /proc/self/fd/", kFinish)));
  EXPECT_EQ(data_.read("nice"), "19\n");
  EXPECT_EQ(data_.read("fds"), "0\n1\n2\n3\n4\n5\n");  // The gate, the keeper, and what ls is reading.
}

class ConfinedTest : public EngineTest {
 protected:
  using Tries = std::vector<std::pair<std::string, bool>>;

  void SetUp() override {
    if (const auto able = confinement_available(); !able) GTEST_SKIP() << able.error().message;
    EngineTest::SetUp();
    data_.write("projects/own/file", "x");
    job_.program = data_ / "projects/own/app";
    job_.confinement = {.project_dir = data_ / "projects/own", .project_url = "http://project.example/"};
  }

  Outcome run_script(const std::string& script) {
    data_.script("projects/own/app", script);
    return outcome(add(""));
  }

  /// Each command is to succeed, or not.
  void expect(const Tries& tries) {
    std::string script;
    std::string want;
    for (const auto& [command, allowed] : tries) {
      script += fmt::format("if ({}) > /dev/null; then echo true {}; else echo false {}; fi\n", command,
                            want.size(), want.size());
      want += fmt::format("{} {}\n", allowed, want.size());
    }
    EXPECT_EQ(run_script(fmt::format("exec > ../../projects/own/report\n{}{}", script, kFinish)).kind,
              Outcome::Kind::kSucceeded);
    EXPECT_EQ(data_.read("projects/own/report"), want) << script;
  }
};

TEST_F(ConfinedTest, AnAppReachesOnlyWhatIsItsOwn) {
  const test::Scratch home;
  home.write("diary", "private");
  home.write("lib/driver.so", "driver");
  for (const char* name :
       {"gui_rpc_auth.cfg", "acct_mgr_login.xml", "projects/other/file", "projects/own/file", "slots/7/file"})
    data_.write(name, "x");
  // A library path that holds the data directory and the home must open neither.
  ::setenv("HOME", home.path().c_str(), 1);
  ::setenv("LD_LIBRARY_PATH",
           fmt::format("{}:{}", (home / "lib").native(), data_.path().parent_path().native()).c_str(), 1);
  const std::string at_home = home.path().native() + "/";
  const std::string in_data = data_.path().native() + "/";
  const Tries tries{
      {"cat /etc/passwd /proc/cpuinfo " + at_home + "lib/driver.so", true},
      {"echo > here && mkdir sub && mv here sub/", true},
      {"cat ../../projects/own/file && echo > ../../projects/own/new", true},
      {"mktemp && mkdir -p $HOME/.nv", true},
      {"cat ../../gui_rpc_auth.cfg", false},
      {"cat ../../db", false},
      {"ls ../..", false},
      {"cat ../../projects/other/file", false},
      {"cat ../7/file", false},
      {"cat " + at_home + "diary", false},
      {"ln -s ../../db link && cat link", false},
      {"ln ../../db hard", false},
      {"cat /proc/$PPID/root" + at_home + "diary", false},
      {"echo > ../../cc_config.xml", false},
      {"echo >> ../../projects/other/file", false},
      {"rm ../../gui_rpc_auth.cfg", false},
      {"cat ../../acct_mgr_login.xml", false},
      {"echo x > ../../acct_mgr_url.xml", false},
      {"echo >> " + at_home + "lib/driver.so", false},
      {"touch " + at_home + "new", false},
      {"cat " + in_data + "projects/own/file && echo > " + in_data + "projects/own/new", true},
      {"cat " + in_data + "gui_rpc_auth.cfg", false},
      {"echo > " + in_data + "cc_config.xml", false},
      {"cat /tmp/../" + in_data + "db", false},
      {"cd /dev/shm && echo > stoker-test-$$ && rm stoker-test-$$", true},
      {"exec 7<> /dev/ptmx", true},
      {"grep 'NoNewPrivs:.0' /proc/self/status", false},
  };
  expect(tries);
  // A host may refuse a namespace at the first step, or at a later one.
  for (const unsigned call : {SYS_unshare, SYS_move_mount})
    test::with_call_refused(call, [&] { expect(tries); });
  ::unsetenv("LD_LIBRARY_PATH");
}

TEST_F(ConfinedTest, TemporaryFoldersArePrivateLastThroughARestartAndGoWithTheTask) {
  if (std::system("unshare -Urm mount -t tmpfs none /tmp 2> /dev/null") != 0)
    GTEST_SKIP() << "this host allows no namespaces";
  const std::string name = data_.path().filename().native() + "-file";
  const Outcome first = run_script(fmt::format(R"(set -e
if [ ! -e /tmp/{0} ]; then
  for folder in /tmp /var/tmp /dev/shm; do echo $folder > $folder/{0}; ln -s {0} $folder/link; done
  [ $(ls /dev/pts) = ptmx ]
  exit 0
fi
cat /tmp/{0} /var/tmp/{0} > ../../projects/own/report
{1})",
                                               name, kFinish));
  EXPECT_EQ(first.kind, Outcome::Kind::kSucceeded) << first.message;
  EXPECT_EQ(data_.read("projects/own/report"), "/tmp\n/var/tmp\n");
  for (const Path folder : {"/tmp", "/var/tmp", "/dev/shm"}) {
    EXPECT_FALSE(path_exists(folder / name));
    expect({{"cat " + (folder / name).native(), false}});
  }
}

TEST_F(ConfinedTest, WithoutANamespaceTheHostsFoldersServeButTakeNoLinks) {
  const Path shared = "/dev/shm" / data_.path().filename();
  const std::string enter = fmt::format("mkdir -p {0}/a && cd {0} && ", shared.native());
  test::with_call_refused(SYS_unshare, [&] {
    expect({{enter + "echo > file && ln file a/file", true},
            {enter + "ln -s / link", false},
            {enter + "mkfifo claim", false},
            {"mkdir box && ln -s / box/link && mv box " + shared.native(), false}});
    if (data_.path().parent_path() != "/tmp") return;
    EXPECT_THAT(run_script("exit 1").message, HasSubstr("may have kept it from using /tmp"));
  });
  EXPECT_TRUE(remove_tree(shared));
}

TEST_F(ConfinedTest, ALinkInPlaceOfItsTemporaryFolderOpensNothing) {
  data_.write("gui_rpc_auth.cfg", "x");
  const Outcome ended = run_script(fmt::format(R"(
if [ ! -e again ]; then touch again; mv stoker_var_tmp old; ln -s ../.. stoker_var_tmp; exit 0; fi
cat /var/tmp/gui_rpc_auth.cfg && exit 1
{})",
                                               kFinish));
  EXPECT_EQ(ended.kind, Outcome::Kind::kSucceeded) << ended.message;
}

TEST_F(ConfinedTest, TheOwnersBuildRunsFromItsHomeFolder) {
  const test::Scratch home;
  for (const char* folder : {"bin", "lib"}) ASSERT_TRUE(make_folders(home / folder));
  std::filesystem::copy(STOKER_OUTPUT_DIR "/test-bin/own_build", home / "bin/app");
  std::filesystem::copy(STOKER_OUTPUT_DIR "/test-bin/libown_build_part.so", home / "lib");
  std::filesystem::create_symlink(home / "bin/app", data_ / "projects/own/built");
  std::filesystem::create_symlink(home.write("bin/diary", "private"), data_ / "projects/own/planted");
  job_.confinement->builds = {data_ / "projects/own/built", data_ / "projects/own/planted"};
  job_.files = {{"copy", "../../projects/own/built", SlotFile::Kind::kCopy}};
  const Tries tries{{"../../projects/own/built", true},
                    {"cmp copy ../../projects/own/built", true},
                    {"cat ../../projects/own/planted", false},
                    {"touch " + (home / "bin/new").native(), false}};
  expect(tries);
  test::with_call_refused(SYS_unshare, [&] { expect(tries); });
}

TEST_F(ConfinedTest, TheFirstRefusalIsExplainedAndItsMendWorks) {
  const test::Scratch other;
  const std::string table = std::filesystem::canonical(other.write("in/table", "x"));
  EXPECT_THAT(run_script("LC_ALL=C cat " + table).message,
              HasSubstr("confinement kept it from reading " + table));
  EXPECT_THAT(notices_, testing::Contains(HasSubstr("<read>" + table + "</read>")));
  other.write("out/old", "");
  job_.confinement->opened = {.read = {table, data_.path()}, .write = {other / "out"}};
  expect({{"cat " + table, true},
          {"echo > " + table, false},
          {"echo > " + (other / "out/new").native(), true},
          {"cat ../../db", false}});
  EXPECT_TRUE(path_exists(other / "out/new"));
}

TEST_F(EngineTest, AJumpOfTheClockFailsNoTask) {
  const TaskId id =
      add(fmt::format("{}{}", kWaitForGo, kFinish),
          {.fpops_estimate = 1e11, .fpops_bound = 1e12, .deadline = clock_.now() + Seconds{86400}});
  ASSERT_TRUE(runs(id));
  const int pid = engine_.status(id)->pid;
  for (const double days : {400, -800, 400}) {
    clock_.jump(Seconds{days * 86400});
    for (int beat = 0; beat < 3; ++beat) app_reads(id, 4);
  }
  EXPECT_EQ(engine_.status(id)->pid, pid);
  ASSERT_TRUE(write_file(slot(id) / "go", ""));
  EXPECT_EQ(outcome(id).kind, Outcome::Kind::kSucceeded);
  EXPECT_LT(outcomes_[id].run_time, Seconds{100});
}

TEST_F(EngineTest, NothingStartsOrFailsWhileTheDiskTakesNoWrites) {
  // Past this limit a write fails as it does on a full disk, for root too.
  rlimit usual{};
  ::getrlimit(RLIMIT_FSIZE, &usual);
  std::signal(SIGXFSZ, SIG_IGN);
  const TaskId victim = add(fmt::format("[ -e tried ] && exec {}touch tried; {}exit 1", kFinish, kWaitForGo));
  const TaskId next = add(std::string{kFinish});
  ASSERT_TRUE(runs(victim));
  const rlimit none{0, usual.rlim_max};
  ::setrlimit(RLIMIT_FSIZE, &none);
  const bool stalled =
      write_file(slot(victim) / "go", "") &&
      until([&] { return engine_.active_tasks().empty() && clock_.uptime() > Instant{Seconds{60}}; },
            Seconds{1});
  ::setrlimit(RLIMIT_FSIZE, &usual);
  EXPECT_TRUE(stalled);
  EXPECT_TRUE(outcomes_.empty());
  EXPECT_THAT(notices_, testing::ElementsAre(HasSubstr("no task starts until")));
  EXPECT_EQ(outcome(victim, Seconds{1}).kind, Outcome::Kind::kSucceeded);
  EXPECT_EQ(outcome(next, Seconds{1}).kind, Outcome::Kind::kSucceeded);
}

TEST_F(EngineTest, BoincsOwnSlotsAreLeftAlone) {
  data_.write("slots/0/checkpoint", "theirs");
  const TaskId id = add(std::string{kWaitForGo});
  ASSERT_TRUE(runs(id));
  EXPECT_EQ(engine_.status(id)->slot, 1);
  ASSERT_TRUE(engine_.remove_task(id));
  EXPECT_TRUE(until([&] { return list_folder(data_ / "slots/1").empty(); }));
  EXPECT_EQ(data_.read("slots/0/checkpoint"), "theirs");
}

TEST_F(EngineTest, ATaskFindsNothingOfTheOneThatHadItsSlot) {
  for (const char* mess :
       {"mkdir -p a/b; touch a/b/c .hidden; chmod 0 a/b a; ln -s ../../kept link", "rm stoker_*"}) {
    data_.write("kept/file", "mine");
    outcome(add(fmt::format("{}; {}", mess, kFinish)));
    ASSERT_TRUE(until([&] { return !loop_.working(); }));
    outcome(add(
        fmt::format("ls -A | grep -v '^stoker_task_[1-9]' > ../../found; pwd >> ../../found; {}", kFinish)));
    EXPECT_EQ(data_.read("found"),
              fmt::format("boinc_mmap_file\ninit_data.xml\nstderr.txt\n{}\n", engine_.slot_path(0).native()));
    EXPECT_EQ(data_.read("kept/file"), "mine");
    ASSERT_TRUE(until([&] { return !loop_.working(); }));
  }
}

TEST_F(EngineTest, TasksThatShareAProcessAreEachChargedTheirOwnCpuTime) {
  data_.write("own/a.burn", "");
  const auto ended = run_two_that_stay();
  EXPECT_EQ(ended[0].first, ended[1].first);
  EXPECT_EQ(ended[1].second.kind, Outcome::Kind::kSucceeded);
  EXPECT_GE(ended[0].second.cpu_time, Seconds{0.3});
  EXPECT_LT(ended[1].second.cpu_time, Seconds{0.3});
}

TEST_F(EngineTest, AnIdleWorkerThatDiesCostsTheNextTaskNothing) {
  const auto ended = run_two_that_stay([](int pid) { ::kill(pid, SIGKILL); });
  EXPECT_NE(ended[0].first, ended[1].first);
  EXPECT_EQ(ended[1].second.kind, Outcome::Kind::kSucceeded);
}

TEST_F(EngineTest, AConfinedTaskHasAProcessToItself) {
  if (!confinement_available()) GTEST_SKIP() << "this kernel has no Landlock";
  Dl_info runtime{};  // A compiler that is not the system's has its own.
  ASSERT_NE(::dladdr(reinterpret_cast<void*>(std::get_terminate()), &runtime), 0);
  job_.confinement =
      Confinement{data_ / "own", {STOKER_OUTPUT_DIR "/test-bin", Path{runtime.dli_fname}.parent_path()}};
  const auto ended = run_two_that_stay();
  EXPECT_NE(ended[0].first, ended[1].first);
  for (const auto& [pid, outcome] : ended) EXPECT_EQ(outcome.kind, Outcome::Kind::kSucceeded);
}

}  // namespace
}  // namespace stoker::client
