// `stoker sweep`, and the flags that it shares with `stoker run`.
#include <csignal>
#include <set>

#include "tests/client/batch/desk.h"

namespace stoker::test {
namespace {

class Sweeps : public testing::Test {
 protected:
  Sweeps() { desk_.hide_cards(); }

  [[nodiscard]] Finished sweep(const Words& words) const {
    return desk_.stoker(Words{"sweep", "--out", "r"} + words);
  }
  /// One task at a time, on the one card.
  void take_turns() { desk_.use_rig("one-nvidia"); }

  /// Those columns of `tasks.csv`, for cells without commas.
  [[nodiscard]] Words listed(std::size_t columns) const {
    Words lines;
    const std::string text = desk_.read("r/tasks.csv");
    for (const std::string_view line : split(trim(text), '\n')) {
      const auto cells = split(line, ',');
      lines.push_back(join(Words{cells.begin(), cells.begin() + static_cast<long>(columns)}, ","));
    }
    return lines;
  }

  Desk desk_;
};

TEST_F(Sweeps, RunAGridWhereTheUserStandsAndOnlyNewPointsOfAWiderOne) {
  desk_.environment["MINE"] = "inherited";
  desk_.script("app", R"sh(echo "$1 $2" >> log; echo "$# $3 $MINE $SEED $(pwd)" > "$4/result"; echo said)sh");
  const Words command{"--env", "SEED=s{seed}", "--", "./app", "{lr}", "{seed}", "{index}", "{out}"};
  const Finished first = sweep(Words{"--set", "lr=0.1,0.2", "--set", "seed=1,2"} + command);
  ASSERT_EQ(first.status, 0) << first.err;
  EXPECT_EQ(desk_.read("r/lr=0.2,seed=1/result"),
            fmt::format("4 3 inherited s1 {}\n", desk_.path().native()));
  EXPECT_EQ(desk_.read("r/lr=0.2,seed=1/stdout.txt"), "said\n");

  EXPECT_THAT(sweep(Words{"--set", "seed=0,1,2", "--set", "lr=0.2"} + command).out,
              HasSubstr("1 done, 0 failed, 2 skipped"));
  EXPECT_EQ(desk_.logged("0.2 1"), 1);
  EXPECT_THAT(listed(4),
              testing::ElementsAre("index,lr,seed,outcome", "1,0.1,1,done earlier", "2,0.1,2,done earlier",
                                   "3,0.2,1,done", "4,0.2,2,done", "5,0.2,0,done"));
}

TEST_F(Sweeps, ValuesStayText) {
  const Words values{"$(touch hit)", "a b'\"", "../../up", "{index}", "=cmd|x", "latin\xE9", "same", "same"};
  desk_.write("list", join(values, "\r\n") + "\r\n\r\n");
  desk_.script("app", R"(printf '%s\n' "$1" >> log)");
  ASSERT_EQ(sweep({"--lines", "list", "--", "./app", "{line}"}).status, 0);
  for (const std::string& value : values) EXPECT_EQ(desk_.logged(value), value == "same" ? 2 : 1) << value;
  EXPECT_FALSE(path_exists(desk_ / "hit"));
  EXPECT_THAT(desk_.read("r/tasks.csv"), HasSubstr("\n5,'=cmd|x,done,"));
  EXPECT_THAT(sweep({"--again", "--dry-run", "--lines", "list", "--", "sh", "-c", "echo {line}"}).err,
              HasSubstr("sh will read the value \"$(touch hit)\" as part of its script"));
}

TEST_F(Sweeps, ACommentInATableMakesNoNewPoint) {
  desk_.write("t.csv", "n;note\r\n1;first\r\n");
  const Words words{"--table", "t.csv", "--", "echo", "{n}"};
  ASSERT_EQ(sweep(words).status, 0);
  desk_.write("t.csv", "n;note\r\n2;new\r\n1;better\r\n");
  EXPECT_THAT(sweep(words).out, HasSubstr("1 done, 0 failed, 1 skipped"));
  EXPECT_THAT(listed(4), testing::ElementsAre("index,n,note,outcome", "1,1,better,done", "2,2,new,done"));
}

TEST_F(Sweeps, ADryRunShowsWhatIsLeftAndWritesNothing) {
  const Words command{"--", "/bin/sh", "-c", "echo $0", "{x}"};
  EXPECT_THAT(sweep(Words{"--dry-run", "--set", "x=it's"} + command).out,
              testing::EndsWith("/sh -c 'echo $0' 'it'\\''s'\n"));
  EXPECT_FALSE(path_exists(desk_ / "r"));
  ASSERT_EQ(sweep(Words{"--set", "x=1"} + command).status, 0);
  const Finished shown = sweep(Words{"--dry-run", "--set", "x=1,2"} + command);
  EXPECT_THAT(shown.out, testing::MatchesRegex("[^\n]* 2\n"));
  EXPECT_THAT(shown.err, HasSubstr("Would run 1 task of class cpu, and skip 1"));
  EXPECT_FALSE(path_exists(desk_ / "r/x=2"));
}

TEST_F(Sweeps, EachTaskSeesOnlyItsCard) {
  desk_.use_rig("two-nvidia");
  desk_.script(
      "app",
      R"(echo "$CUDA_VISIBLE_DEVICES $1"; echo >> log; until [ $(wc -l < log) -ge 2 ]; do sleep 0.01; done)");
  const auto seen = [&](const Words& options) {
    EXPECT_EQ(sweep(options + Words{"--again", "--set", "n=1,2", "--", "./app", "{device}"}).status, 0);
    return std::set{desk_.read("r/n=1/stdout.txt"), desk_.read("r/n=2/stdout.txt")};
  };
  const auto both = seen({});
  EXPECT_THAT(both,
              testing::AllOf(testing::SizeIs(2), testing::Each(testing::MatchesRegex("GPU-[-0-9a-f]+ 0\n"))));
  EXPECT_THAT(desk_.read("r/tasks.csv"), HasSubstr(",NVIDIA "));
  auto chosen = seen({"--cards", "1"});
  EXPECT_EQ(chosen.size(), 1);
  chosen.merge(seen({"--cards", "0"}));
  EXPECT_EQ(chosen, both);
}

TEST_F(Sweeps, SayWhenCardsCannotBeHidden) {
  desk_.use_rig("intel-igpu-arc");
  EXPECT_THAT(sweep({"--dry-run", "--", "true"}).err, HasSubstr("these may all take the first"));
  EXPECT_THAT(sweep({"--dry-run", "--", "true", "{device}"}).err, Not(HasSubstr("note:")));
}

TEST_F(Sweeps, RefuseWhatCannotBeMeant) {
  take_turns();
  desk_.script("app", "echo ran >> log");
  const std::vector<std::pair<Words, std::string>> cases{
      {{"--set", "a=1"}, "there is no command"},
      {{"--set", "a=1", "./app"}, "the command follows `--`"},
      {{"--set", "a", "--", "./app"}, "write NAME=A,B"},
      {{"--set", "a=1", "--set", "a=2", "--", "./app", "{a}"}, "a is given values twice"},
      {{"--set", "out=1", "--", "./app"}, "{out} is each task's folder"},
      {{"--set", "seed=1", "--", "./app", "--seed={sed}"}, "{sed} has no value; did you mean {seed}?"},
      {{"--set", "Batch Size=1", "--", "./app", "{batch size}"}, "did you mean {Batch Size}?"},
      {{"--set", "opt.wd=1", "--", "./app", "{opt.wdd}"}, "did you mean {opt.wd}?"},
      {{"--set", "größe=1", "--", "./app", "{grösse}"}, "{grösse} has no value"},
      {{"--set", "a=1", "--", "./app", "{}"}, "write {a}"},
      {{"--set", "a=1", "--", "./app {a}"}, "leave out the quotes"},
      {{"--set", "a=1", "--", "./{a}"}, "the program is the same for every point"},
      {{"--", "A=1", "./app"}, "write --env A=1"},
      {{"--lines", "/dev/null", "--", "./app"}, "has no lines"},
      {{"--cards", "7", "--", "./app"}, "this host has no card \"7\""},
      {{"--video-memory", "1T", "--", "./app"}, "of video memory"},
      {{"--video-memory", "8", "--", "./app"}, "write a size such as"},
      {{"--memory", "900T", "--", "./app"}, "--memory cannot be"},
      {{"--cpus", "100000", "--", "./app"}, "--cpus cannot be"},
      {{"--time-limit", "5", "--", "./app"}, "write a time such as"},
      {{"--env", "CUDA_VISIBLE_DEVICES=0", "--", "./app"}, "use --cards"},
  };
  for (const auto& [words, message] : cases) {
    const Finished done = sweep(words);
    EXPECT_EQ(done.status, 2) << message;
    EXPECT_THAT(done.err, HasSubstr(message));
  }
  desk_.write("r/tasks.csv", "mine");
  EXPECT_THAT(sweep({"--", "./app"}).err, HasSubstr("tasks.csv would be written over"));
  EXPECT_EQ(desk_.logged("ran"), 0);
}

TEST_F(Sweeps, RetryFromACleanFolderAndHaltAfterFailures) {
  take_turns();
  desk_.script("app", R"(echo $1 >> log; echo line >> "$2/result"
case $1 in flaky) [ $(grep -c flaky log) -eq 2 ];; bad*) [ -e mended ];; esac)");
  const Words command{"--", "./app", "{x}", "{out}"};
  EXPECT_EQ(sweep(Words{"--retries", "2", "--set", "x=flaky,bad"} + command).status, 1);
  EXPECT_EQ(desk_.read("r/x=flaky/result"), "line\n");
  EXPECT_EQ(desk_.logged("flaky"), 2);
  EXPECT_EQ(desk_.logged("bad"), 3);

  const Words halting = Words{"--halt-after", "2", "--set", "x=flaky,bad,bad2,good"} + command;
  EXPECT_EQ(sweep(halting).status, 1);
  EXPECT_THAT(listed(3), testing::ElementsAre("index,x,outcome", "1,flaky,done", "2,bad,failed",
                                              "3,bad2,failed", "4,good,unfinished"));
  EXPECT_EQ(desk_.logged("good"), 0);
  desk_.write("mended", "");
  EXPECT_THAT(sweep(halting).out, HasSubstr("3 done, 0 failed, 1 skipped"));
}

TEST_F(Sweeps, ATaskOverItsTimeLimitFails) {
  const Finished done = sweep({"--time-limit", "0.1s", "--", "sleep", "600"});
  EXPECT_EQ(done.status, 1);
  EXPECT_THAT(done.out, HasSubstr("of run time, and its bound is 0.1 s"));
}

TEST_F(Sweeps, AnInterruptedTaskStartsCleanUnlessItIsResumable) {
  desk_.script("app", R"(echo step >> "$1/state"; echo began >> log; until [ -e go ]; do sleep 0.01; done)");
  for (const bool resumable : {false, true}) {
    ASSERT_TRUE(remove_tree(desk_ / "r") && remove_tree(desk_ / "go") && remove_tree(desk_ / "log"));
    const Words words = (resumable ? Words{"--resumable"} : Words{}) + Words{"--", "./app", "{out}"};
    Command first = desk_.start(Words{kStoker, "sweep", "--out", "r"} + words);
    ASSERT_TRUE(desk_.await("began"));
    first.signal(SIGINT);
    EXPECT_EQ(first.wait().status, 130);
    EXPECT_THAT(listed(2), testing::ElementsAre("index,outcome", "1,unfinished"));
    desk_.write("go", "");
    EXPECT_EQ(sweep(words).status, 0);
    EXPECT_EQ(desk_.read("r/task/state"), resumable ? "step\nstep\n" : "step\n");
  }
}

TEST_F(Sweeps, AnEditedFileRedoesItsTasksButALogDoesNot) {
  desk_.write("train.sh", R"(echo ran >> "$3"; cat "${1#--config=}" "$2"/deep/*)");
  for (const char* name : {"a.yaml", "b.yaml", "data/deep/part", "log"}) desk_.write(name, "1\n");
  const Words words{"--set", "c=a,b", "--", "sh", "train.sh", "--config={c}.yaml", "data", "log"};
  ASSERT_EQ(sweep(words).status, 0);
  const Finished repeated = sweep(words);
  EXPECT_THAT(repeated.out, HasSubstr("2 skipped"));
  EXPECT_THAT(repeated.err, HasSubstr("the tasks seem to write to log"));

  desk_.write("a.yaml", "2\n");
  desk_.write("b.yaml", "1\n");
  EXPECT_THAT(sweep(words).out, HasSubstr("1 done, 0 failed, 1 skipped"));
  desk_.write("data/deep/second", "3\n");
  EXPECT_THAT(sweep(words).err, HasSubstr("data has changed, so 2 tasks will be done again"));
  EXPECT_EQ(desk_.read("r/c=a/stdout.txt"), "2\n1\n3\n");
  desk_.write("train.sh", "exit 1");
  EXPECT_THAT(sweep(Words{"--keep"} + words).err,
              HasSubstr("train.sh has changed, but --keep skips 2 tasks"));
  EXPECT_EQ(sweep(words).status, 1);
}

TEST_F(Sweeps, AnEditWhileATaskRunsIsNotTakenForItsOutput) {
  take_turns();
  desk_.write("config", "old\n");
  desk_.script("app", R"(cat "$1"; echo began >> log; until [ -e go ]; do sleep 0.01; done)");
  const Words words{"--set", "n=1,2", "--", "./app", "config", "{n}"};
  Command first = desk_.start(Words{kStoker, "sweep", "--out", "r"} + words);
  ASSERT_TRUE(desk_.await("began"));
  desk_.write("config", "newer\n");
  desk_.write("go", "");
  const Finished mixed = first.wait();
  EXPECT_EQ(mixed.status, 1);
  EXPECT_THAT(mixed.out, HasSubstr("config has changed while the batch ran, which outdates 1 result"));
  ASSERT_EQ(sweep(words).status, 0);
  EXPECT_EQ(desk_.read("r/n=1/stdout.txt"), "newer\n");
}

TEST_F(Sweeps, AFileThatAppearsBeforeItsTaskStartsIsWatched) {
  take_turns();
  desk_.script("app", R"(if [ "$1" = c1.yaml ]; then echo old > c2.yaml; else cat "$1"; fi)");
  const Words words{"--set", "n=1,2", "--", "./app", "c{n}.yaml"};
  ASSERT_EQ(sweep(words).status, 0);
  desk_.write("c2.yaml", "newer\n");
  ASSERT_EQ(sweep(words).status, 0);
  EXPECT_EQ(desk_.read("r/n=2/stdout.txt"), "newer\n");
}

TEST_F(Sweeps, AFolderInALongerArgumentIsWatchedUnlessItIsTheCurrentOne) {
  desk_.write("data/x", "old\n");
  const Words words{"--", "sh", "-c", "grep -rh . data"};
  ASSERT_EQ(sweep(words).status, 0);
  desk_.write("unrelated", "");
  EXPECT_THAT(sweep(words).out, HasSubstr("1 skipped"));
  desk_.write("data/x", "newer\n");
  ASSERT_EQ(sweep(words).status, 0);
  EXPECT_EQ(desk_.read("r/task/stdout.txt"), "newer\n");
}

TEST_F(Sweeps, NoTaskResumesOverInputThatChangedAfterItsStop) {
  desk_.script("app", R"(cat data/x >> "$1/state"; echo began >> log; until [ -e go ]; do sleep 0.01; done)");
  for (const char* given : {"data", "data/x"}) {
    ASSERT_TRUE(remove_tree(desk_ / "r") && remove_tree(desk_ / "go") && remove_tree(desk_ / "log"));
    desk_.write("data/x", "1\n");
    const Words words{"--resumable", "--", "./app", "{out}", given};
    Command first = desk_.start(Words{kStoker, "sweep", "--out", "r"} + words);
    ASSERT_TRUE(desk_.await("began"));
    first.signal(SIGINT);
    EXPECT_EQ(first.wait().status, 130);
    desk_.write("data/x", "1\n2\n");
    desk_.write("go", "");
    const Finished second = sweep(words);
    EXPECT_EQ(second.status, 0);
    EXPECT_THAT(second.err, Not(HasSubstr("seem to write")));
    EXPECT_EQ(desk_.read("r/task/state"), "1\n2\n") << given;
  }
}

TEST_F(Sweeps, AGoodResultStaysUntilItsReplacementIsGood) {
  desk_.script("app", R"sh(cat version > "$1/result"; touch "$1/only-$(cat version)"; [ ! -e broken ])sh");
  const Words words{"--again", "--", "./app", "{out}"};
  desk_.write("version", "1");
  ASSERT_EQ(sweep(words).status, 0);
  desk_.write("r/task/my/notes", "mine");
  desk_.write("version", "2");
  desk_.write("broken", "");
  EXPECT_THAT(sweep(words).out, HasSubstr("Its earlier result has been kept"));
  EXPECT_EQ(desk_.read("r/task/result"), "1");
  EXPECT_EQ(sweep({"--", "./app", "{out}"}).status, 1) << "the old result does not pass for the new one";

  ASSERT_TRUE(remove_tree(desk_ / "broken"));
  ASSERT_EQ(sweep(words).status, 0);
  EXPECT_EQ(desk_.read("r/task/result"), "2");
  EXPECT_EQ(desk_.read("r/task/my/notes"), "mine");
  EXPECT_FALSE(path_exists(desk_ / "r/task/only-1"));
}

TEST_F(Sweeps, ALinkMadeFromOutSurvivesAReplacement) {
  const Words words{"--again", "--", "sh", "-c", R"(echo 3 > "$0/third"; ln -s "$0/third" "$0/best")",
                    "{out}"};
  desk_.write("r/task/old", "");
  const Finished done = sweep(words);
  ASSERT_EQ(done.status, 0) << done.err;
  EXPECT_THAT(done.err, HasSubstr("did not make the files in 1 folder"));
  EXPECT_EQ(desk_.read("r/task/best"), "3\n");
}

TEST_F(Sweeps, WhatATaskLeavesRunningMayFinishOrFailsTheTask) {
  desk_.script("app", R"sh((while [ "$(cut -d' ' -f3 /proc/$$/stat)" != Z ]; do sleep 0.01; done
    [ "$1" = brief ] || sleep 600; echo whole > "$2/result") &)sh");
  const Finished done = sweep({"--class", "cpu", "--set", "job=brief,long", "--", "./app", "{job}", "{out}"});
  EXPECT_EQ(desk_.read("r/job=brief/result"), "whole\n");
  EXPECT_THAT(listed(3), testing::ElementsAre("index,job,outcome", "1,brief,done", "2,long,failed"));
  EXPECT_THAT(done.out, HasSubstr("left processes running"));
}

TEST_F(Sweeps, AFileThatChangedUnderEveryTaskIsNamedAndALaterEditIsSeen) {
  desk_.write("config", "old\n");
  desk_.script("app", R"(cat "$1"; echo began >> log; until [ -e go ]; do sleep 0.01; done)");
  const Words words{"--", "./app", "config"};
  Command first = desk_.start(Words{kStoker, "sweep", "--out", "r"} + words);
  ASSERT_TRUE(desk_.await("began"));
  desk_.write("config", "newer\n");
  desk_.write("go", "");
  EXPECT_THAT(first.wait().out, HasSubstr("the tasks seem to write to config"));
  desk_.write("config", "newest\n");
  ASSERT_EQ(sweep(words).status, 0);
  EXPECT_EQ(desk_.read("r/task/stdout.txt"), "newest\n");
}

TEST_F(Sweeps, AResultOfAnotherSweepIsWatchedInAScript) {
  const Words words{"--", "sh", "-c", "cat runs/lr=1,seed=2/model; tail --file=runs/a=b 2> /dev/null; true"};
  for (const char* name : {"runs/lr=1,seed=2/model", "runs/a=b"}) desk_.write(name, "1");
  ASSERT_EQ(sweep(words).status, 0);
  for (const std::string name : {"runs/lr=1,seed=2/model", "runs/a=b"}) {
    desk_.write(name, "22");
    EXPECT_THAT(sweep(words).err, HasSubstr(name + " has changed"));
  }
}

TEST_F(Sweeps, ARetryThatResumesOverAnEditedScriptIsOutdated) {
  desk_.write("t.sh", R"([ -e tried ] || { touch tried; cp next t.sh; kill -KILL $$; })");
  desk_.write("next", "true");
  const Finished mixed = sweep({"--resumable", "--retries", "1", "--", "sh", "t.sh"});
  EXPECT_EQ(mixed.status, 1);
  EXPECT_THAT(mixed.out, HasSubstr("outdates 1 result"));
}

TEST_F(Sweeps, NoCheckpointIsGivenUpInSilence) {
  desk_.script("app", "kill -KILL $$");
  ASSERT_EQ(sweep({"--resumable", "--", "./app"}).status, 1);
  EXPECT_THAT(sweep({"--", "./app"}).err, HasSubstr("task began with --resumable"));
  desk_.script("app", "true");
  EXPECT_THAT(sweep({"--resumable", "--", "./app"}).err, HasSubstr("1 interrupted task will start over"));
}

TEST_F(Sweeps, ATaskWhoseFolderHasGoneIsNotDone) {
  const Finished done = sweep({"--", "rmdir", "{out}"});
  EXPECT_EQ(done.status, 1);
  EXPECT_THAT(done.out, HasSubstr("its folder was moved or deleted while it ran"));
}

}  // namespace
}  // namespace stoker::test
