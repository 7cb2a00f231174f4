// Tuning never costs a task, and the user's word reaches the tasks that are running.
#include "tests/sched/tuned_rig.h"

namespace stoker::sched {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;
using testing::SizeIs;

constexpr Seconds kLongTick{5};

bool play_to_the_end(TunedRig& rig, Seconds limit = Seconds{600}, Seconds tick = Seconds{0.1}) {
  return rig.play_until(
      [&] { return static_cast<std::size_t>(rig.succeeded) + rig.failed.size() == rig.tasks.size(); }, limit,
      tick);
}

TEST(TuningSafety, TasksThatFailInATrialRunAgainAndNothingIsBlamed) {
  TunedRig rig;
  rig.behaviour.fails = [](TaskId, const Start&, int tasks) { return tasks > 3; };
  rig.add(rig.app("sieve", cuda()), 120);
  ASSERT_TRUE(play_to_the_end(rig));
  EXPECT_THAT(rig.failed, IsEmpty());
  EXPECT_EQ(rig.excused, 4);
  EXPECT_EQ(rig.report().chosen, Sharing{3});
  EXPECT_THAT(rig.report().trials.back().failure, HasSubstr("a task failed with 4 at once (out of memory)"));
  EXPECT_THAT(rig.notices, Not(HasSubstr("set aside")));
}

TEST(TuningSafety, AnAppThatCannotRunUnderMpsIsTunedWithout) {
  TunedRig rig;
  rig.offer_mps();
  rig.behaviour.fails = [](TaskId, const Start& start, int) { return start.mps_percent > 0; };
  rig.add(rig.app("sieve", cuda()), 150);
  ASSERT_TRUE(play_to_the_end(rig));
  EXPECT_THAT(rig.failed, IsEmpty());
  EXPECT_LE(rig.excused, 8);
  EXPECT_EQ(rig.report().chosen, Sharing{4});
}

TEST(TuningSafety, ABadTaskFailsOnceAloneAndDoesNotSpoilTheSetting) {
  for (const TaskId bad : {TaskId{10}, TaskId{100}}) {
    TunedRig rig;
    rig.behaviour.fails = [bad](TaskId id, const Start&, int) { return id == bad; };
    rig.add(rig.app("sieve", cuda()), 220);
    ASSERT_TRUE(play_to_the_end(rig));
    EXPECT_THAT(rig.failed, ElementsAre(bad));
    EXPECT_LE(rig.excused, 2);
    EXPECT_EQ(rig.report().chosen, Sharing{4});
  }
}

TEST(TuningSafety, NeighboursThatOneClientTakesDownRunAgainUnblamed) {
  TunedRig rig{{gpu(kA, 80)}, 4};
  rig.offer_mps();
  rig.behaviour = {.speeds = {1, 0.6}, .mps_speeds = {1, 1.5, 1.9, 2.2}, .cpus = 1};
  const TaskId bad{120};
  Instant fault_at = Instant::min();
  rig.behaviour.fails = [&](TaskId id, const Start& start, int) {
    if (rig.live.contains(bad) && rig.live.at(bad).mps_percent > 0) fault_at = rig.now;
    return id == bad || (start.mps_percent > 0 && fault_at == rig.now);
  };
  rig.add(rig.app("sieve", cuda()), 220);
  ASSERT_TRUE(play_to_the_end(rig));
  EXPECT_THAT(rig.failed, ElementsAre(bad));
  EXPECT_GE(rig.excused, 4);
  EXPECT_EQ(rig.report().chosen.at_once, 4);
}

TEST(TuningSafety, AnAppThatFailsNowAndThenIsStillTuned) {
  TunedRig rig;
  std::set<TaskId> unlucky;
  rig.behaviour.fails = [&](TaskId id, const Start&, int) {
    return raw(id) % 25 == 5 && unlucky.insert(id).second;
  };
  rig.add(rig.app("sieve", cuda()), 200);
  ASSERT_TRUE(play_to_the_end(rig));
  EXPECT_GE(rig.excused, 6);
  EXPECT_EQ(rig.report().chosen, Sharing{4});
}

TEST(TuningSafety, ATaskThatHadNoNeighbourIsNotExcused) {
  TunedRig rig;
  const AppVersion version = rig.app("sieve", cuda());
  rig.add(version, 80);
  ASSERT_TRUE(play_to_the_end(rig));
  const TaskId lone = rig.add(version);
  rig.step();
  EXPECT_FALSE(rig.scheduler.excuses_failure(lone));
  rig.add(version);
  rig.step();
  EXPECT_TRUE(rig.scheduler.excuses_failure(lone));
}

TEST(TuningSafety, ABrokenAppIsStillSetAside) {
  TunedRig rig;
  rig.add(rig.app("sieve", cuda()), 300);
  ASSERT_TRUE(rig.settle());
  rig.behaviour.fails = [](auto&&...) { return true; };
  rig.play(Seconds{60});
  EXPECT_THAT(rig.notices, HasSubstr("set aside"));
  EXPECT_LT(rig.failed.size(), 10U);
}

TEST(TuningSafety, LongTasksAreJudgedByProgressAndLoseNothing) {
  for (const Seconds period : {Seconds{60}, Seconds{}}) {
    TunedRig rig;
    rig.behaviour = {.length = 3 * kHour, .reports = true, .checkpoint_period = period};
    // The estimates say nothing of this, so each task is compared with itself.
    rig.behaviour.size = [](TaskId id) { return raw(id) % 2 == 0 ? 3 : 1; };
    rig.add(rig.app("sieve", cuda()), 20, 3 * kHour, 14 * kDay);
    rig.play(kHour, kLongTick);
    EXPECT_TRUE(rig.report().settled);
    EXPECT_EQ(rig.report().chosen, Sharing{4});
    EXPECT_THAT(rig.on(kA), SizeIs(4));
    if (period == Seconds{}) {
      EXPECT_THAT(rig.stops, IsEmpty());
    }
    EXPECT_GE(*rig.scheduler.time_limit(TaskId{1}), 4 * 30 * kHour);
    const double left = 3 * kHour / kHour * (1 - 0.25) * 4 / 2.2;
    EXPECT_NEAR(*rig.scheduler.time_left(TaskId{1}) / kHour, left, 0.2 * left);
  }
}

TEST(TuningSafety, LongTasksMoveUnderMpsAtTheirCheckpoints) {
  TunedRig rig{{gpu(kA, 80)}, 4};
  rig.offer_mps();
  rig.behaviour = {.length = 3 * kHour,
                   .speeds = {1, 0.6},
                   .mps_speeds = {1, 1.5, 1.9, 2.2},
                   .cpus = 1,
                   .reports = true,
                   .checkpoint_period = Seconds{60}};
  rig.add(rig.app("sieve", cuda()), 20, 3 * kHour, 14 * kDay);
  rig.play(kHour, kLongTick);
  EXPECT_EQ(rig.report().chosen, (Sharing{4, 50}));
  EXPECT_FALSE(rig.ever_mixed);
  ASSERT_THAT(rig.on(kA), SizeIs(4));
  EXPECT_EQ(rig.live.at(TaskId{1}).mps_percent, 50);
}

TEST(TuningSafety, ATaskThatSharingWouldMakeLateGetsTheWholeCard) {
  TunedRig rig;
  rig.behaviour = {.length = 3 * kHour, .reports = true};
  const AppVersion version = rig.app("sieve", cuda());
  const TaskId due = rig.add(version, 1, 3 * kHour, 4 * kHour);
  rig.add(version, 20, 3 * kHour, 14 * kDay);
  EXPECT_TRUE(rig.play_until([&] { return rig.succeeded > 0; }, 4 * kHour, 4 * kLongTick));
  EXPECT_EQ(rig.scheduler.find_task(due), std::nullopt);
  EXPECT_THAT(rig.stops, IsEmpty());
}

TEST(TuningSafety, ATaskThatATrialHasLeftHaltedIsNotLeftToMissItsDeadline) {
  TunedRig rig;
  rig.behaviour = {.length = 3 * kHour, .reports = true};
  rig.add(rig.app("sieve", cuda()), 20, 3 * kHour, 14 * kDay);
  ASSERT_TRUE(rig.settle(kHour, kLongTick));
  rig.play(Seconds{60}, kLongTick);
  ASSERT_THAT(rig.halted, Not(IsEmpty()));
  const TaskId due = rig.halted.rbegin()->first;
  rig.tasks.at(due).deadline = rig.date() + 3.5 * kHour;
  rig.scheduler.put_task(rig.tasks.at(due));
  EXPECT_TRUE(rig.play_until([&] { return !rig.scheduler.find_task(due); }, 3.5 * kHour, 4 * kLongTick));
  rig.step();
  EXPECT_GE(rig.on(kA).size(), 4U);
}

TEST(TuningSafety, ANumberFromTheUserDoesNotLeaveTasksHeldToAPartOfTheCard) {
  TunedRig rig{{gpu(kA, 80)}, 8};
  rig.offer_mps();
  rig.behaviour = {
      .length = Seconds{10}, .speeds = {1, 0.6}, .mps_speeds = {1, 2, 3, 4, 5, 6, 7, 8}, .cpus = 1};
  rig.add(rig.app("sieve", cuda()), 200);
  ASSERT_TRUE(rig.settle());
  rig.play(Seconds{3});
  rig.rules.usages = {{.gpus = 1}};
  rig.scheduler.set_rules(rig.rules);
  rig.play(Seconds{5});
  rig.step();
  ASSERT_THAT(rig.live, SizeIs(1));
  EXPECT_EQ(rig.live.begin()->second.mps_percent, 0);
}

TEST(TuningSafety, SwitchingMpsOffReachesTasksThatHaveLittleToLose) {
  TunedRig rig{{gpu(kA, 80)}, 4};
  rig.offer_mps();
  rig.behaviour = {.length = Seconds{10}, .speeds = {1, 0.6}, .mps_speeds = {1, 2, 3, 4}, .cpus = 1};
  rig.add(rig.app("sieve", cuda()), 200);
  ASSERT_TRUE(rig.settle());
  rig.play(Seconds{3});
  ASSERT_GT(rig.live.begin()->second.mps_percent, 0);
  rig.rules.mps = false;
  rig.scheduler.set_rules(rig.rules);
  rig.play(Seconds{3});
  ASSERT_THAT(rig.live, Not(IsEmpty()));
  for (const auto& [id, start] : rig.live) EXPECT_EQ(start.mps_percent, 0);
}

TEST(TuningSafety, TasksWithoutCheckpointsAreNotStretchedBeyondTheTimeBetweenPauses) {
  TunedRig rig;
  rig.offer_mps();
  rig.behaviour = {.length = Seconds{15}, .speeds = {1, 0.6}, .mps_speeds = {1, 1.5, 1.9, 2.2}};
  rig.add(rig.app("sieve", cuda()), 200);
  ASSERT_TRUE(rig.play_until([&] { return rig.on(kA).size() == 4; }, Seconds{300}));
  rig.rules.park = false;
  rig.scheduler.set_rules(rig.rules);
  const int before = rig.succeeded;
  for (int round = 0; round < 20; ++round) {
    rig.scheduler.set_pauses({.all = Pause{.why = "the computer is in use"}});
    rig.play(Seconds{2});
    rig.scheduler.set_pauses({});
    rig.play(Seconds{20});
  }
  EXPECT_GE(rig.succeeded - before, 15);
  EXPECT_THAT(rig.report().why, HasSubstr("interruptions"));
}

TEST(TuningSafety, TasksThatOutliveTuningAreNoSamples) {
  TunedRig rig;
  rig.behaviour.length = Seconds{10};
  rig.add(rig.app("sieve", cuda()), 50);
  ASSERT_TRUE(rig.play_until([&] { return rig.on(kA).size() == 4; }, Seconds{120}));
  rig.play(Seconds{1});
  rig.scheduler.set_rules({});
  rig.play(Seconds{60});
  for (const TrialReport& trial : rig.report().trials)
    EXPECT_LT(trial.speed, 1.6) << to_string(trial.sharing);
}

TEST(TuningSafety, TheUsersWordAppliesToRunningTasksAtOnce) {
  for (const bool tune : {true, false}) {
    TunedRig rig;
    rig.rules.tune = tune;
    rig.behaviour.length = kHour;
    rig.add(rig.app("sieve", cuda()), 10, kHour);
    const auto tasks_with = [&](std::optional<double> gpus) {
      rig.rules.usages.clear();
      if (gpus) rig.rules.usages = {{.gpus = gpus}};
      rig.scheduler.set_rules(rig.rules);
      rig.step(Seconds{10});
      return rig.on(kA).size();
    };
    EXPECT_EQ(tasks_with({}), 1U);
    EXPECT_EQ(tasks_with(0.25), 4U);
    EXPECT_GE(*rig.scheduler.time_limit(TaskId{1}), 4 * 10 * kHour);
    EXPECT_EQ(tasks_with(0.5), 2U);
    EXPECT_EQ(tasks_with(0.33), 3U);
    EXPECT_EQ(tasks_with({}), 1U);
    EXPECT_THAT(rig.on(kA), ElementsAre(TaskId{1}));
    EXPECT_THAT(rig.live, SizeIs(4));
    EXPECT_THAT(rig.stops, IsEmpty());
  }
}

}  // namespace
}  // namespace stoker::sched
