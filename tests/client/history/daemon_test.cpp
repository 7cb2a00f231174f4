#include "tests/client/operations/console.h"

namespace stoker::test {
namespace {

class DaemonHistory : public Console {
 protected:
  [[nodiscard]] bool await_tasks(int count) {
    return soon([&] { return call("<stoker_history/>").integer_of("total") == count; });
  }
  xml::Element task(const std::string& name) {
    return call("<stoker_history_task><name>" + name + "</name></stoker_history_task>");
  }
  /// The causes of a card's gaps, and the apps of its other spans.
  Words timeline_of(const std::string& card) {
    Words words;
    for (const xml::Element& one :
         call("<stoker_timeline><card>" + card + "</card></stoker_timeline>").children) {
      for (const xml::Element* span : one.find_all("spans"))
        words.push_back(span->text_of("cause") + span->text_of("app"));
    }
    return words;
  }
};

TEST_F(DaemonHistory, KeepsABatchsTasksWithTheirCardsAndEnergyOverARestart) {
  EXPECT_THAT(says({"history"}), HasSubstr("No task has ended yet"));
  submit();
  desk.write("all.go", "");
  ASSERT_TRUE(await_tasks(2));
  const std::string card = task("a").text_of("cards");
  ASSERT_TRUE(soon([&] { return task("a").real_of("energy_joules") > 0; }));
  ASSERT_TRUE(soon([&] { return timeline_of(card).back() == "no_tasks"; }));
  EXPECT_THAT(timeline_of(card), testing::Contains("scripted_app"));
  EXPECT_GT(call("<stoker_timeline/>").find("cards")->find("readings")->real_of("temperature_celsius"), 0);

  stop();
  start();
  EXPECT_THAT(says({"history", "--batch", "r"}), HasSubstr("2 tasks, which used ~"));
  EXPECT_THAT(says({"history", "a"}), HasSubstr("1 at a time"));
  EXPECT_THAT(says({"history", "--card", "4090", "--json"}), HasSubstr("\"total\": 1,"));
  EXPECT_THAT(says({"history", "--until", "1d"}), HasSubstr("No task matches"));
  EXPECT_THAT(says({"history", "--since", "2026-02-30"}), HasSubstr("--since cannot be"));
  EXPECT_THAT(says({"stats"}),
              testing::AllOf(HasSubstr("RTX 4090"), HasSubstr("scripted_app"), HasSubstr("ENERGY/TASK")));
  EXPECT_THAT(says({"stats", "--by", "project", "--csv"}), HasSubstr("\n,,,local,,2,2,0,0,"));
  EXPECT_THAT(says({"stats", "--by", "week"}), HasSubstr("give one of day, card, project, app"));
}

TEST_F(DaemonHistory, KeepsTheCardOfATaskWithAnOddName) {
  desk.write("lat\xe9n\x01", "");
  desk.script("app", "cp in out");
  ASSERT_EQ(desk.stoker({"submit", "--class", "cuda", "--out", "r", "./app", "lat\xe9n\x01"}).status, 0);
  ASSERT_TRUE(await_tasks(1));
  EXPECT_THAT(call("<stoker_history/>").find("tasks")->text_of("card_name"), HasSubstr("NVIDIA"));
}

TEST_F(DaemonHistory, KeepsAFailedTasksStderrAndNoFormula) {
  desk.write("=cmd", "");
  desk.script("fails", "seq 10000 >&2; exit 3");
  ASSERT_EQ(desk.stoker({"submit", "--out", "r", "./fails", "=cmd"}).status, 0);
  ASSERT_TRUE(await_tasks(1));
  EXPECT_THAT(says({"history", "=cmd"}),
              testing::AllOf(HasSubstr("failed (exit status 3)"), HasSubstr("  | 9000\n  | 9001\n"),
                             Not(HasSubstr("| 1000\n"))));
  EXPECT_THAT(says({"history", "--failed", "--csv"}), HasSubstr("\n1,'=cmd#1,local,fails,r,failed,3,"));
}

TEST_F(DaemonHistory, KeepsAProjectsTasksBeyondTheProjectAndWritesItsJobLog) {
  server.to_say.push_back(
      server.version("echo 'caf\u00e9 <b>' >&2; [ \"$1\" = lazy ] || echo result > $(resolve out); touch "
                     "boinc_finish_called") +
      server.task("good") + server.task("lazy", {.workunit = "<command_line>lazy</command_line>"}));
  attach();
  ASSERT_TRUE(await_tasks(2));
  call("<project_detach><project_url>" + server.url() + "</project_url></project_detach>");
  ASSERT_TRUE(tasks_become(""));
  EXPECT_EQ(task("good").text_of("outcome"), "done");
  EXPECT_EQ(task("lazy").text_of("outcome"), "failed");
  EXPECT_THAT(task("lazy").text_of("message"), HasSubstr("the app did not write it"));
  EXPECT_EQ(task("lazy").text_of("stderr"), "caf\u00e9 <b>");
  Words logs;
  for (const Path& file : list_folder(desk / "data")) {
    if (file.filename().native().starts_with("job_log_127.0.0.1_")) logs.push_back(desk.read(file));
  }
  EXPECT_THAT(logs, testing::ElementsAre(testing::AllOf(HasSubstr(" nm good et "), Not(HasSubstr("lazy")))));
}

TEST_F(DaemonHistory, OneThatCannotBeWrittenCostsNoTask) {
  stop();
  ASSERT_TRUE(remove_tree(desk / "data/history.db") && make_folders(desk / "data/history.db"));
  start();
  submit();
  desk.write("all.go", "");
  ASSERT_TRUE(tasks_become(""));
  EXPECT_EQ(desk.read("r/a/out"), "a");
  EXPECT_THAT(says({"history"}), HasSubstr("history.db"));
  EXPECT_TRUE(
      eventually([&] { return daemon->output().find("history is not being written") != std::string::npos; }));
  ASSERT_TRUE(remove_tree(desk / "data/history.db"));
  EXPECT_TRUE(await_tasks(2));
}

TEST_F(DaemonHistory, CanBeSwitchedOff) {
  desk.write("data/stoker.xml", "<stoker><history_days>0</history_days></stoker>");
  ASSERT_EQ(desk.stoker({"config", "reload"}).status, 0);
  EXPECT_THAT(says({"stats"}), HasSubstr("the history is off"));
}

TEST(BatchEnergy, IsInTheSummaryOfARun) {
  Desk desk{{"a"}};
  desk.use_rig(replace_all(rig_text("one-nvidia"), "\"clock_mhz\"",
                           "\"energy_counter\": true, \"power_watts\": 200, \"clock_mhz\""));
  // A batch that ends before its first reading has no figure, so the task is made longer until one has come.
  std::string report;
  int seconds = 0;
  ASSERT_TRUE(eventually([&] {
    desk.script("app", fmt::format("sleep {}", ++seconds));
    report = desk.run({"--json", "--class", "cuda", "./app", "a"}).out;
    return report.find("\"energy_joules\": null") == std::string::npos;
  }));
  const double joules = parse_real(between(report, "\"energy_joules\":", ",").value()).value();
  EXPECT_GT(joules, 0) << report;
}

}  // namespace
}  // namespace stoker::test
