// The user's own batches: which cards they want, tasks that stray, and points that fail.
#include "tests/sched/rig.h"

namespace stoker::sched {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;
using testing::SizeIs;

struct BatchRig : Rig {
  explicit BatchRig(std::vector<Device> devices, PlanClass plan_class = cuda()) : Rig{std::move(devices)} {
    ProjectTraits traits = kBatchTraits;
    traits.own_work = true;
    scheduler.put_project({.id = kLocal, .url = "local", .name = "local", .traits = traits});
    script = app("script", std::move(plan_class), kLocal);
  }

  const Plan& claim(Claims claims) {
    claims.asks_first = true;
    scheduler.set_claims(std::move(claims), moment());
    return step();
  }
  const Plan& read(const std::vector<coproc::Reading>& readings) {
    scheduler.set_readings(readings, moment());
    return step();
  }

  /// Good points take about `length`, and the others fail after `to_fail`. Returns the failures.
  int sweep(const std::function<bool(std::int64_t point, DeviceId card)>& fails, int length,
            int to_fail = 1) {
    int failures = 0;
    for (step(); !live.empty(); step()) {
      now += Seconds{1};
      for (const auto& [id, start] : std::map{live}) {
        const std::int64_t point = raw(id) - 1;
        const bool bad = fails(point, start.cards.at(0).card);
        if (now - since.at(id) < Seconds{bad ? to_fail : length + point * 7 % 5}) continue;
        failures += bad ? 1 : 0;
        end(id, bad ? Exit::Kind::kFailed : Exit::Kind::kSucceeded);
        step();
      }
    }
    return failures;
  }

  AppVersion script;
};

TEST(Claims, ABatchWantsOnlyTheCardsThatItCanUseAndWaitsForThem) {
  BatchRig rig{{gpu(kA), gpu(kB), gpu(kC)}};
  const TaskId first = rig.add(rig.script, 3);
  EXPECT_THAT(rig.claim({.taken = {{kB, "another batch holds it"}}}).cards_wanted, ElementsAre(kA, kC));
  EXPECT_THAT(rig.live, IsEmpty());
  rig.claim({.own = {kA, kC}, .taken = {{kB, "another batch holds it"}}});
  EXPECT_THAT(rig.live, SizeIs(2));
  EXPECT_THAT(rig.why("script_3"), HasSubstr("Card B: another batch holds it"));
  rig.end(first);
  EXPECT_THAT(rig.step().cards_wanted, ElementsAre(kA, kC));
  rig.end(rig.on(kC).at(0));
  EXPECT_THAT(rig.step().cards_wanted, ElementsAre(kA));
}

TEST(Claims, ALimitOnTasksLimitsTheCardsWanted) {
  BatchRig rig{{gpu(kA, 12, 20), gpu(kB)}};
  rig.scheduler.set_rules({.limits = {{.most = 1}}});
  const TaskId first = rig.add(rig.script, 5);
  rig.claim({});
  EXPECT_THAT(rig.read({{kA}, {kB}}).cards_wanted, ElementsAre(kA));
  rig.claim({.own = {kA}});
  rig.end(first);
  EXPECT_THAT(rig.step().cards_wanted, ElementsAre(kA));
}

TEST(Claims, ABatchPrefersAFreeCardThenADaemonsThenALoadedOne) {
  const coproc::Reading holding{.device = kB, .users = {{77, gib(1)}}};
  const std::vector<std::vector<DeviceId>> wanted{{kD}, {kC, kD}, {kB, kC, kD}};
  for (const std::vector<DeviceId>& cards : wanted) {
    BatchRig rig{{gpu(kA, 12, 40), gpu(kB, 12, 30), gpu(kC, 12, 20), gpu(kD)}};
    rig.add(rig.script, static_cast<int>(cards.size()));
    EXPECT_TRUE(rig.claim({.with_daemon = {{kC, "leaving"}}}).wants_readings_soon);
    EXPECT_THAT(rig.plan.cards_wanted, IsEmpty());
    rig.read({{.device = kA, .utilisation = 0.9}, holding, {.device = kC, .utilisation = 1}, {kD}});
    EXPECT_EQ(rig.plan.cards_wanted, cards);
  }
}

TEST(Claims, ADaemonsBatchAvoidsALoadedCardTooAndWaitsForNoReadingForEver) {
  for (const bool readings_come : {true, false}) {
    BatchRig rig{{gpu(kA, 12, 20), gpu(kB)}};
    rig.add(rig.script);
    const Seconds wait = rig.step().look_again_in.value();
    readings_come ? rig.read({{.device = kA, .utilisation = 0.9}, {kB}}) : rig.step(wait);
    EXPECT_THAT(rig.on(readings_come ? kB : kA), SizeIs(1));
  }
}

TEST(Claims, TheMemoryAndLoadOfADaemonKeepNoBatchFromItsCard) {
  Device full = gpu(kA);
  full.free_memory = gib(1);
  BatchRig rig{{full}, cuda(1, 8)};
  rig.scheduler.set_rules({.yieldings = {{}}});
  rig.add(rig.script);
  rig.claim({.with_daemon = {{kA, "a daemon is leaving"}}});
  rig.read({{.device = kA, .utilisation = 1, .free_memory = gib(1), .users = {{77, gib(11)}}}});
  EXPECT_THAT(rig.plan.cards_wanted, ElementsAre(kA));
  EXPECT_THAT(rig.claim({.own = {kA}, .with_daemon = {{kA, "a daemon is leaving"}}}).cards_wanted,
              ElementsAre(kA));
  EXPECT_THAT(rig.why("script_1"), HasSubstr("a daemon is leaving"));
  rig.claim({.own = {kA}});
  rig.read({{.device = kA, .utilisation = 1, .free_memory = gib(12)}});
  EXPECT_THAT(rig.on(kA), SizeIs(1));
}

TEST(Claims, ADaemonLeavesATakenCardFetchesNothingForItAndComesBack) {
  Rig rig{{gpu(kA)}};
  rig.add(rig.app("fold", cuda()));
  EXPECT_THAT(rig.step().cards_wanted, ElementsAre(kA));
  rig.scheduler.set_claims({.taken = {{kA, "left to a batch"}}}, rig.moment());
  EXPECT_THAT(rig.step().cards_wanted, IsEmpty());
  EXPECT_THAT(rig.why("Card A"), HasSubstr("left to a batch"));
  EXPECT_EQ(rig.request(kP).resources[Resource::kNvidia].req_secs, Seconds{});
  rig.scheduler.set_claims({}, rig.moment());
  rig.step();
  EXPECT_THAT(rig.on(kA), SizeIs(1));
}

TEST(Strays, ATaskOnTheWrongCardStartsAgainIsolatedAsDoesTheRestOfItsBatch) {
  BatchRig rig{{gpu(kA, 12, 20), gpu(kB)}};
  const TaskId first = rig.add(rig.script, 3);
  EXPECT_TRUE(rig.step().wants_readings_soon);
  const TaskId second = rig.on(kB).at(0);
  EXPECT_FALSE(rig.live.at(second).isolate);
  rig.read({{.device = kA, .users = {{1001}, {1002}}}, {kB}});
  EXPECT_THAT(rig.notices,
              HasSubstr("Task script_2 was given Card B, but really uses Card A. It starts again"));
  EXPECT_TRUE(rig.live.at(second).isolate);
  EXPECT_FALSE(rig.plan.wants_readings_soon);
  rig.read({{.device = kA, .users = {{1001}, {1002}}}, {kB}});
  EXPECT_THAT(rig.stops, SizeIs(1)) << "isolating it once more would not help";
  rig.end(first);
  rig.step();
  EXPECT_TRUE(rig.live.at(rig.on(kA).at(0)).isolate);
}

TEST(Strays, TasksThatNeverShowInAReadingAreNotWatchedForEver) {
  BatchRig rig{{gpu(kA), gpu(kB)}};
  rig.add(rig.script, 2);
  rig.step();
  for (int second = 0; second < 300; second += 2) {
    rig.now += Seconds{2};
    rig.read({{.device = kA, .users = {{7}, {8}}}, {kB}});
  }
  EXPECT_FALSE(rig.plan.wants_readings);
  EXPECT_THAT(rig.stops, IsEmpty());
}

TEST(Points, ThoseThatFailByTheirOwnFaultSetNoCardAside) {
  const std::map<std::string, std::function<bool(std::int64_t)>> patterns{
      {"the last 4 of each 10", [](std::int64_t point) { return point % 10 >= 6; }},
      {"the first 4 of each 10", [](std::int64_t point) { return point % 10 < 4; }},
      {"every other one", [](std::int64_t point) { return point % 2 == 1; }},
      {"a long run after the first", [](std::int64_t point) { return point >= 1 && point < 40; }},
      {"a long run in the middle", [](std::int64_t point) { return point >= 20 && point < 60; }},
      {"all but every tenth", [](std::int64_t point) { return point % 10 != 0; }}};
  for (const auto& pattern : patterns) {
    for (const auto& cards :
         {std::vector{gpu(kA), gpu(kB)}, std::vector{gpu(kA), gpu(kB), gpu(kC), gpu(kD)}}) {
      for (const int to_fail : {1, 20}) {
        BatchRig rig{cards};
        rig.add(rig.script, 80);
        rig.sweep([&](std::int64_t point, DeviceId) { return pattern.second(point); }, 20, to_fail);
        EXPECT_THAT(rig.notices, Not(HasSubstr("set aside")))
            << pattern.first << ", " << cards.size() << " cards, " << to_fail << " s";
        EXPECT_THAT(rig.since, SizeIs(80));
      }
    }
  }
}

TEST(Points, ACardThatBreaksMidwayTakesFewOfThem) {
  BatchRig rig{{gpu(kA), gpu(kB)}};
  rig.add(rig.script, 60);
  EXPECT_LE(rig.sweep([](std::int64_t point, DeviceId card) { return point > 5 && card == kB; }, 10), 18);
  EXPECT_THAT(rig.notices, HasSubstr("on Card B is set aside"));
}

}  // namespace
}  // namespace stoker::sched
