#include <gmock/gmock.h>

#include "client/history/cards/batch_energy.h"
#include "client/history/cards/card_book.h"
#include "client/history/cards/span_builder.h"
#include "client/history/scheduler_facts.h"

namespace stoker::client::history {
namespace {

using testing::ElementsAre;

constexpr coproc::DeviceId kCard{1};

Instant second(double count) { return Instant{Seconds{count}}; }
Moment moment_at(double count, double jump = 0) { return {from_unix(1000 + count + jump), second(count)}; }
TaskLabel task_named(const char* name, const char* app = "app") { return {"P", "url", app, "", name}; }

TEST(EnergyCounter, BelievesTheCounterWhereItCanAndElseThePower) {
  struct Case {
    const char* name;
    coproc::Reading before, after;
    bool steady;
    std::optional<double> joules;
    bool counted;
  };
  const auto read = [](std::optional<double> watts, std::optional<double> joules) {
    return coproc::Reading{.power_watts = watts, .energy_joules = joules};
  };
  const std::vector<Case> cases{
      {"a counter", read(100, 500), read(300, 9500), true, 9000, true},
      {"only a counter", read({}, 500), read({}, 9500), true, 9000, true},
      {"only power", read(100, {}), read(300, {}), true, 12000, false},
      {"only power, and the task has just ended", read(300, {}), read(20, {}), false, 18000, false},
      {"the driver was reloaded", read(100, 9000), read(100, 5), true, 6000, false},
      {"the driver was unloaded all the while", read(100, 5), read(100, 8), true, 6000, false},
      {"a counter that stays at 0", read(100, 0), read(100, 0), true, 6000, false},
      {"no sensor", read({}, {}), read({}, {}), true, {}, false},
      {"power only after a long silence", read({}, {}), read(100, {}), true, {}, false},
  };
  for (const Case& c : cases) {
    EnergyCounter counter{second(0)};
    (void)counter.take(c.before, second(0), true);
    const auto energy = counter.take(c.after, second(60), c.steady);
    EXPECT_EQ(energy ? std::optional{energy->joules} : std::nullopt, c.joules) << c.name;
    EXPECT_EQ(energy && energy->counted, c.counted) << c.name;
  }
}

TEST(EnergyCounter, SlicesDivideTheirCard) {
  const coproc::PciAddress address = *coproc::parse_pci_address("0000:01:00.0");
  std::vector<coproc::Device> devices(3);
  devices[0].uuid = "GPU-a";
  devices[1].uuid = devices[2].uuid = "MIG-b";
  devices[1].pci = devices[2].pci = address;
  EXPECT_EQ(part_of_card(devices[0], devices), 1);
  EXPECT_EQ(part_of_card(devices[1], devices), 0.5);
}

TEST(EnergyTrack, CutsItsWindowsToTheBatchAndGuessesTheRest) {
  EnergyTrack track{second(0), 1};
  EXPECT_FALSE(track.between(second(0), second(1)));
  for (int at = 1; at < 100; at += 2)
    track.take({.power_watts = 200, .energy_joules = 5000 + 200 * at}, second(at));
  EXPECT_NEAR(track.between(second(0.5), second(100))->joules, 19900, 1e-6);
  EXPECT_TRUE(track.between(second(0.5), second(100))->counted);
  EXPECT_FALSE(track.between(second(90), second(100))->counted);
}

/// "NAME SHARE JOULES DOUBT GAIN" for each charge.
std::vector<std::string> drained(CardBook& book, double at) {
  std::vector<Charge> charges;
  book.drain(
      moment_at(at), [](VersionId, sched::Sharing sharing) { return sharing.at_once; }, charges);
  std::vector<std::string> lines;
  for (const Charge& one : charges) {
    lines.push_back(fmt::format("{} {:g} {:g} {:g} {:g}", one.task.name, one.share.count(),
                                one.joules.value_or(-1), one.doubt, one.gain.value_or(0)));
  }
  return lines;
}

TEST(CardBook, ATaskThatIsAloneGetsAllAndThoseTogetherEqualParts) {
  CardBook book{kCard, second(0)};
  book.begin(TaskId{1}, {task_named("a")}, second(0));
  book.divide(Energy{1000, true}, second(10));
  EXPECT_THAT(drained(book, 10), ElementsAre("a 10 1000 0 1"));

  book.begin(TaskId{2}, {task_named("b")}, second(10));
  book.divide(Energy{3000, true}, second(20));
  EXPECT_THAT(drained(book, 20), ElementsAre("a 5 1500 1500 2", "b 5 1500 1500 2"));
}

TEST(CardBook, AnEndedTaskIsStillChargedByTheNextReading) {
  CardBook book{kCard, second(0)};
  book.begin(TaskId{1}, {task_named("a")}, second(0));
  EXPECT_FALSE(book.cease(TaskId{2}, second(5)));
  EXPECT_TRUE(book.cease(TaskId{1}, second(9)));
  EXPECT_THAT(drained(book, 9), ElementsAre("a 9 -1 0 1"));
  book.divide(Energy{1000, true}, second(10));
  EXPECT_THAT(drained(book, 10), ElementsAre(" 1 100 100 0", "a 0 900 100 0"));
  book.divide(Energy{50, false}, second(11));
  EXPECT_THAT(drained(book, 11), ElementsAre(" 1 50 50 0"));
}

std::vector<std::string> drained(SpanBuilder& builder, Moment now) {
  std::vector<Span> spans;
  builder.drain(now, spans);
  std::vector<std::string> lines;
  for (const Span& one : spans) {
    lines.push_back(fmt::format("{:g}-{:g} {}", to_unix(one.from) - 1000, to_unix(one.to) - 1000,
                                one.at_once == 0 ? one.cause
                                                 : fmt::format("{} '{}' x{} {:g}", one.app, one.task,
                                                               one.at_once, one.busy.count())));
  }
  return lines;
}

TEST(SpanBuilder, KeepsHandOffsWithinSpansAndGivesGapsTheirReasons) {
  SpanBuilder builder{kCard, moment_at(0)};
  builder.explain("no_tasks", "", moment_at(1));
  builder.begin(TaskId{1}, task_named("long"), moment_at(5));
  builder.cease(TaskId{1}, moment_at(30));
  builder.explain("no_tasks", "", moment_at(30.25));
  EXPECT_TRUE(builder.lacks_reason());
  builder.begin(TaskId{2}, task_named("short", "one"), moment_at(30.5));
  builder.cease(TaskId{2}, moment_at(31));
  builder.begin(TaskId{3}, task_named("next", "other"), moment_at(31));
  builder.begin(TaskId{4}, task_named("beside", "other"), moment_at(32));
  builder.cease(TaskId{3}, moment_at(33));
  builder.cease(TaskId{4}, moment_at(34));
  builder.explain("paused", "", moment_at(35));
  builder.explain("paused", "", moment_at(60));
  builder.explain("no_tasks", "", moment_at(120));
  EXPECT_THAT(drained(builder, moment_at(130)),
              ElementsAre("0-5 no_tasks", "5-30.5 app 'long' x1 25", "30.5-34 other '' x2 3.5",
                          "34-120 paused", "120-130 no_tasks"));
}

TEST(SpanBuilder, LeavesAHoleWhereTheMachineSlept) {
  SpanBuilder builder{kCard, moment_at(0)};
  builder.begin(TaskId{1}, task_named("a"), moment_at(0));
  EXPECT_THAT(drained(builder, moment_at(60)), ElementsAre("0-60 app 'a' x1 60"));
  EXPECT_THAT(drained(builder, moment_at(120, 500)),
              ElementsAre("0-60 app 'a' x1 60", "560-620 app 'a' x1 60"));
}

TEST(SchedulerFacts, AnIdleCardHasTheCauseOfWhatWaits) {
  using enum sched::Cause;
  const IdleReason reason = idle_reason({"card", {kIdle}, {{"app sieve", {kProjectSuspended, "P"}}}});
  EXPECT_EQ(reason.cause, name_of(kProjectSuspended));
  EXPECT_THAT(reason.text, testing::HasSubstr("app sieve: "));
  EXPECT_EQ(idle_reason({"card", {kNoTasks}, {{"project P", {kBackedOff}}}}).cause, "no_tasks");
}

TEST(SchedulerFacts, TheGainIsThatOfTheTrialWithThatSetting) {
  const VersionId version{7};
  const std::vector<sched::TuningReport> reports{
      {.versions = {version}, .model = "RTX 3080 Ti", .trials = {{{2, 0}, 9}}},
      {.versions = {version}, .model = "RTX 3080", .trials = {{{2, 0}, 1.5}, {{16, 13}, 3}}}};
  const auto gain = [&](int at_once, int mps) {
    return gain_of(reports, version, "RTX 3080", {at_once, mps});
  };
  EXPECT_EQ(gain(1, 0), 1);
  EXPECT_EQ(gain(2, 0), 1.5);
  EXPECT_EQ(gain(15, 13), 3);
  EXPECT_EQ(gain(4, 13), std::nullopt);
  EXPECT_EQ(gain_of(reports, VersionId{8}, "RTX 3080", {2, 0}), std::nullopt);
}

}  // namespace
}  // namespace stoker::client::history
