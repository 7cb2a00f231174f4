// The hand-off between libstoker apps, on a simulated card.
#include <csignal>

#include "tests/client/batch/desk.h"

namespace stoker::test {
namespace {

class Standby : public testing::Test {
 protected:
  void SetUp() override { desk_.use_rig("one-nvidia"); }
  [[nodiscard]] Command start() const {
    return desk_.start(
        {kStoker, "run", "--class", "cuda", "--out", "r", kScriptedApp, "a", "b", "--", desk_.path()});
  }

  Desk desk_{{"a", "b"}};
};

TEST_F(Standby, TheNextTaskIsReadyAndTakesOverAtTheRelease) {
  desk_.write("a.linger", "");
  Command run = start();
  ASSERT_TRUE(desk_.await("b loaded"));
  desk_.write("all.go", "");
  ASSERT_TRUE(desk_.await_file("r/b/out"));
  EXPECT_FALSE(path_exists(desk_ / "r/a"));
  EXPECT_THAT(desk_.read("log"), testing::EndsWith("a ended\nb began\nb ended\n"));
  ASSERT_TRUE(remove_tree(desk_ / "a.linger"));
  EXPECT_EQ(run.wait().status, 0);
}

std::vector<int> children_of(std::int64_t pid) {
  const std::string text = read_file(fmt::format("/proc/{0}/task/{0}/children", pid)).value();
  std::vector<int> children;
  for (const auto word : split(trim(text), ' ')) {
    if (const auto child = parse_integer(word)) children.push_back(static_cast<int>(*child));
  }
  return children;
}

bool is_in_state(int pid, const char* state) {
  return read_file(fmt::format("/proc/{}/stat", pid)).value_or("").find(state) != std::string::npos;
}

std::vector<int> keepers_of(const Command& run) {
  std::vector<int> keepers = children_of(run.pid());
  std::erase_if(keepers, [](int pid) { return !is_in_state(pid, "(stoker-keeper)"); });
  return keepers;
}

TEST_F(Standby, ItsFailureFailsNoTask) {
  desk_.write("b.trip", "");
  Command run = start();
  ASSERT_TRUE(eventually([&] { return !path_exists(desk_ / "b.trip"); }));
  // Its keeper is gone, and so the client knows, once only one task has a process.
  ASSERT_TRUE(eventually([&] { return keepers_of(run).size() == 1; }));
  desk_.write("all.go", "");
  EXPECT_EQ(run.wait().status, 0);
  EXPECT_EQ(desk_.read("r/b/out"), "b");
}

TEST_F(Standby, CtrlCCheckpointsAndTheSameCommandResumes) {
  Command first = start();
  ASSERT_TRUE(desk_.await("a began") && desk_.await("b loaded"));
  first.signal(SIGINT);
  const Finished stopped = first.wait();
  EXPECT_EQ(stopped.status, 130);
  EXPECT_THAT(stopped.out, HasSubstr("2 tasks to go"));
  EXPECT_EQ(desk_.logged("b began"), 0);

  desk_.write("all.go", "");
  EXPECT_EQ(start().wait().status, 0);
  EXPECT_EQ(desk_.logged("a resumed"), 1);
  EXPECT_EQ(desk_.logged("b resumed"), 0);
}

TEST_F(Standby, AnAppThatObeysBeforeItsKeeperHearsOfTheStopIsNotDone) {
  Command run = start();
  ASSERT_TRUE(desk_.await("a began") && desk_.await("b loaded"));
  const std::vector<int> keepers = keepers_of(run);
  ASSERT_EQ(keepers.size(), 2);
  const int holder = keepers.front();
  const int app = children_of(holder).at(0);
  ::kill(holder, SIGSTOP);
  EXPECT_TRUE(eventually([&] { return is_in_state(holder, ") T "); }));
  run.signal(SIGINT);
  EXPECT_TRUE(eventually([&] { return is_in_state(app, ") Z "); }));
  ::kill(holder, SIGCONT);
  EXPECT_THAT(run.wait().out, HasSubstr("2 tasks to go"));
}

TEST_F(Standby, AKilledCommandLeavesACheckpointAndNoProcess) {
  Command first = start();
  ASSERT_TRUE(desk_.await("a began"));
  first.signal(SIGKILL);
  first.wait();
  ASSERT_TRUE(desk_.await_no_task());
  desk_.write("all.go", "");
  EXPECT_EQ(start().wait().status, 0);
  EXPECT_EQ(desk_.logged("a resumed"), 1);
}

}  // namespace
}  // namespace stoker::test
