#include <gmock/gmock.h>

#include "base/text.h"
#include "client/history/file/job_log.h"
#include "client/history/queries/queries.h"
#include "tests/support/scratch.h"

namespace stoker::client::history {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using Texts = std::vector<std::string>;

constexpr coproc::DeviceId kFirst{0x11}, kSecond{0x22};
constexpr Seconds kDay = std::chrono::days{1};

class HistoryOnDisk : public testing::Test {
 protected:
  HistoryOnDisk() { add({.cards = {{kFirst, "First"}, {kSecond, "Second"}}}); }

  HistoryFile::Report add(Entries entries) { return file.serve({std::move(entries)}, {}, bounds, now); }

  /// A task that has had the card to itself until now, at 100 W.
  void run(Entries& entries, const std::string& name, double seconds,
           Outcome::Kind kind = Outcome::Kind::kSucceeded, const std::string& app = "sieve",
           coproc::DeviceId card = kFirst) const {
    const TaskLabel task{"Prime", "https://prime.example/", app, "", name};
    const Seconds length{seconds};
    entries.begun.push_back({task, now - length, {card}});
    entries.spans.push_back({card, now - length, now, length, 1, task.project, app, name});
    entries.charges.push_back({card, task, now, length, length, 1, 100 * seconds});
    const bool fine = kind == Outcome::Kind::kSucceeded;
    entries.ended.push_back(
        {{task, {kind, fine ? 0 : 3, fine ? "" : "exit status 3", "", length}, said}, now});
  }
  template <class... Details>
  void run_one(const std::string& name, double seconds, Details... details) {
    now += Seconds{seconds};
    Entries entries;
    run(entries, name, seconds, details...);
    EXPECT_EQ(add(std::move(entries)).trouble, "");
  }

  /// The report, or an element called `error`.
  xml::Element ask(Result<Question> (*read)(const xml::Element&, Time), const std::string& arguments = "") {
    const auto answer =
        read(xml::parse("<a>" + arguments + "</a>", "").value(), now).and_then([&](const Question& question) {
          return file.serve({}, question, bounds, now).answer;
        });
    return answer ? xml::parse(*answer, "").value() : xml::Element{"error", answer.error().message};
  }
  static Texts each(const xml::Element& report, const char* record, const char* field) {
    Texts texts;
    for (const xml::Element* one : report.find_all(record)) texts.push_back(one->text_of(field));
    return texts;
  }
  Texts names(const std::string& arguments = "") {
    return each(ask(ask_for_tasks, arguments), "tasks", "name");
  }
  xml::Element total() { return *ask(ask_for_stats).find("total"); }

  test::Scratch data;
  HistoryFile file{data.path()};
  Bounds bounds;
  Time now = from_unix(1'800'000'000);
  std::string said = "oops";
};

TEST_F(HistoryOnDisk, FiltersSortsAndPages) {
  run_one("a_1", 30);
  run_one("ab1", 10, Outcome::Kind::kFailed, "Fold", kSecond);
  run_one("100% 'c'", 20, Outcome::Kind::kAborted);
  const std::vector<std::pair<std::string, Texts>> cases{
      {"", {"100% 'c'", "ab1", "a_1"}},
      {"<sort>run_seconds</sort><ascending/>", {"ab1", "100% 'c'", "a_1"}},
      {"<sort>app</sort><most>1</most><offset>2</offset>", {"ab1"}},
      {"<outcome>failed</outcome><outcome>done</outcome>", {"ab1", "a_1"}},
      {"<search>A_</search>", {"a_1"}},
      {"<search>% '</search>", {"100% 'c'"}},
      {"<search>fol</search>", {"ab1"}},
      {"<search>status 3</search><app>SIEVE</app>", {"100% 'c'"}},
      {"<card>00000022</card><project>prime</project>", {"ab1"}},
      {"<project>https://prime.example</project><until>1800000030</until>", {"a_1"}},
      {"<since>1800000041</since>", {"100% 'c'"}},
      {"<card>cpu</card>", {}},
      {"<project>prime.example</project><app>fold</app>", {"ab1"}},
      {"<project>http://Prime.example</project><app>fold</app>", {"ab1"}},
      {"<project>local</project>", {}},
      {"<project>' OR 1 --</project>", {}},
  };
  for (const auto& [arguments, wanted] : cases) EXPECT_EQ(names(arguments), wanted) << arguments;
  const xml::Element page = ask(ask_for_tasks, "<most>1</most>");
  EXPECT_EQ(page.integer_of("total"), 3);
  EXPECT_EQ(page.real_of("energy_joules"), 6000);
  for (const char* bad :
       {"<sort>id; DROP</sort>", "<since>soon</since>", "<card>x</card>", "<outcome>ok</outcome>"})
    EXPECT_THAT(ask(ask_for_tasks, bad).text, HasSubstr("cannot be")) << bad;
}

TEST_F(HistoryOnDisk, ShowsOneTaskWithWhateverItsAppSaid) {
  said = "one\n</stderr>\x1b[2J\xff";
  run_one("t#1", 5);
  run_one("t#2", 10, Outcome::Kind::kFailed);
  const xml::Element task = ask(ask_for_task, "<name>t</name>");
  EXPECT_EQ(task.text_of("name"), "t#2");
  EXPECT_EQ(task.text_of("stderr"), "one\n</stderr>\uFFFD[2J\uFFFD");
  EXPECT_EQ(task.text_of("setting"), "1 at a time");
  EXPECT_EQ(task.text_of("card_name"), "First");
  EXPECT_EQ(task.real_of("started"), 1'800'000'005);
  EXPECT_EQ(task.integer_of("namesakes"), 1);
  EXPECT_EQ(ask(ask_for_task, "<id>1</id>").text_of("stderr"), "");
  EXPECT_EQ(ask(ask_for_task, "<id>1</id>").text_of("name"), "t#1");
  EXPECT_THAT(ask(ask_for_task, "<id>9</id>").text, HasSubstr("has no task"));
}

TEST_F(HistoryOnDisk, EnergyAddsUpOverARestartAndAfterTheEnd) {
  const TaskLabel task{"Prime", "url", "sieve", "", "t"};
  add({.begun = {{task, now, {kFirst, kSecond}, 25}},
       .charges = {{kFirst, task, now, Seconds{40}, Seconds{10}, 2.5, 700, 0}}});
  file = HistoryFile{data.path()};
  add({.begun = {{task, now + Seconds{50}, {kFirst, kSecond}, 25}}, .ended = {{{task}, now + Seconds{60}}}});
  EXPECT_FALSE(ask(ask_for_task, "<id>1</id>").flag_of("energy_estimated"));
  add({.charges = {{.card = kFirst, .task = task, .until = now + Seconds{60}, .joules = 300, .doubt = 100}}});

  const xml::Element shown = ask(ask_for_task, "<id>1</id>");
  EXPECT_EQ(shown.real_of("energy_joules"), 1000);
  EXPECT_TRUE(shown.flag_of("energy_estimated"));
  EXPECT_EQ(shown.real_of("started"), to_unix(now));
  EXPECT_EQ(shown.text_of("setting"), "4 at once under MPS, with 25% of the card each");
  EXPECT_THAT(names("<card>00000022</card>"), ElementsAre("t"));
  EXPECT_EQ(total().real_of("joules_per_task"), 1000);
  EXPECT_EQ(total().real_of("tuning_gain"), 2.5);
}

TEST_F(HistoryOnDisk, SumsUpByCardAndAppAndDividesCredit) {
  const auto credit = [&](std::int64_t host, double all) {
    add({.credits = {{"Prime", "url", host, all, now}}});
  };
  credit(1, 5000);
  run_one("a", 20);
  run_one("b", 10);
  run_one("c", 10, Outcome::Kind::kSucceeded, "fold", kSecond);
  run_one("d", 10, Outcome::Kind::kFailed, "fold", kSecond);
  add({.charges = {{kFirst, {}, now, Seconds{10}, Seconds{10}, {}, 150}}});
  credit(1, 5400);
  credit(2, 9999);  // Another host's record.

  const xml::Element cards = ask(ask_for_stats, "<by>card</by>");
  const xml::Element& first = *cards.find("rows");
  EXPECT_THAT(each(cards, "rows", "failed"), ElementsAre("0", "1"));
  EXPECT_EQ(first.real_of("seconds_per_task"), 15);
  EXPECT_EQ(first.real_of("busy_share"), 0.75);
  EXPECT_EQ(first.real_of("joules_per_task"), 1500);
  EXPECT_EQ(first.real_of("idle_energy_joules"), 150);
  EXPECT_EQ(first.real_of("credit"), 300);
  EXPECT_TRUE(first.flag_of("credit_estimated"));
  EXPECT_EQ(total().real_of("credit"), 400);
  EXPECT_FALSE(total().flag_of("credit_estimated"));
  EXPECT_THAT(each(ask(ask_for_stats, "<by>app</by>"), "rows", "busy_share"),
              ElementsAre("0.333333", "0.500000"));
  EXPECT_THAT(each(ask(ask_for_stats, "<by>project</by><app>fold</app>"), "rows", "tasks"), ElementsAre("2"));
}

TEST_F(HistoryOnDisk, ARefusedUploadTurnsASuccessIntoAFailure) {
  run_one("t", 10);
  const Outcome refused{Outcome::Kind::kFailed, -115, "refused", "", Seconds{10}};
  add({.ended = {{{.label = {"Prime", "", "sieve", "", "t"}, .outcome = refused, .succeeded_at = now},
                  now + kDay}}});
  EXPECT_THAT(each(ask(ask_for_tasks), "tasks", "message"), ElementsAre("refused"));
  EXPECT_EQ(total().integer_of("done"), 0);
  EXPECT_EQ(total().integer_of("failed"), 1);
}

TEST_F(HistoryOnDisk, AProjectThatItLacksIsAMistake) {
  run_one("a", 10);
  EXPECT_EQ(ask(ask_for_stats, "<project>prime.example</project>").find("total")->integer_of("done"), 1);
  for (const auto read : {ask_for_tasks, ask_for_stats})
    EXPECT_THAT(ask(read, "<project>Prim</project>").text,
                HasSubstr("no project \"Prim\"; choose from Prime, local"));
}

TEST_F(HistoryOnDisk, ThinsATimelineAndLosesNoTask) {
  Entries entries;
  for (int n = 0; n < 200; ++n) {
    entries.spans.push_back(
        {.card = kFirst, .from = now, .to = now + Seconds{15}, .cause = "paused", .reason = "why"});
    now += Seconds{60};
    run(entries, fmt::format("t{}", n), 45, n == 7 ? Outcome::Kind::kFailed : Outcome::Kind::kSucceeded);
    entries.samples.push_back({kFirst, now, n == 7 ? 90 : 50, 100, 1, 6000});
  }
  add(std::move(entries));
  const xml::Element whole = *ask(ask_for_timeline).find("cards");
  EXPECT_EQ(whole.find_all("spans").size(), 400);
  EXPECT_EQ(whole.find_all("spans")[0]->text_of("reason"), "why");
  EXPECT_EQ(whole.find_all("spans")[15]->text_of("task"), "t7");
  EXPECT_EQ(whole.find_all("spans")[15]->integer_of("failed"), 1);
  for (const std::size_t most : {1, 2, 3, 50, 399}) {
    const xml::Element card = *ask(ask_for_timeline, fmt::format("<most>{}</most>", most)).find("cards");
    std::int64_t tasks = 0;
    for (const std::string& count : each(card, "spans", "tasks")) tasks += parse_integer(count).value_or(0);
    EXPECT_EQ(tasks, 200) << most;
    EXPECT_LE(card.find_all("spans").size(), most);
    EXPECT_LE(card.find_all("readings").size(), most);
    EXPECT_THAT(each(card, "readings", "max_temperature_celsius"), testing::Contains("90.000000"));
    EXPECT_EQ(card.real_of("busy_share"), 0.75);
    EXPECT_EQ(card.real_of("oldest"), 1'800'000'000);
    EXPECT_EQ(card.find("spans")->text_of("reason"), "why") << most;
    EXPECT_EQ(card.real_of("energy_joules"), 1'200'000);
  }
}

TEST_F(HistoryOnDisk, OldTasksGoAndTheirTotalsStay) {
  bounds.age = 10 * kDay;
  run_one("old", 10, Outcome::Kind::kFailed);
  now += 11 * kDay;
  run_one("new", 10);
  EXPECT_THAT(names(), ElementsAre("new"));
  EXPECT_THAT(each(*ask(ask_for_timeline, "<since>0</since>").find("cards"), "spans", "task"),
              ElementsAre("new"));
  EXPECT_THAT(each(ask(ask_for_stats, "<by>day</by>"), "rows", "failed"), ElementsAre("1", "0"));
}

TEST_F(HistoryOnDisk, AStormOfFailuresStaysWithinTheSizeAndCrowdsOutNoTask) {
  bounds.size = mib(1);
  said.assign(kStderrKept, 'x');
  for (int n = 0; n < 300; ++n) run_one(fmt::format("t{}", n), 1, Outcome::Kind::kFailed);
  EXPECT_EQ(ask(ask_for_tasks).integer_of("total"), 300);
  EXPECT_EQ(ask(ask_for_task, "<name>t299</name>").text_of("stderr"), said);

  Entries entries;
  for (int n = 0; n < 1500; ++n, now += Seconds{1}) run(entries, fmt::format("{:x<500}", n), 1);
  add(std::move(entries));
  EXPECT_THAT(ask(ask_for_tasks).integer_of("total").value(),
              testing::AllOf(testing::Gt(200), testing::Lt(1500)));
  EXPECT_EQ(total().integer_of("tasks"), 1800);
  file = HistoryFile{data.path()};
  EXPECT_LE(std::filesystem::file_size(data / kHistoryName), bounds.size.count);
}

TEST_F(HistoryOnDisk, ADamagedFileIsSetAside) {
  for (const std::size_t from : {0, 4096}) {
    run_one("before", 1);
    file = HistoryFile{data.path()};
    std::string bytes = data.read(kHistoryName);
    data.write(kHistoryName, bytes.replace(from, bytes.size(), bytes.size() - from, 'x'));
    Entries entries;
    run(entries, "after", 1);
    EXPECT_THAT(add(std::move(entries)).damage, HasSubstr("history.db.damaged")) << from;
    EXPECT_THAT(names(), ElementsAre("after"));
    EXPECT_EQ(data.read("history.db.damaged"), bytes);
  }
}

TEST_F(HistoryOnDisk, WhatCannotBeWrittenWaitsUntilItCan) {
  ASSERT_TRUE(remove_tree(data / kHistoryName));
  file = HistoryFile{data.path()};
  ASSERT_TRUE(make_folders(data / kHistoryName));
  Entries entries;
  run(entries, "waited", 1);
  EXPECT_THAT(add(std::move(entries)).trouble, HasSubstr("history.db"));
  ASSERT_TRUE(remove_tree(data / kHistoryName));
  EXPECT_THAT(names(), ElementsAre("waited"));
}

TEST_F(HistoryOnDisk, ALaterStokersFileIsLeftAlone) {
  run_one("t", 1);
  ASSERT_TRUE(Database::open(data / kHistoryName)->execute("PRAGMA user_version = 2"));
  file = HistoryFile{data.path()};
  EXPECT_THAT(ask(ask_for_tasks).text, HasSubstr("a later Stoker"));
  EXPECT_FALSE(path_exists(data / "history.db.damaged"));
}

TEST_F(HistoryOnDisk, TheJobLogHasBoincsLinesEvenWithoutAHistory) {
  bounds.age = {};
  const Ended ended{{.label = {.name = "a b"},
                     .outcome = {.run_time = Seconds{12.5}, .cpu_time = Seconds{3}},
                     .job = JobFacts{"p.example", 1e12, Seconds{10}}},
                    now};
  const std::string line = "1800000000 ue 10.000000 ct 3.000000 fe 1000000000000 nm a_b et 12.500000 es 0\n";
  add({.ended = {ended, ended}});
  EXPECT_EQ(data.read("job_log_p.example.txt"), line + line);
  add({.ended = {ended}});
  EXPECT_EQ(data.read("job_log_p.example.txt"), line + line + line);
}

}  // namespace
}  // namespace stoker::client::history
