#include "sched/sim/simulate.h"

#include "base/files.h"
#include "tests/sched/rig.h"

namespace stoker::sched::sim {
namespace {

using testing::HasSubstr;

Summary simulate_checked(const Scenario& scenario, const Rules& rules, Seconds span) {
  std::size_t decisions = 0;
  Summary summary = simulate(scenario, rules, span, 1, [&](const Scheduler& scheduler) {
    ++decisions;
    if (testing::Test::HasFailure()) return;
    EXPECT_THAT(scheduler.check_invariants(), testing::IsEmpty());
  });
  EXPECT_GT(decisions, 0U);
  return summary;
}

TEST(Simulation, HalfADayOnThreeUnlikeCardsKeepsThemBusy) {
  const auto scenario = read_scenario(read_file(STOKER_THREE_CARDS).value(), "three-cards.xml");
  const Summary report = simulate_checked(scenario.value(), {}, kDay / 2);
  for (const auto& card : report.cards) EXPECT_LT(card.idle, 0.02) << card.name;
}

TEST(Simulation, AMonthOnThreeUnlikeCardsMeetsEveryTarget) {
  if (STOKER_OPTIMISED == 0) GTEST_SKIP() << "takes a second when optimised, and minutes when not";
  const auto scenario = read_scenario(read_file(STOKER_THREE_CARDS).value(), "three-cards.xml");
  ASSERT_TRUE(scenario) << scenario.error().message;
  const Summary report = simulate_checked(*scenario, {}, 30 * kDay);
  EXPECT_GT(report.tasks_done, 3000U);
  EXPECT_EQ(report.missed_deadlines, 0U);
  ASSERT_EQ(report.cards.size(), 3U);
  for (const auto& card : report.cards) EXPECT_LT(card.idle, 0.005) << card.name;
  for (const auto& share : report.shares) EXPECT_NEAR(share.got, share.wanted, 0.02) << share.project;
  EXPECT_LT(report.lost_work, Seconds{60});
}

struct Curve {
  const char* name;
  const char* speeds;
  double best;
};

const std::vector<Curve> kCurves{
    {"rising", "<speeds>1, 1.5, 1.9, 2.2, 2.4, 2.55, 2.7, 2.8</speeds>", 2.8},
    {"falling", "<speeds>1, 0.63, 0.62, 0.6</speeds>", 1},
    {"peaked", "<speeds>1, 1.3, 1.6, 1.3, 1.1, 1</speeds>", 1.6},
    {"flat", "", 1},
    {"rising under MPS",
     "<speeds>1, 0.63</speeds><mps_speeds>1, 1.5, 1.9, 2.2, 2.4, 2.55, 2.7, 2.8</mps_speeds>", 2.8},
};

/// Tasks vary in size by half, which their estimates do not show, and in speed by a tenth.
void expect_tuned(const Curve& curve, std::string_view tasks, unsigned seed, Seconds span,
                  double least_work) {
  const auto scenario = read_scenario(
      fmt::format(
          "<scenario><host><card><name>X</name></card></host><project><name>P</name><app><name>a</name>"
          "<cpus>1</cpus><spread>0.5</spread><noise>0.1</noise><startup_seconds>0</startup_seconds>{}{}"
          "</app></project></scenario>",
          curve.speeds, tasks),
      "s.xml");
  ASSERT_TRUE(scenario) << scenario.error().message;
  const Summary report =
      simulate(*scenario, {.min_buffer = kHour / 4, .extra_buffer = kHour / 2, .tune = true}, span, seed);
  const Sharing chosen = report.tuning.at(0).chosen;
  const double speed =
      chosen.at_once * scenario->projects[0].apps[0].speed_among(chosen.at_once, chosen.mps_percent > 0);
  SCOPED_TRACE(fmt::format("{}, seed {}: {}", curve.name, seed, to_string(chosen)));
  EXPECT_GE(speed / curve.best, 0.95);
  EXPECT_GE(report.card_work / span / curve.best, least_work);
  EXPECT_EQ(report.missed_deadlines, 0U);
}

constexpr std::string_view kLongTasks = "<minutes>180</minutes><checkpoint_minutes>1</checkpoint_minutes>";

TEST(Simulation, TuningFindsTheBestForTasksOfHoursWithinAnHour) {
  for (const Curve& curve : kCurves) expect_tuned(curve, kLongTasks, 1, kHour, 0.8);
}

TEST(Simulation, TuningCostsUnderThreePerCentOfADay) {
  if (STOKER_OPTIMISED == 0) GTEST_SKIP() << "takes seconds when optimised, and minutes when not";
  for (const Curve& curve : kCurves) {
    for (unsigned seed = 1; seed <= 3; ++seed) {
      expect_tuned(curve, kLongTasks, seed, kDay, 0.97);
      expect_tuned(curve, "<minutes>0.25</minutes><reports_progress>0</reports_progress>", seed, kDay, 0.97);
    }
  }
}

Summary simulate_tuned(std::string_view projects, Seconds span, int cards = 1) {
  const std::string host = fmt::format(
      "<host><cpus>32</cpus><card><name>X</name><memory_gb>80</memory_gb><count>{}</count></card></host>",
      cards);
  const auto scenario = read_scenario(fmt::format("<scenario>{}{}</scenario>", host, projects), "s.xml");
  return simulate(scenario.value(), {.tune = true}, span, 1);
}

std::string project_with(std::string_view name, std::string_view app) {
  return fmt::format("<project><name>{0}</name><app><name>{0}</name>{1}</app></project>", name, app);
}

const std::string kRises = "<speeds>1, 1.8, 2.4, 2.8, 3, 3.1, 3.2, 3.3</speeds>";

TEST(Simulation, TuningMissesNoTightDeadline) {
  if (STOKER_OPTIMISED == 0) GTEST_SKIP() << "takes seconds when optimised, and minutes when not";
  const auto app = [](std::string_view name, int minutes, double days, const std::string& more) {
    return project_with(
        name, fmt::format("<minutes>{}</minutes><deadline_days>{}</deadline_days>{}", minutes, days, more));
  };
  const std::string falls = "<speeds>1, 0.6</speeds>";
  const std::string under_mps = falls + "<mps_speeds>1, 1.8, 2.4, 2.8, 3, 3.1, 3.2, 3.3</mps_speeds>";
  const std::string unsaved = "<checkpoint_minutes>0</checkpoint_minutes>";
  struct Case {
    const char* name;
    std::string projects;
    int cards;
    double least_work;
  };
  const std::vector<Case> cases{
      {"no time to share", app("a", 480, 1, kRises), 1, 0.95},
      {"time to share", app("a", 480, 3, kRises), 1, 2},
      {"sharing loses", app("a", 20, 0.11, falls + unsaved), 1, 0.95},
      {"a change of MPS empties the card", app("a", 20, 0.21, kRises + unsaved), 2, 5},
      {"projects take turns", app("a", 60, 0.33, kRises) + app("b", 60, 0.21, kRises), 2, 1.9},
      {"new work would overtake a full queue",
       app("a", 20, 0.56, kRises + unsaved) + app("b", 20, 0.21, under_mps), 1, 2},
      {"urgent work needs both cards", app("a", 20, 0.56, under_mps) + app("b", 20, 0.11, falls + unsaved), 2,
       4},
  };
  for (const Case& c : cases) {
    const Summary report = simulate_tuned(c.projects, 3 * kDay, c.cards);
    EXPECT_EQ(report.missed_deadlines, 0U) << c.name;
    EXPECT_GT(report.card_work / (3 * kDay), c.least_work) << c.name;
  }
}

TEST(Simulation, TuningKeepsToTheSharesAndCopesWithTasksOfAnyLength) {
  if (STOKER_OPTIMISED == 0) GTEST_SKIP() << "takes seconds when optimised, and minutes when not";
  const std::string falls = project_with("b", "<minutes>20</minutes><speeds>1, 0.7</speeds>");
  EXPECT_LT(
      simulate_tuned(project_with("a", "<minutes>120</minutes>" + kRises) + falls, 10 * kDay).share_error,
      0.04);
  EXPECT_GT(
      simulate_tuned(project_with("a", "<minutes>4</minutes><spread>0.9</spread>" + kRises), kDay).card_work /
          kDay,
      2.9);
}

TEST(Simulation, CountsWhatGoesWrong) {
  const auto scenario = read_scenario(R"(<scenario><host><card><name>X</name><count>2</count></card></host>
<project><name>P</name><app><name>late</name><minutes>120</minutes><deadline_days>0.05</deadline_days></app>
<app><name>huge</name><gpu_ram_mb>99000</gpu_ram_mb></app></project></scenario>)",
                                      "s.xml");
  const Summary report = simulate_checked(scenario.value(), {.exclusions = {{{.number = 1}}}}, kDay);
  EXPECT_GT(report.missed_deadlines, 0U);
  EXPECT_EQ(report.cards.at(1).idle, 1);
  EXPECT_THAT(report.warnings.at(0), HasSubstr("app huge can never run"));
}

TEST(Simulation, AScenarioWithAMistakeIsRefused) {
  const auto scenario = read_scenario(
      "<scenario><project><name>P</name>\n<app><name>a</name><plan_class>gpu</plan_class></app></project></"
      "scenario>",
      "s.xml");
  EXPECT_THAT(scenario.error().message, HasSubstr("s.xml:2: there is no plan class \"gpu\"; choose one of"));
}

}  // namespace
}  // namespace stoker::sched::sim
