// The hooks of stoker.xml, in a real daemon.
#include <sys/stat.h>

#include "tests/client/operations/console.h"

namespace stoker::test {
namespace {

using testing::AllOf;
using testing::ContainsRegex;

class Hooks : public Console {
 protected:
  /// A `<hook>` whose program is this script.
  std::string hook(const std::string& name, const std::string& script, const std::string& more = "") {
    desk.write(name, "#!/bin/sh\n" + script + "\n");
    ::chmod((desk / name).c_str(), 0755);
    return fmt::format("<hook><command>{}</command>{}</hook>", (desk / name).native(), more);
  }
  std::string configure(const std::string& inside) {
    desk.write("data/stoker.xml", "<stoker>" + inside + "</stoker>");
    return says({"config", "reload"});
  }
  [[nodiscard]] bool hears(const std::string& text) {
    return soon([&] { return desk.read("heard").find(text) != std::string::npos; });
  }
};

TEST_F(Hooks, AFailingAppIsToldOfInTextThoughAnotherHookHangs) {
  configure(hook("hangs", "exec sleep 600", "<timeout_seconds>600</timeout_seconds>") +
            hook("tells", R"(echo "$STOKER_EVENT|$STOKER_PROJECT|$STOKER_APP|$#|$1" >> ../heard)",
                 "<on>app_failing</on><argument>{message}</argument>"));
  server.to_say.push_back("<project_name>$(touch ran); `touch ran`</project_name>" +
                          server.version("exit 1") + server.task("a") + server.task("b") + server.task("c"));
  attach();
  ASSERT_TRUE(hears("app_failing|$(touch ran); `touch ran`|app|1|Stoker on ")) << desk.read("heard");
  EXPECT_THAT(desk.read("heard"), HasSubstr("is set aside after 3 failed tasks in a row"));
  EXPECT_FALSE(path_exists(desk / "data/ran"));
}

TEST_F(Hooks, ACardOnWhichAllFailsIsToldOf) {
  configure(hook("tells", R"(echo "$STOKER_EVENT $STOKER_CAUSE $STOKER_CARD" >> ../heard)",
                 "<on>card_set_aside</on>"));
  desk.script("app", "! grep -q '<gpu_device_num>1' init_data.xml");
  Words words{"submit", "--class", "cuda", "--out", "r", "./app"};
  for (int input = 0; input < 200; ++input) words.push_back(desk.write(fmt::format("in/{}", input), "x"));
  ASSERT_EQ(desk.stoker(words).status, 0);
  EXPECT_TRUE(hears("card_set_aside set_aside NVIDIA GeForce GTX 1650")) << daemon->output();
}

TEST_F(Hooks, AnIdleCardIsToldOfOnceUnlessItIsPaused) {
  says({"pause", "1650"});
  // The second is due later, so that the first has had its chance to repeat itself.
  configure(hook("tells", R"(echo "$1 $STOKER_CAUSE $STOKER_CARD" >> ../heard)",
                 "<idle_minutes>0.01</idle_minutes><argument>soon</argument>") +
            hook("tells", R"(echo "$1 $STOKER_CAUSE $STOKER_CARD" >> ../heard)",
                 "<idle_minutes>0.02</idle_minutes><argument>late</argument>"));
  ASSERT_TRUE(hears("soon no_tasks NVIDIA GeForce RTX 4090") &&
              hears("late no_tasks NVIDIA GeForce RTX 4090"));
  const std::string heard = desk.read("heard");
  EXPECT_EQ(std::ranges::count(heard, '\n'), 2) << heard;
}

TEST_F(Hooks, ACardThatIsSwitchedOnAgainIsToldOfIfItStaysIdle) {
  desk.write("data/cc_config.xml",
             "<cc_config><options><ignore_nvidia_dev>1</ignore_nvidia_dev></options></cc_config>");
  configure(hook("tells", R"(echo "$STOKER_CARD" >> ../heard)", "<idle_minutes>0.01</idle_minutes>"));
  ASSERT_TRUE(hears("RTX 4090"));
  EXPECT_THAT(desk.read("heard"), Not(HasSubstr("GTX 1650")));
  desk.write("data/cc_config.xml", "<cc_config/>");
  says({"config", "reload"});
  EXPECT_TRUE(hears("GTX 1650"));
}

TEST_F(Hooks, ACardThatIsMissingAfterARestartIsToldOf) {
  configure(hook("tells", R"(echo "$STOKER_CAUSE $STOKER_CARD" >> ../heard)", "<on>card_set_aside</on>"));
  stop();
  ASSERT_TRUE(remove_tree(desk / "rig"));
  desk.hide_cards();
  desk.environment["STOKER_DIR"] = "data";
  start();  // The notice has the card's name, which this waits for.
  EXPECT_TRUE(hears("gone NVIDIA GeForce RTX 4090") && hears("gone NVIDIA GeForce GTX 1650"));
  EXPECT_THAT(says({"log", "--notices"}), ContainsRegex("Since Stoker last ran, .*RTX 4090.* has gone"));
}

TEST_F(Hooks, ATestNamesEachWayToFail) {
  EXPECT_THAT(says({"test-hooks"}), HasSubstr("stoker.xml has no <hook>"));
  configure(hook("fine", "true", "<argument>token</argument>") + hook("fails", "echo no mail >&2; exit 3") +
            hook("floods", "yes", "<timeout_seconds>0.1</timeout_seconds>") +
            hook("data/projects/p/planted", "true") + "<hook><command>/no/such</command></hook>" +
            hook("crlf", ""));
  desk.write("crlf", "#!/bin/sh\r\ntrue\r\n");
  ::chmod((desk / "crlf").c_str(), 0755);
  const Finished tested = desk.stoker({"test-hooks"});
  EXPECT_EQ(tested.status, 1);
  EXPECT_THAT(tested.out,
              AllOf(HasSubstr("fine: ran"), HasSubstr("fails: failed: it exited with status 3: no mail"),
                    HasSubstr("floods: failed: it was killed after 0.1 s"),
                    HasSubstr("where servers and apps can write"), HasSubstr("cannot start /no/such"),
                    HasSubstr("crlf: failed: its lines end in CR LF")));
  EXPECT_THAT(says({"log", "--notices"}),
              ContainsRegex("stoker.xml:1: the hook .*fails has failed for test"));
  EXPECT_THAT(says({"config", "show"}), Not(HasSubstr("token")));
}

TEST_F(Hooks, OnlyAWellWrittenStokerXmlSetsOne) {
  const std::string one = hook("fine", "true");
  attach();
  call("<set_cc_config><cc_config>" + one + "<options>" + one + "</options></cc_config></set_cc_config>");
  call("<set_global_prefs_override><global_preferences>" + one +
       "</global_preferences></set_global_prefs_override>");
  call("<set_app_config><url>" + server.url() + "</url><app_config>" + one +
       "</app_config></set_app_config>");
  EXPECT_THAT(configure("<hook><command>mail -s x</command></hook>" + hook("fine", "true", "<on>idle</on>") +
                        hook("fine", "true", "<argument>echo {message}</argument>")),
              AllOf(HasSubstr("does not hold a full path"), HasSubstr("there is no event \"idle\""),
                    HasSubstr("not replaced inside a longer argument")));
  EXPECT_THAT(says({"test-hooks"}), HasSubstr("stoker.xml has no <hook>"));
}

}  // namespace
}  // namespace stoker::test
