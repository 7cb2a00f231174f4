// `stoker run` with programs that link nothing of ours.
#include <csignal>

#include "tests/client/batch/desk.h"

namespace stoker::test {
namespace {

TEST(Run, DeliversEveryOutputUnderAnyName) {
  const Words names{"plain", "with space", "it's \"x\" & <y>", "café", "{device}", "latin\xE9"};
  const Desk desk{names};
  desk.script("my app", R"(cat in > out; mkdir sub; printf %s "$1" > sub/path; echo said; echo warned >&2)");
  const Finished done = desk.run(Words{"./my app"} + names + Words{"--", "{input}"});
  EXPECT_EQ(done.status, 0) << done.err;
  EXPECT_THAT(done.out, HasSubstr("6 done, 0 failed"));
  for (const std::string& name : names) {
    const Path folder = Path{"r"} / name;
    EXPECT_EQ(desk.read(folder / "out"), name);
    EXPECT_EQ(desk.read(folder / "sub/path"), (desk / name).native());
    EXPECT_EQ(desk.read(folder / "stdout.txt"), "said\n");
    EXPECT_EQ(desk.read(folder / "stderr.txt"), "warned\n");
    EXPECT_EQ(list_folder(desk / folder).size(), 4);
  }
}

TEST(Run, GoesOnWhileNobodyReadsItsProgress) {
  constexpr int kTasks = 300;  // Their lines are more than a pipe holds.
  Desk desk;
  desk.hide_cards();
  for (int n = 0; n < kTasks; ++n) desk.write(fmt::format("in/{:0230}", n), "");
  desk.script("app", "echo ran >> " + (desk / "log").native());
  Command piped = desk.start(
      {"sh", "-c",
       fmt::format("{} run --out r ./app in/* | (until [ -e read ]; do sleep 0.02; done; cat)", kStoker)});
  EXPECT_TRUE(eventually([&] { return desk.logged("ran") == kTasks; }));
  desk.write("read", "");
  EXPECT_THAT(piped.wait().out, testing::ContainsRegex("\\[299/300\\].*\\[300/300\\].*300 done"));
}

TEST(Run, ReportsFailuresAndRetriesOnlyThose) {
  const Desk desk{{"good", "bad", "crash"}};
  desk.script("app", R"(name=$(cat in); echo $name >> "$1/log"
[ -e "$1/mended" ] || case $name in bad) touch junk; seq 20 >&2; exit 3;; crash) kill -SEGV $$;; esac)");
  const Words words{"app", "good", "bad", "crash", "--", desk.path()};
  const Finished first = desk.run(words);
  EXPECT_EQ(first.status, 1);
  EXPECT_THAT(first.out, HasSubstr("bad failed on the CPU: exit status 3\n  | 16\n"));
  EXPECT_THAT(first.out, HasSubstr("crash failed on the CPU: killed by SIGSEGV"));

  desk.write("mended", "");
  const Finished second = desk.run(words);
  EXPECT_EQ(second.status, 0);
  EXPECT_THAT(second.out, HasSubstr("2 done, 0 failed, 1 skipped"));
  EXPECT_EQ(desk.logged("good"), 1);
  EXPECT_EQ(desk.read("r/bad/stderr.txt"), "");
  EXPECT_FALSE(path_exists(desk / "r/bad/junk"));
}

TEST(Run, RedoesOnlyWhatChangedAndNeverOverwritesUnasked) {
  const Desk desk{{"a", "b", "c"}};
  desk.script("app", "cat in > out");
  ASSERT_EQ(desk.run({"app", "a", "b", "c"}).status, 0);
  desk.write("a", "new");
  desk.write("b", "b");
  ASSERT_TRUE(remove_tree(desk / "r/c"));
  EXPECT_THAT(desk.run({"app", "a", "b", "c"}).out, HasSubstr("2 done, 0 failed, 1 skipped"));
  EXPECT_EQ(desk.read("r/a/out"), "new");

  desk.script("app", "echo changed > out");
  EXPECT_THAT(desk.run({"--keep", "app", "a"}).err, HasSubstr("app has changed, but --keep skips 1 task"));
  EXPECT_THAT(desk.run({"app", "a", "--", "-x"}).err,
              HasSubstr("results of another program or other arguments"));
  EXPECT_EQ(desk.read("r/a/out"), "new");
  EXPECT_EQ(desk.run({"app", "a"}).status, 0);
  EXPECT_EQ(desk.read("r/a/out"), "changed\n");
}

TEST(Run, TakesEveryWayToTellAnInterpreterWhatToRun) {
  Desk desk{{"a", "b"}};
  desk.script("julia", "cat in > out");
  const std::vector<Words> commands{{"sh", "a", "b", "--", "-ec", "cat in > out"},
                                    {"nice", "a", "b", "--", "sh", "-uc", "cat in > out"},
                                    {"sh", "a", "b", "--", desk / "julia"},
                                    {"./julia", "a", "b"}};
  for (const Words& words : commands) {
    ASSERT_TRUE(remove_tree(desk / "r"));
    EXPECT_EQ(desk.run(words).status, 0) << join(words, " ");
    EXPECT_EQ(desk.read("r/b/out"), "b");
  }
}

TEST(Run, TasksMayWorkOnTheirInputsInPlace) {
  Desk desk{{"a", "b"}};
  desk.script("app", "echo more >> in");
  EXPECT_EQ(desk.run({"app", "a", "b"}).status, 0);
  EXPECT_EQ(desk.read("b"), "bmore\n");
}

TEST(Run, AnInputThatIsUsedUpHidesNoEdit) {
  Desk desk{{"a", "b", "settings.ini"}};
  desk.script("app", R"sh([ "$(cat in)" = b ] || { rm "$(readlink in)"; exit; }; echo more >> "$1")sh");
  EXPECT_EQ(desk.run({"app", "a", "b", "--", desk / "settings.ini"}).status, 1);
}

TEST(Run, RefusesBeforeAnythingRuns) {
  Desk desk{{"a", "other/a", "mine", "r/mine/notes"}};
  desk.use_rig("one-nvidia");
  desk.script("app", "echo ran >> " + (desk / "log").native());
  std::filesystem::permissions(desk.write("dos", "#!/bin/sh\r\ntrue\r\n"), std::filesystem::perms::owner_all);
  desk.write("folder/app.xml", "<app>\n<version>\n<programm>x</programm></version></app>");
  const std::vector<std::pair<Words, std::string>> cases{
      {{"./absent", "a"}, "there is no program"},
      {{"./a", "a"}, "is not executable"},
      {{"./dos", "a"}, "Windows line ends"},
      {{"sh", "app", "a"}, "sh would get no script"},
      {{"sh", "app", "--", desk.write("cfg.json", "{}")}, "sh would get no script"},
      {{"sh", "a"}, "sh would get no script"},
      {{"app -x", "a"}, "PROGRAM is one word"},
      {{"app", "a", "r"}, "is an INPUT, and would also get results"},
      {{"app", "a", "absent"}, "absent: No such file"},
      {{"app", "a", "other/a"}, "have the same name"},
      {{"app", "a", "mine"}, "already holds files"},
      {{"--class", "cudaa", "app", "a"}, "cudaa"},
      {{"--class", "opencl_ati", "app", "a"}, "no device of this host can run app"},
      {{"--gpus", "2", "app", "a"}, "no device of this host can run app"},
      {{"--gpus", "0", "app", "a"}, "--gpus cannot be 0"},
      {{"app", "a", "--", "{device}"}, "class cpu uses no card"},
      {{"folder", "a"}, "app.xml:3: <programm> does not belong in <version>; did you mean <program>?"},
      {{"other", "a"}, "has no app.xml"},
  };
  for (const auto& [words, message] : cases) {
    const Finished done = desk.run(words);
    EXPECT_EQ(done.status, 2) << message;
    EXPECT_THAT(done.err, HasSubstr(message));
  }
  EXPECT_EQ(desk.logged("ran"), 0);
}

TEST(Run, AScriptThatIsInterruptedIsNotTakenAsDone) {
  const Desk desk{{"a"}};
  desk.script("app", R"(trap 'exit 0' TERM; echo line | tee -a out own_log; echo began >> "$1/log"
until [ -e "$1/go" ]; do sleep 0.01; done)");
  const Words words{"app", "a", "--", desk.path()};
  Command first = desk.start(Words{kStoker, "run", "--out", "r"} + words);
  ASSERT_TRUE(desk.await("began"));
  EXPECT_THAT(desk.run(words).err, HasSubstr("another client"));
  first.signal(SIGINT);
  EXPECT_EQ(first.wait().status, 130);
  desk.write("go", "");
  EXPECT_EQ(desk.run(words).status, 0);
  EXPECT_EQ(desk.logged("began"), 2);
  for (const char* name : {"out", "own_log", "stdout.txt"})
    EXPECT_EQ(desk.read(Path{"r/a"} / name), "line\n");
}

TEST(Run, StopsWhenItsFolderIsRenamedAndCarriesOnUnderTheNewName) {
  Desk desk{{"a"}};
  desk.environment["DESK"] = desk.path();
  desk.script("app",
              R"(echo began >> "$DESK/log"; until [ -e "$DESK/go" ]; do sleep 0.01; done; cat in > out)");
  Command first = desk.start({kStoker, "run", "--out", "old", "app", "a"});
  ASSERT_TRUE(desk.await("began"));
  ASSERT_TRUE(move_path(desk / "old", desk / "r"));
  desk.write("go", "");
  const Finished stopped = first.wait();
  EXPECT_EQ(stopped.status, 1);
  EXPECT_THAT(stopped.out, HasSubstr("old has been moved or deleted"));
  EXPECT_EQ(desk.run({"app", "a"}).status, 0);
  EXPECT_EQ(desk.read("r/a/out"), "a");
}

TEST(Run, AnAppThatIsKilledKeepsItsCheckpoint) {
  const Desk desk{{"a"}};
  const Words words{kScriptedApp, "a", "--", desk.path()};
  Command first = desk.start(Words{kStoker, "run", "--out", "r"} + words);
  ASSERT_TRUE(desk.await("a began"));
  first.signal(SIGINT);
  ASSERT_EQ(first.wait().status, 130);
  desk.write("a.crash", "");
  const Finished killed = desk.run(Words{"--retries", "1"} + words);
  EXPECT_EQ(killed.status, 1);
  EXPECT_THAT(killed.out, HasSubstr("The same command carries on from its checkpoint"));
  ASSERT_TRUE(move_path(desk / "a.crash", desk / "a.go"));
  EXPECT_EQ(desk.run(words).status, 0);
  EXPECT_EQ(desk.logged("a loaded"), 1);
  EXPECT_EQ(desk.logged("a resumed"), 3);
}

TEST(Run, StandsInForAServer) {
  const Desk desk;
  desk.script("app", R"(echo '<variety>v</variety>' > trickle_up.xml; touch boinc_ufr_out
printf '\1<have_new_trickle_up/>' | dd of=boinc_mmap_file bs=1024 seek=6 conv=notrunc
until [ -s boinc_ufs_out ]; do sleep 0.01; done; cat boinc_ufs_out)");
  ASSERT_EQ(desk.run({"app"}).status, 0);
  EXPECT_EQ(desk.read("r/app/trickles.txt"), "<variety>v</variety>\n");
  EXPECT_EQ(desk.read("r/app/stdout.txt"), "<status>0</status>\n");
}

TEST(Run, NothingThatATaskStartedOutlivesIt) {
  const Desk desk;
  desk.script(
      "app",
      "rm -f ./*; setsid sh -c 'echo $$ > out; exec sleep 600' & until [ -s out ]; do sleep 0.01; done");
  const Finished done = desk.run({"app"});
  ASSERT_EQ(done.status, 0);
  EXPECT_THAT(done.out, HasSubstr("app left processes running"));
  EXPECT_FALSE(path_exists(Path{"/proc"} / trim(desk.read("r/app/out"))));
}

}  // namespace
}  // namespace stoker::test
