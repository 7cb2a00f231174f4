// `stoker submit`, and what becomes of a batch when the daemon stops or dies.
#include <csignal>

#include "tests/client/batch/desk.h"

namespace stoker::test {
namespace {

class Daemon : public testing::Test {
 protected:
  void SetUp() override { desk_.use_rig("one-nvidia"); }
  void TearDown() override {
    desk_.write("all.go", "");
    if (daemon_) end(SIGTERM);
  }

  void start() {
    daemon_.emplace(Words{kStokerd, "--dir", "data", "--gui_rpc_unix_domain"}, desk_.environment,
                    desk_.path());
    ASSERT_TRUE(says("RTX 3060")) << daemon_->output();
  }
  int end(int signal) {
    daemon_->signal(signal);
    const int status = daemon_->wait().status;
    daemon_.reset();
    return status;
  }
  [[nodiscard]] bool says(std::string_view text) const {
    return eventually([&] { return daemon_->output().find(text) != std::string::npos; });
  }
  [[nodiscard]] Finished submit(const std::string& program) const {
    return desk_.stoker({"submit", "--dir", "data", "--class", "cuda", "--out", "r", program, "a", "b é",
                         "--", desk_.path()});
  }

  Desk desk_{{"a", "b é"}};
  std::optional<Command> daemon_;
};

TEST_F(Daemon, SubmitSaysWhenThereIsNoneOrTheBatchIsWrong) {
  EXPECT_THAT(submit(kScriptedApp).err, HasSubstr("no stokerd is running in data"));
  start();
  EXPECT_THAT(submit("./absent").err, HasSubstr("there is no program"));
  EXPECT_THAT(desk_.start({kStokerd, "--dir", "data"}).wait().err, HasSubstr("another client"));
  ASSERT_TRUE(remove_tree(desk_ / "data/stoker_auth.cfg"));
  EXPECT_THAT(submit(kScriptedApp).err, HasSubstr("does not let this user"));
}

TEST_F(Daemon, ABatchGoesOnAfterARestart) {
  start();
  EXPECT_THAT(submit(kScriptedApp).out, HasSubstr("Queued 2 tasks"));
  ASSERT_TRUE(desk_.await("a began"));
  EXPECT_EQ(submit(kScriptedApp).status, 0);
  EXPECT_EQ(end(SIGTERM), 0);
  desk_.write("all.go", "");
  start();
  ASSERT_TRUE(desk_.await_file("r/a/out") && desk_.await_file("r/b é/out"));
  EXPECT_EQ(desk_.logged("a resumed"), 1);
  EXPECT_TRUE(eventually([&] { return submit(kScriptedApp).out.find("skipped 2") != std::string::npos; }));
  EXPECT_EQ(desk_.logged("a ended"), 1);
}

TEST_F(Daemon, AdoptsAnAppAfterACrashAndKeepsItsCardForIt) {
  start();
  ASSERT_EQ(submit(kScriptedApp).status, 0);
  ASSERT_TRUE(desk_.await("a began") && desk_.await("b é loaded"));
  end(SIGKILL);
  start();
  ASSERT_TRUE(says("adopted"));
  desk_.write("all.go", "");
  ASSERT_TRUE(desk_.await_file("r/a/out") && desk_.await_file("r/b é/out"));
  EXPECT_EQ(desk_.logged("a began"), 1);
  EXPECT_LT(desk_.read("log").find("a ended"), desk_.read("log").find("b é began"));
}

TEST_F(Daemon, CollectsAScriptThatEndedWhileItWasDown) {
  desk_.script("app", R"(echo "$(cat in) began" >> "$1/log"
until [ -e "$1/all.go" ]; do sleep 0.01; done; cat in > out)");
  start();
  ASSERT_EQ(submit("app").status, 0);
  ASSERT_TRUE(desk_.await("a began"));
  end(SIGKILL);
  desk_.write("all.go", "");
  ASSERT_TRUE(desk_.await_no_task());
  start();
  ASSERT_TRUE(desk_.await_file("r/a/out") && desk_.await_file("r/b é/out"));
  EXPECT_EQ(desk_.logged("a began"), 1);
}

}  // namespace
}  // namespace stoker::test
