// `--host`, against a real daemon on a loopback port.
#include "tests/client/operations/console.h"
#include "tests/support/held_port.h"

namespace stoker::test {
namespace {

class OtherHost : public testing::Test {
 protected:
  void SetUp() override {
    desk.use_rig("mixed-nvidia");
    desk.environment["XDG_CONFIG_HOME"] = desk / "config";
    desk.environment["STOKER_DIR"] = "elsewhere";
  }
  void start() {
    desk.write("far/gui_rpc_auth.cfg", "open sesame\n");
    daemon.emplace(Words{kStokerd, "--dir", "far", "--gui_rpc_port", port.number, "--skip_cpu_benchmarks"},
                   desk.environment, desk.path());
    ASSERT_TRUE(eventually([&] { return says({"status"}).find("RTX 4090") != std::string::npos; }));
  }
  std::string says(const Words& words) {
    const Finished finished = desk.stoker(words + Words{"--host", host});
    return finished.out + finished.err;
  }

  Desk desk;
  HeldPort port;
  std::string host = "127.0.0.1:" + port.number;
  std::optional<Command> daemon;
};

TEST_F(OtherHost, TakesThePasswordFromAFileOrTheEnvironment) {
  start();
  EXPECT_THAT(says({"pause"}), HasSubstr("needs its password; copy its gui_rpc_auth.cfg to " +
                                         (desk / "config/stoker/passwords" / host).native()));
  desk.write("config/stoker/passwords/" + host, "\xEF\xBB\xBFopen sesame\r\n");
  EXPECT_THAT(says({"pause"}), HasSubstr("Paused"));
  desk.environment["STOKER_RPC_PASSWORD"] = "stale";
  EXPECT_THAT(says({"resume"}), HasSubstr("has refused the password"));
  EXPECT_THAT(says({"resume", "--password-file", "far/gui_rpc_auth.cfg"}), HasSubstr("Resumed"));
  EXPECT_THAT(says({"resume", "--password-file", "lost"}), HasSubstr("lost: No such file"));
}

TEST_F(OtherHost, ThePasswordFileMayBeSpeltAnyWayAndDirMayGoFirst) {
  start();
  desk.write("config/stoker/passwords/[127.0.0.1]:" + port.number, "open sesame\n");
  EXPECT_THAT(says({"pause"}), HasSubstr("Paused"));
  EXPECT_THAT(desk.stoker({"--dir", "far", "resume"}).out, HasSubstr("Resumed"));
}

TEST_F(OtherHost, EveryCommandThatTalksToADaemonReachesIt) {
  start();
  desk.environment["STOKER_RPC_PASSWORD"] = "open sesame";
  for (const Words& words : std::vector<Words>{{"tasks"},
                                               {"projects"},
                                               {"transfers"},
                                               {"log"},
                                               {"why"},
                                               {"tuning"},
                                               {"drain"},
                                               {"batch", "list"},
                                               {"config", "show"},
                                               {"config", "reload"}}) {
    const Finished finished = desk.stoker(Words{"--host", host} + words);
    EXPECT_EQ(finished.status, 0) << words.back() << ": " << finished.err;
  }
  EXPECT_THAT(says({"update", "nobody"}), HasSubstr("\"nobody\" is not attached"));
  EXPECT_THAT(says({"batch", "retry", "runs"}), HasSubstr("lets only its owner do that"));
}

TEST_F(OtherHost, NeverFallsBackOnThisMachine) {
  struct Case {
    Words words;
    std::string error;
  };
  for (const Case& c : std::vector<Case>{
           {{"status", "--host", host}, "cannot reach " + host + ": Connection refused"},
           {{"tuning", "--host", host}, "cannot reach"},
           {{"config", "show", "--host", host}, "cannot reach"},
           {{"pause", "--host", ""}, "--host lacks the host's name"},
           {{"pause", "--host", host, "--dir", "far"}, "give --dir or --host, not both"},
           {{"--host", host, "stauts"}, "did you mean \"status\"?"},
           {{"--host=" + host, "devices"}, "`stoker devices` works with this machine's own files or cards"},
           {{"config", "check", "--host", host}, "ssh HOST stoker config check"},
           {{"submit", "--host", host, "--out", "r", "app", "a"}, "so it has no --host"}}) {
    const Finished finished = desk.stoker(c.words);
    EXPECT_EQ(finished.status, 2) << c.error;
    EXPECT_THAT(finished.err, HasSubstr(c.error));
  }
}

TEST(RemoteHost, IsANameOrAnAddressWithAPortAtMost) {
  for (const auto& [typed, read] :
       std::vector<std::pair<std::string, std::string>>{{" Rig1 ", "rig1"},
                                                        {"rig1:31416", "rig1"},
                                                        {"rig1.example:99", "rig1.example:99"},
                                                        {"::1", "::1"},
                                                        {"[::1]:99", "[::1]:99"},
                                                        {"rig1:", ""},
                                                        {"rig1:0", ""},
                                                        {"rig1:65536", ""},
                                                        {":99", ""},
                                                        {"http://rig1", ""},
                                                        {"ann@rig1", ""},
                                                        {"../rig1", ""}}) {
    const auto host = client::rpc::parse_host(typed);
    EXPECT_EQ(host ? to_string(*host) : "", read) << typed;
  }
}

}  // namespace
}  // namespace stoker::test
