// A real launcher, with real keepers and wardens. Shell scripts play the clients.
#include <csignal>

#include "client/runner/assignment.h"
#include "client/runner/channels.h"
#include "client/runner/confinement.h"
#include "client/runner/host_launcher.h"
#include "client/runner/process_tree.h"
#include "tests/client/mps/stand_in.h"

namespace stoker::client {
namespace {

using test::is_running;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::SizeIs;

constexpr const char* kJoin = "echo $$ >> \"$CUDA_MPS_PIPE_DIRECTORY/clients\"\n";
/// It exits with the status that it is given.
constexpr const char* kWork = "touch began; until [ -s go ]; do sleep 0.01; done; exit $(cat go)\n";

class MpsLauncher : public testing::Test {
 protected:
  struct Task {
    Launch launch;
    KeeperToken token{};
    std::unique_ptr<TaskProcess> process;
    std::optional<ProcessExit> exit;
  };

  MpsLauncher() { boot(); }
  ~MpsLauncher() override {
    crash();
    for (std::size_t nth = 0; nth < mps_.said("daemon").size(); ++nth)
      EXPECT_TRUE(until([&] { return mps_.has_left_nothing(nth); })) << "server " << nth;
  }

  void boot(const std::set<int>& slots_in_use = {}) {
    launcher_.emplace(loop_, data_, slots_in_use, mps_.host());
    launcher_->patience = {};
    launcher_->on_idle_workers_changed = [] {};
    launcher_->on_mps_obstacle = [this](coproc::DeviceId card, const std::string& why) {
      obstacles_[card] = why;
    };
    launcher_->on_mps_lost = [this](TaskId task) { lost_.push_back(task); };
    launcher_->set_devices(cards_);
  }
  void crash() {
    for (Task& task : tasks_) task.process.reset();
    launcher_.reset();
  }

  void adopt(Task& task) {
    task.process = launcher_->adopt(task.launch, task.token, {}, news(task)).value().process;
  }

  Task& add(const std::string& script, int percent = 50, int card = 0, VersionId version = VersionId{1}) {
    const TaskId id{std::ssize(tasks_) + 1};
    const sched::Start start{
        .task = id, .version = version, .cards = {{cards_.at(card).id}}, .mps_percent = percent};
    const int slot = launcher_->take_slot(id).value();
    const Path folder = launcher_->slot_path(slot);
    const Job job{.program = scratch_.script(folder / "app", script)};
    return tasks_.emplace_back(
        Task{{start, assign_cards(start, sched::Api::kCuda, cards_).value(), job, slot, folder}});
  }
  static ProcessNews news(Task& task) {
    const auto ignore = [](const auto&...) {};
    return {.spawned = ignore, .finished = ignore, .exited = [&task](ProcessExit exit) {
              task.exit = std::move(exit);
            }};
  }
  bool try_to_start(Task& task) {
    const auto store = [&task](KeeperToken token) {
      task.token = token;
      return Result<>{};
    };
    task.process = launcher_->start(task.launch, WorkerWait::kNone, store, news(task)).value();
    return task.process != nullptr;
  }
  Task& start(Task& task) {
    EXPECT_TRUE(until([&] { return task.process || try_to_start(task); }));
    EXPECT_TRUE(
        until([&] { return task.exit || (pid(task) != 0 && path_exists(task.launch.slot / "began")); }));
    return task;
  }
  Task& start_client(const std::string& before = "") { return start(add(before + kJoin + kWork)); }
  ProcessExit::Kind end(Task& task, int status = 0) {
    scratch_.write(task.launch.slot / "go", std::to_string(status));
    return await_exit(task);
  }
  ProcessExit::Kind await_exit(Task& task) {
    EXPECT_TRUE(until([&] { return task.exit.has_value(); }));
    return task.exit.value().kind;
  }
  /// Tries to start the task until its card has an obstacle.
  std::string obstacle_for(Task& task) {
    EXPECT_FALSE(try_to_start(task));
    return await_obstacle();
  }
  std::string await_obstacle() {
    EXPECT_TRUE(until([&] { return !obstacles_.at(cards_[0].id).empty(); }));
    return obstacles_.at(cards_[0].id);
  }

  [[nodiscard]] static int pid(const Task& task) { return task.process->status().pid; }
  [[nodiscard]] static std::string running(int pid) { return fmt::format("{} running", pid); }
  [[nodiscard]] std::string output(const Task& task) const {
    return scratch_.read(task.launch.slot / "stdout.txt");
  }
  [[nodiscard]] bool until(const std::function<bool()>& condition) {
    return test::run_until(loop_, condition);
  }

  test::Scratch scratch_;
  Path data_ = scratch_ / std::string(120, 'd');  ///< Too deep for a socket.
  test::StandIn mps_;
  std::vector<coproc::Device> cards_{test::mps_card(0), test::mps_card(1)};
  test::FakeClock clock_;
  Loop loop_{clock_};
  std::map<coproc::DeviceId, std::string> obstacles_;
  std::vector<TaskId> lost_;
  std::optional<HostLauncher> launcher_;
  std::list<Task> tasks_;
};

TEST_F(MpsLauncher, ATaskWaitsForItsServerAndSharesItOnlyWithItsVersionOnItsCard) {
  const std::string tell =
      "echo $CUDA_MPS_PIPE_DIRECTORY $CUDA_MPS_ACTIVE_THREAD_PERCENTAGE $CUDA_VISIBLE_DEVICES\n" +
      std::string{kWork};
  mps_.set("slow");
  Task& first = add(tell, 25);
  EXPECT_TRUE(until([&] { return try_to_start(first) || !mps_.said("daemon").empty(); }));
  EXPECT_FALSE(first.process);
  mps_.clear("slow");

  const auto told = [&](Task& task) { return output(start(task)); };
  const auto of_server = [&](std::size_t nth, const char* rest) { return mps_.pipes(nth).native() + rest; };
  start(first);
  EXPECT_EQ(output(first), of_server(0, " 25 GPU-0\n"));
  EXPECT_EQ(told(add(tell, 100)), of_server(0, " 100 GPU-0\n"));
  Task& other_card = start(add(tell, 50, 1));
  EXPECT_EQ(output(other_card), of_server(1, " 50 GPU-1\n"));
  EXPECT_THAT(mps_.said("daemon").at(1), testing::EndsWith(" GPU-1 all"));
  EXPECT_THAT(scratch_.read(other_card.launch.slot / "init_data.xml"), HasSubstr("<gpu_device_num>0<"));
  Task& other_version = start(add(tell, 50, 0, VersionId{2}));
  EXPECT_EQ(output(other_version), of_server(2, " 50 GPU-0\n"));
  EXPECT_THAT(told(add(tell, 0)), testing::Not(HasSubstr("stoker-mps")));

  EXPECT_TRUE(is_managed_mps(ancestors_of(mps_.pid_of("server"))));
  EXPECT_FALSE(is_managed_mps(ancestors_of(pid(first))));
  for (Task& task : tasks_) EXPECT_EQ(end(task), ProcessExit::Kind::kSucceeded);
}

TEST_F(MpsLauncher, AServerWaitsAMomentForTheNextTaskButNotForAClientThatStops) {
  end(start_client());
  clock_.advance(Seconds{4});
  Task& next = start_client();
  clock_.advance(Seconds{100});
  end(next);
  EXPECT_THAT(mps_.said("daemon"), SizeIs(1));
  clock_.advance(Seconds{6});
  EXPECT_TRUE(until([&] { return mps_.has_left_nothing(); }));

  end(start_client());
  launcher_->dismiss_idle_workers();
  EXPECT_TRUE(until([&] { return !launcher_->has_idle_workers(); }));
  EXPECT_TRUE(mps_.has_left_nothing(1));
  EXPECT_THAT(mps_.said("quit"), SizeIs(2));
  EXPECT_THAT(mps_.said("terminate"), IsEmpty());
}

TEST_F(MpsLauncher, AClientsWorkIsEndedBeforeASignalThatKillsIt) {
  Task& neighbour = start_client();
  Task& halted = start_client();
  halted.process->set_suspended(SuspendMode::kAtOnce);
  halted.process->kill();
  EXPECT_EQ(await_exit(halted), ProcessExit::Kind::kInterrupted);
  Task& plain = start_client();
  plain.process->ask_to_end(EndRequest::kQuit);
  await_exit(plain);
  EXPECT_THAT(mps_.said("terminate"), ElementsAre(running(pid(halted)), running(pid(plain))));

  Task& checkpoints = start_client("trap 'touch saved' TERM\n");
  checkpoints.process->ask_to_end(EndRequest::kQuit);
  EXPECT_TRUE(until([&] { return path_exists(checkpoints.launch.slot / "saved"); }));
  EXPECT_THAT(mps_.said("terminate"), SizeIs(2));
  checkpoints.process->kill();
  await_exit(checkpoints);
  EXPECT_EQ(mps_.said("terminate").back(), running(pid(checkpoints)));

  Task& leaves_a_child =
      start(add(fmt::format("sleep 1000 & echo $! | tee -a $CUDA_MPS_PIPE_DIRECTORY/clients\n{}", kWork)));
  EXPECT_EQ(end(leaves_a_child), ProcessExit::Kind::kSucceeded);
  EXPECT_EQ(mps_.said("terminate").back(), running(std::stoi(output(leaves_a_child))));
  EXPECT_EQ(end(neighbour), ProcessExit::Kind::kSucceeded);
  EXPECT_THAT(mps_.said("terminate"), SizeIs(4));
  EXPECT_THAT(mps_.said("daemon"), SizeIs(1));
}

TEST_F(MpsLauncher, AControlDaemonThatHangsDelaysAKillOnlyForATime) {
  Task& neighbour = start_client();
  Task& task = start_client();
  mps_.set("hang");
  task.process->kill();
  await_exit(task);
  EXPECT_EQ(await_obstacle(), "the MPS control daemon did not answer terminate_client");
  EXPECT_THAT(lost_, testing::Contains(neighbour.launch.start.task));
  EXPECT_TRUE(until([&] { return mps_.has_left_nothing(); }));
  end(neighbour);
}

TEST_F(MpsLauncher, AfterAFaultTheNextTaskGetsANewServerThoughOldClientsRemain) {
  Task& neighbour = start_client();
  Task& culprit = start_client();
  ASSERT_TRUE(write_file(mps_.pipes() / "fault", ""));
  EXPECT_EQ(end(culprit, 1), ProcessExit::Kind::kFailed);
  Task& next = start_client("echo $CUDA_MPS_PIPE_DIRECTORY\n");
  EXPECT_EQ(trim(output(next)), mps_.pipes(1).native());
  EXPECT_THAT(lost_, ElementsAre(neighbour.launch.start.task));
  EXPECT_EQ(obstacles_.at(cards_[0].id), "");
  neighbour.process->kill();
  EXPECT_EQ(await_exit(neighbour), ProcessExit::Kind::kFailed);
  EXPECT_TRUE(neighbour.exit->excused && neighbour.exit->lost_server);
  EXPECT_TRUE(until([&] { return mps_.has_left_nothing(); }));
  EXPECT_EQ(end(next), ProcessExit::Kind::kSucceeded);
}

TEST_F(MpsLauncher, AServerThatCallsItselfWellIsReplacedOnlyAfterFailuresInARow) {
  Task& neighbour = start_client();
  for (const int status : {1, 1, 0, 1, 1, 1}) end(start_client(), status);
  EXPECT_THAT(mps_.said("daemon"), SizeIs(1));
  end(start_client());
  EXPECT_THAT(mps_.said("daemon"), SizeIs(2));
  EXPECT_TRUE(is_running(mps_.pid_of("server")));
  EXPECT_THAT(lost_, IsEmpty());
  end(neighbour);
}

TEST_F(MpsLauncher, AServerThatCannotStartIsAnObstacleForAWhile) {
  Task& task = add(kWork);
  for (const auto& [trouble, want] : {std::pair{"no_daemon", "the MPS control daemon ended (no driver)"},
                                      std::pair{"no_server", "the MPS server did not start (no context)"}}) {
    mps_.set(trouble);
    EXPECT_EQ(obstacle_for(task), want);
    launcher_->set_devices(cards_);
    EXPECT_EQ(obstacles_.at(cards_[0].id), want);
    EXPECT_EQ(obstacles_.at(cards_[1].id), "");
    mps_.clear(trouble);
    clock_.advance(Seconds{3600});
    EXPECT_TRUE(until([&] { return obstacles_.at(cards_[0].id).empty(); }));
  }
  EXPECT_EQ(end(start(task)), ProcessExit::Kind::kSucceeded);
}

TEST_F(MpsLauncher, NothingIsLeftIfTheControlDaemonOrTheWardenIsKilled) {
  for (const std::size_t nth : {0, 1}) {
    Task& task = start_client();
    const int daemon = mps_.pid_of("daemon", nth);
    ::kill(nth == 0 ? daemon : ancestors_of(daemon).front(), SIGKILL);
    EXPECT_TRUE(until([&] { return lost_.size() > nth && mps_.has_left_nothing(nth); }));
    EXPECT_THAT(obstacles_.at(cards_[0].id),
                HasSubstr(nth == 0 ? "control daemon ended" : "stoker-mps ended"));
    task.process->kill();
    await_exit(task);
  }
}

TEST_F(MpsLauncher, AServerEndsWithItsLastKeeperAfterTheClientHasCrashed) {
  launcher_->patience = Seconds{600};
  const int app = pid(start_client());
  crash();
  ::kill(ancestors_of(app).front(), SIGKILL);
  EXPECT_TRUE(until([&] { return mps_.has_left_nothing() && !is_running(app); }));
}

TEST_F(MpsLauncher, AKeeperWithoutAClientStopsItsAppSafely) {
  const int app = pid(start_client());
  crash();
  EXPECT_TRUE(until([&] { return mps_.has_left_nothing(); }));
  EXPECT_THAT(mps_.said("terminate"), ElementsAre(running(app)));
}

TEST_F(MpsLauncher, AnAdoptedTaskKeepsItsServerAndItsExcuseAndNewTasksJoinIt) {
  launcher_->patience = Seconds{600};
  Task& old = start_client();
  old.process->set_excusable(true);
  crash();
  boot({old.launch.slot_number});
  adopt(old);
  EXPECT_TRUE(old.process->status().inherited_excuse);
  end(start_client());
  clock_.advance(Seconds{6});
  loop_.poll();
  end(start_client());
  EXPECT_THAT(mps_.said("daemon"), SizeIs(1));
  old.process->kill();
  await_exit(old);
  EXPECT_THAT(mps_.said("terminate"), ElementsAre(running(pid(old))));
}

TEST_F(MpsLauncher, AnAdoptedTaskHearsOfTheLossOfItsServerBeforeOrAfterTheRestart) {
  enum Trouble : std::size_t { kGoneBefore, kFaultyBefore, kGoneAfter };
  for (const Trouble nth : {kGoneBefore, kFaultyBefore, kGoneAfter}) {
    launcher_->patience = Seconds{600};
    Task& task = start_client();
    crash();
    if (nth == kFaultyBefore) scratch_.write(mps_.pipes(nth) / "fault", "");
    if (nth == kGoneBefore) ::kill(mps_.pid_of("daemon", nth), SIGKILL);
    ASSERT_TRUE(until([&] { return nth != kGoneBefore || mps_.has_left_nothing(nth); }));
    boot({task.launch.slot_number});
    adopt(task);
    EXPECT_THAT(lost_, IsEmpty());
    if (nth == kGoneAfter) ::kill(mps_.pid_of("daemon", nth), SIGKILL);
    EXPECT_TRUE(until([&] { return !lost_.empty(); })) << nth;
    EXPECT_THAT(std::exchange(lost_, {}), ElementsAre(task.launch.start.task));
    task.process->kill();
    await_exit(task);
    EXPECT_TRUE(task.exit->excused && task.exit->lost_server);
  }
}

TEST_F(MpsLauncher, AHaltedTaskRunsOnceItIsAdoptedAndCanBeHaltedAgain) {
  launcher_->patience = Seconds{600};
  Task& plain = start(add(": > began; exec sleep 1000", 0));
  Task& boinc = add(kWork, 0);
  boinc.launch.job.boinc_app = true;
  start(boinc);
  const Path status = fmt::format("/proc/{}/status", pid(plain));
  const auto stopped = [&] { return read_file(status).value().find("State:\tT") != std::string::npos; };
  Channels channels = Channels::open(boinc.launch.slot).value();
  const auto halt = [&](SuspendMode mode) {
    for (Task& task : tasks_) task.process->set_suspended(mode);
  };
  halt(SuspendMode::kAtSafePoint);
  ASSERT_TRUE(until(stopped));

  crash();
  boot({plain.launch.slot_number, boinc.launch.slot_number});
  for (Task& task : tasks_) adopt(task);
  EXPECT_TRUE(until(std::not_fn(stopped)));
  EXPECT_EQ(channels.receive(Channel::kControl), "<resume/>")
      << "in place of the message that it had not read";
  halt(SuspendMode::kAtSafePoint);
  EXPECT_TRUE(until(stopped));
  EXPECT_EQ(channels.receive(Channel::kControl), "<suspend/>");
  halt(SuspendMode::kNone);
  EXPECT_EQ(channels.receive(Channel::kControl), "<resume/>");
  EXPECT_TRUE(until(std::not_fn(stopped)));
  plain.process->kill();
  await_exit(plain);
  end(boinc);
}

TEST_F(MpsLauncher, AConfinedAppReachesItsServerOnlyUnderMps) {
  if (!confinement_available()) GTEST_SKIP() << confinement_available().error().message;
  const std::string script = fmt::format(R"(try() {{ if (eval "$2") > /dev/null 2>&1; then echo $1; fi; }}
try joins 'echo $$ >> $CUDA_MPS_PIPE_DIRECTORY/clients'
try plants 'ln -s / $CUDA_MPS_PIPE_DIRECTORY/new'
try shares 'echo > /dev/shm/stoker-test-$$ && rm /dev/shm/stoker-test-$$'
{})",
                                         kWork);
  for (const int percent : {0, 50}) {
    Task& task = add(script, percent);
    task.launch.job.confinement = {data_ / "project"};
    end(start(task));
    EXPECT_EQ(output(task), percent > 0 ? "joins\nshares\n" : "shares\n");
  }
}

TEST_F(MpsLauncher, AnIdleWorkerSuitsOnlyItsOwnShareOfItsOwnServer) {
  Launch launch = add(kWork).launch;
  std::set<std::string> kinds;
  for (const auto& [percent, folder] : {std::pair{0, ""}, {25, "/tmp/a"}, {50, "/tmp/a"}, {50, "/tmp/b"}}) {
    launch.start.mps_percent = percent;
    launch.mps_folder = folder;
    kinds.insert(process_kind(launch));
  }
  EXPECT_THAT(kinds, SizeIs(4));
}

}  // namespace
}  // namespace stoker::client
