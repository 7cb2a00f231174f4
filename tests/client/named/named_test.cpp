// `stoker batch`, against a real daemon.
#include <csignal>

#include "tests/client/batch/desk.h"

namespace stoker::test {
namespace {

using testing::AllOf;
using testing::ContainsRegex;

class Named : public testing::Test {
 protected:
  void SetUp() override {
    desk.use_rig("one-nvidia");
    desk.environment["STOKER_DIR"] = desk / "data";
    desk.script("app", fmt::format(R"(name=$(cat in); echo "$name began" | tee -a {0}/log
until [ -e {0}/$name.go ] || [ -e {0}/all.go ]; do sleep 0.02; done
echo "$name ended"; [ ! -e {0}/$name.bad ] || {{ echo broken >&2; exit 3; }})",
                                   desk.path().native()));
    start();
  }
  void TearDown() override { stop(); }

  void start() {
    daemon.emplace(Words{kStokerd, "--dir", "data", "--gui_rpc_unix_domain", "--skip_cpu_benchmarks"},
                   desk.environment, desk.path());
    ASSERT_TRUE(eventually([&] { return desk.stoker({"batch", "list"}).status == 0; }));
  }
  void stop() {
    daemon->signal(SIGTERM);
    daemon->wait();
  }
  [[nodiscard]] Finished submit(const Words& words) const {
    return desk.stoker(Words{"submit", "--class", "cuda", "app"} + words);
  }
  [[nodiscard]] Finished batch(const Words& words) const { return desk.stoker(Words{"batch"} + words); }
  [[nodiscard]] testing::AssertionResult becomes(const std::string& name, const std::string& counts) const {
    std::string shown;
    const bool came = eventually([&] {
      shown = batch({"show", name}).out;
      return shown.starts_with(fmt::format("{}: {}\n", name, counts));
    });
    return testing::AssertionResult{came} << shown;
  }

  Desk desk{{"a", "b", "c"}};
  std::optional<Command> daemon;
};

TEST_F(Named, ABatchThatIsCountedOverSeveralTurnsCountsEachTaskOnce) {
  ASSERT_EQ(desk.stoker({"pause", "host"}).status, 0);
  for (const auto& [name, count] : {std::pair{"long", 250}, {"round", 100}}) {
    std::string lines;
    for (int n = 0; n < count; ++n) lines += fmt::format("{}\n", n);
    desk.write("lines", lines);
    ASSERT_EQ(
        desk.stoker({"sweep", "--submit", "--out", name, "--lines", "lines", "--", "echo", "{line}"}).status,
        0);
  }
  EXPECT_THAT(batch({"list", "--json"}).out,
              AllOf(HasSubstr(R"("total": 250)"), HasSubstr(R"("total": 100)")));
  EXPECT_THAT(batch({"show", "long", "--json"}).out, HasSubstr(R"("waiting": 250)"));
}

TEST_F(Named, ABatchIsCalledAsItsFolderOrAsItsUserSays) {
  EXPECT_THAT(submit({"--out", "r", "a", "--json"}).out, HasSubstr(R"("name": "r")"));
  EXPECT_THAT(submit({"--out", "r", "b"}).out, HasSubstr("the batch r."));
  EXPECT_THAT(submit({"--out", "other/r", "c"}).out, HasSubstr("the batch r-2."));
  EXPECT_THAT(submit({"--out", "s", "--name", "r", "c"}).err, HasSubstr("still under way"));
  EXPECT_THAT(submit({"--out", "s", "--name", "a/b", "c"}).err, HasSubstr("without a slash"));
  EXPECT_EQ(submit({"--out", "s", "--name", "<é> & 'co'", "c"}).status, 0);
  EXPECT_TRUE(becomes("r", "0 of 2 done, 1 running, 1 waiting"));
  EXPECT_THAT(batch({"list"}).out, AllOf(ContainsRegex("r-2 +waiting"), HasSubstr("<é> & 'co'")));
  EXPECT_THAT(batch({"list", "--json"}).out, HasSubstr(R"("state": "running")"));
  EXPECT_THAT(batch({"show", "./other/r"}).out, HasSubstr("r-2: 0 of 1 done"));
  EXPECT_THAT(batch({"wait", "r-3"}).err, HasSubstr("has no batch \"r-3\""));
  EXPECT_EQ(batch({"wait", "r", "--timeout", "0.1s"}).status, 124);
}

TEST_F(Named, AFolderThatHasMovedHaltsItsBatchAndLosesNothing) {
  ASSERT_EQ(submit({"--out", "r", "a", "b"}).status, 0);
  ASSERT_TRUE(eventually([&] { return desk.read("log") == "a began\n"; }));
  std::filesystem::rename(desk / "r", desk / "elsewhere");
  desk.write("all.go", "");
  const Finished waited = batch({"wait", "r"});
  EXPECT_EQ(waited.status, 1);
  EXPECT_THAT(waited.out, HasSubstr("0 of 2 done"));
  EXPECT_THAT(daemon->output(), HasSubstr("has been moved or deleted"));
  EXPECT_FALSE(path_exists(desk / "r"));
  std::filesystem::rename(desk / "elsewhere", desk / "r");
  ASSERT_EQ(submit({"--out", "r", "a", "b"}).status, 0);
  EXPECT_TRUE(becomes("r", "2 of 2 done"));
  EXPECT_EQ(desk.read("log"), "a began\nb began\n");
  EXPECT_EQ(desk.read("r/a/stdout.txt"), "a began\na ended\n");
}

TEST_F(Named, ANewFolderOfTheSameNameDoesNotPassForTheOldOne) {
  desk.script("two", R"(echo 1 > "$1/first"; echo began >> log; until [ -e all.go ]; do sleep 0.01; done
    mkdir -p "$1"; echo 2 > "$1/second")");
  ASSERT_EQ(desk.stoker({"sweep", "--submit", "--out", "r", "--", "./two", "{out}"}).status, 0);
  ASSERT_TRUE(desk.await("began"));
  std::filesystem::rename(desk / "r", desk / "elsewhere");
  desk.write("all.go", "");
  const Finished waited = batch({"wait", "r"});
  EXPECT_EQ(waited.status, 1);
  EXPECT_THAT(waited.out, HasSubstr("its folder was moved or deleted while it ran"));
}

TEST_F(Named, AWaitOutlastsARestartAndARetryRunsOnlyWhatFailed) {
  desk.write("b.bad", "");
  ASSERT_EQ(submit({"--out", "r", "a", "b"}).status, 0);
  Command watch = desk.start({kStoker, "batch", "watch", "r", "--json"});
  ASSERT_TRUE(eventually([&] { return watch.output().find(R"("running":1)") != std::string::npos; }));
  stop();
  desk.write("all.go", "");
  start();
  const Finished watched = watch.wait();
  EXPECT_EQ(watched.status, 1) << watched.err;
  EXPECT_THAT(watched.out, HasSubstr(R"("failures":[{"name":"b","message":"exit status 3")"));
  EXPECT_EQ(batch({"output", "r", "b", "--stderr"}).out, "broken\n");

  desk.write("log", "");
  ASSERT_TRUE(remove_tree(desk / "b.bad") && remove_tree(desk / "a"));
  EXPECT_EQ(batch({"retry", "r"}).out, "Queued 1 task of the batch r.\n");
  EXPECT_EQ(batch({"wait", "r"}).status, 0);
  EXPECT_EQ(desk.read("log"), "b began\n");
  EXPECT_THAT(batch({"retry", "r"}).out, HasSubstr("no task to retry"));
}

TEST_F(Named, APauseOrACancelTouchesNoOtherBatch) {
  ASSERT_EQ(submit({"--out", "r", "a", "b"}).status, 0);
  ASSERT_TRUE(desk.await("a began"));
  ASSERT_EQ(submit({"--out", "r/inner", "c"}).status, 0);
  EXPECT_THAT(batch({"pause", "r", "--json"}).out, HasSubstr(R"("tasks": 2)"));
  EXPECT_TRUE(becomes("r", "0 of 2 done, 2 paused"));
  desk.write("c.go", "");
  EXPECT_EQ(batch({"wait", "inner"}).status, 0);
  EXPECT_EQ(batch({"resume", "r"}).status, 0);
  EXPECT_TRUE(becomes("r", "0 of 2 done, 1 running, 1 waiting"));
  EXPECT_EQ(batch({"cancel", "r"}).out, "Cancelled 2 tasks of the batch r.\n");
  EXPECT_EQ(batch({"wait", "r"}).status, 1);
  EXPECT_TRUE(becomes("r", "0 of 2 done, 2 cancelled"));
  EXPECT_TRUE(becomes("inner", "1 of 1 done"));
  desk.write("all.go", "");
  EXPECT_EQ(batch({"retry", "r"}).status, 0);
  EXPECT_EQ(batch({"wait", "r"}).status, 0);
}

TEST_F(Named, ARunningTasksOutputCanBeFollowedToItsEnd) {
  ASSERT_EQ(submit({"--out", "r", "a", "b"}).status, 0);
  Command follower = desk.start({kStoker, "batch", "output", "r", "b", "--follow"});
  EXPECT_TRUE(eventually([&] { return batch({"output", "r"}).out == "a began\n"; }));
  EXPECT_EQ(batch({"output", "r", "a#1", "--json"}).out, R"({"task":"a","ended":false,"text":"a began\n"})"
                                                         "\n");
  EXPECT_THAT(batch({"output", "r", "../data"}).err, HasSubstr("has no task"));
  desk.write("all.go", "");
  EXPECT_EQ(follower.wait().out, "b began\nb ended\n");
}

TEST_F(Named, ASweepRunsInItsCallersFolderAndEnvironmentAndAHaltedOneIsRetried) {
  desk.environment["GREETING"] = "hello";
  desk.write("2.bad", "");
  const Finished submitted =
      desk.stoker({"sweep", "--name", "grid", "--out", "r", "--halt-after", "1", "--set", "n=1,2,3", "--",
                   "sh", "-c", R"(test ! -e "$0.bad" && echo "$GREETING $0")", "{n}"});
  ASSERT_EQ(submitted.status, 0) << submitted.err;
  EXPECT_EQ(batch({"wait", "grid"}).status, 1);
  EXPECT_TRUE(becomes("grid", "1 of 3 done, 1 failed, 1 held"));
  ASSERT_TRUE(remove_tree(desk / "2.bad"));
  EXPECT_EQ(batch({"retry", "grid"}).out, "Queued 2 tasks of the batch grid.\n");
  EXPECT_EQ(batch({"wait", "grid"}).status, 0);
  EXPECT_EQ(desk.read("r/n=3/stdout.txt"), "hello 3\n");
  EXPECT_THAT(desk.read("r/tasks.csv"), AllOf(HasSubstr("3,3,done"), Not(HasSubstr("failed"))));
}

TEST_F(Named, AFolderOfResultsCountsOnlyForWhoeverWorkedThereLast) {
  const auto sweep = [&](const Words& options, const std::string& word) {
    return desk.stoker(Words{"sweep", "--class", "cpu", "--out", "r"} + options +
                       Words{"--", "echo", word, "{a}"});
  };
  ASSERT_EQ(sweep({"--set", "a=1"}, "old").status, 0);
  EXPECT_EQ(sweep({"--submit", "--set", "a=1"}, "new").status, 2);
  ASSERT_EQ(sweep({"--submit", "--again", "--set", "a=1"}, "new").status, 0);
  ASSERT_EQ(batch({"wait", "r"}).status, 0);
  EXPECT_THAT(sweep({"--set", "a=1"}, "old").err, HasSubstr("belongs to a batch of a daemon"));
  EXPECT_EQ(sweep({"--set", "a=2"}, "old").status, 0) << "other folders are free";
  EXPECT_EQ(desk.read("r/a=1/stdout.txt"), "new 1\n");

  ASSERT_EQ(sweep({"--again", "--set", "a=1"}, "old").status, 0);
  EXPECT_EQ(sweep({"--submit", "--set", "a=1"}, "new").status, 2);
  EXPECT_THAT(sweep({"--set", "a=1"}, "old").out, HasSubstr("1 skipped"));
}

TEST_F(Named, AQueuedTaskLeavesAloneWhatAForegroundBatchHasMadeMeanwhile) {
  const Words sweep{"sweep", "--class", "cpu", "--out", "r"};
  ASSERT_EQ(desk.stoker({"pause"}).status, 0);
  ASSERT_EQ(desk.stoker(sweep + Words{"--submit", "--", "false"}).status, 0);
  ASSERT_EQ(desk.stoker(sweep + Words{"--", "echo", "good"}).status, 0);
  ASSERT_EQ(desk.stoker({"resume"}).status, 0);
  const Finished waited = batch({"wait", "r"});
  EXPECT_EQ(waited.status, 1);
  EXPECT_THAT(waited.out, HasSubstr("another batch has taken over"));
  EXPECT_EQ(desk.read("r/task/stdout.txt"), "good\n");
}

TEST_F(Named, AWaitFailsIfAnEditHasOutdatedAResultUntilThatIsRedoneOrKept) {
  const Words both{"--out", "r", "a", "b"};
  desk.write("a.go", "");
  ASSERT_EQ(submit(both).status, 0);
  ASSERT_TRUE(desk.await("b began"));
  desk.write("a", "c");
  desk.write("all.go", "");
  const Finished waited = batch({"wait", "r"});
  EXPECT_EQ(waited.status, 1);
  EXPECT_THAT(waited.err, HasSubstr("/a has changed since the batch was submitted, which outdates 1 result"));
  EXPECT_EQ(batch({"retry", "r"}).status, 1);
  desk.write("b", "d");
  EXPECT_THAT(batch({"wait", "r"}).err, HasSubstr("outdates 2 results"));

  ASSERT_EQ(submit(both + Words{"--keep"}).status, 0);
  EXPECT_EQ(batch({"wait", "r"}).status, 0);
  EXPECT_THAT(desk.read("r/a/stdout.txt"), HasSubstr("a ended"));
  ASSERT_EQ(submit(both).status, 0);
  EXPECT_EQ(batch({"wait", "r"}).status, 0);
  EXPECT_THAT(desk.read("r/a/stdout.txt"), HasSubstr("c ended"));
}

TEST_F(Named, ARetryAcceptsWhatWasDoneBeforeTheProgramWasMended) {
  for (const char* name : {"all.go", "b.bad"}) desk.write(name, "");
  ASSERT_EQ(submit({"--out", "r", "a", "b"}).status, 0);
  ASSERT_EQ(batch({"wait", "r"}).status, 1);
  desk.script("app", "true");
  ASSERT_EQ(batch({"retry", "r"}).status, 0);
  EXPECT_EQ(batch({"wait", "r"}).status, 0);
}

TEST_F(Named, ARetryGivesTheNotesOfASubmission) {
  ASSERT_EQ(desk.stoker({"sweep", "--submit", "--out", "r", "--set", "n=1,2", "--", "false"}).status, 0);
  ASSERT_EQ(batch({"wait", "r"}).status, 1);
  EXPECT_THAT(batch({"retry", "r"}).err, HasSubstr("the command does not use {n}"));
}

TEST_F(Named, ASubmittedBatchKeepsToItsCallersCudaVisibleDevices) {
  stop();
  desk.use_rig("two-nvidia");
  desk.environment["STOKER_DIR"] = desk / "data";
  start();
  desk.script("app", R"(echo "$2")");
  desk.environment["CUDA_VISIBLE_DEVICES"] = "1";
  ASSERT_EQ(submit({"--out", "r", "a", "b"}).status, 0);
  EXPECT_EQ(batch({"wait", "r"}).status, 0);
  EXPECT_EQ(desk.read("r/a/stdout.txt") + desk.read("r/b/stdout.txt"), "1\n1\n");
}

}  // namespace
}  // namespace stoker::test
