// The engine under BOINC's rules.
#include <sys/resource.h>

#include <csignal>

#include "tests/client/engine/engine_fixture.h"

namespace stoker::client {
namespace {

using testing::HasSubstr;
using Phase = TaskStatus::Phase;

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

}  // namespace
}  // namespace stoker::client
