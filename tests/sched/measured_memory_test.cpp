// What tasks really hold, in main and video memory, against what they declare.
#include "tests/sched/rig.h"

namespace stoker::sched {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::SizeIs;

/// Each live task is measured every 10 s for `span`.
void hold_for(Rig& rig, Seconds span, const std::function<Bytes(TaskId)>& held) {
  for (Seconds passed{}; passed < span; passed += Seconds{10}) {
    rig.step(Seconds{10});
    for (const auto& [id, start] : rig.live) rig.scheduler.task_measured(id, held(id));
    rig.step();
  }
}

void hold_for(Rig& rig, Seconds span, Bytes each) {
  hold_for(rig, span, [each](TaskId /*id*/) { return each; });
}

constexpr Seconds kHalfMinute{30};

TEST(MeasuredMemory, TasksThatUseLittleRunSideBySideAndThatIsRemembered) {
  Rig rig{{}, 4, gib(10)};
  rig.add(rig.app("modest", threads(1)), 8, {}, {}, gib(8));
  hold_for(rig, Seconds{10}, gib(1));
  EXPECT_THAT(rig.live, SizeIs(1));
  hold_for(rig, kHalfMinute, gib(1));
  EXPECT_THAT(rig.live, SizeIs(4));

  Rig later{{}, 4, gib(10)};
  later.scheduler.load_statistics(rig.scheduler.save_statistics());
  const AppVersion version = later.app("modest", threads(1));
  later.add(version, 2, {}, {}, gib(8));
  later.add(version, 2, {}, {}, gib(5));
  later.step();
  EXPECT_THAT(later.live, SizeIs(3)) << "nothing is known of tasks that declare another size";
}

TEST(MeasuredMemory, ATaskThatStillGrowsIsNotBelieved) {
  Rig rig{{}, 4, gib(10)};
  rig.add(rig.app("loading", threads(1)), 4, {}, {}, gib(8));
  Bytes size;
  hold_for(rig, Seconds{60}, [&](TaskId /*id*/) { return size += mib(300); });
  EXPECT_THAT(rig.live, SizeIs(1));
}

TEST(MeasuredMemory, AGuessBeyondTheLimitKeepsNoTaskFromBeingMeasured) {
  Rig rig{{}, 4, gib(10)};
  rig.add(rig.app("boaster", threads(1)), 4, {}, {}, gib(30));
  hold_for(rig, kHalfMinute, gib(1));
  EXPECT_THAT(rig.live, SizeIs(4));
}

TEST(MeasuredMemory, AStrictProjectsBoundAndAClassesOwnNeedHold) {
  Rig strict{{}, 4, gib(10)};
  strict.scheduler.put_project({.id = kP, .name = "P", .traits = {.strict_memory = true}});
  strict.add(strict.app("climate", threads(1)), 4, {}, {}, gib(4));
  Rig own{{}, 4, gib(10)};
  own.add(own.app("mine", {.name = "big", .mem_usage_per_cpu_mb = 4096}, kLocal), 4);
  for (Rig* rig : {&strict, &own}) {
    hold_for(*rig, Seconds{60}, gib(1));
    EXPECT_THAT(rig->live, SizeIs(2));
  }
}

TEST(MeasuredMemory, TasksThatOutgrowTheLimitGiveWayOnce) {
  Rig rig{{gpu(kA)}, 4, gib(10)};
  rig.add(rig.app("card", cuda()), 1, {}, {}, mib(20));
  rig.add(rig.app("hog", threads(1)), 5, {}, {}, mib(20));
  hold_for(rig, kHour, gib(4));
  EXPECT_THAT(rig.apps_on(kA), ElementsAre("card"));
  ASSERT_THAT(rig.on(std::nullopt), SizeIs(1));
  EXPECT_THAT(rig.stops, SizeIs(3));
  EXPECT_THAT(rig.why("hog_1"), HasSubstr("needs 4.0 GiB of main memory, but only 2.0 GiB is free"));
  rig.end(rig.on(std::nullopt).front());
  rig.step();
  EXPECT_THAT(rig.on(std::nullopt), SizeIs(1));
}

/// Two tasks with an hour's unsaved work, the first a little more.
std::pair<TaskId, TaskId> start_two_long_ones(Rig& rig) {
  const AppVersion version = rig.app("long", threads(1));
  const TaskId first = rig.add(version, 1, {}, 30 * kDay);
  hold_for(rig, kHalfMinute, gib(4));
  const TaskId second = rig.add(version, 1, {}, 30 * kDay);
  hold_for(rig, kHour, gib(4));
  return {first, second};
}

TEST(MeasuredMemory, ACheckpointIsWaitedForButNotForEver) {
  for (const bool checkpoints : {true, false}) {
    Rig rig{{}, 2, gib(10)};
    const auto [first, second] = start_two_long_ones(rig);
    hold_for(rig, Seconds{60}, gib(6));
    EXPECT_THAT(rig.stops, IsEmpty());
    if (checkpoints) rig.checkpoint(first, 0.5);
    rig.step();
    hold_for(rig, kHour, gib(6));
    EXPECT_THAT(rig.on(std::nullopt), ElementsAre(checkpoints ? second : first));
    EXPECT_THAT(rig.stops, SizeIs(1));
  }
}

TEST(MeasuredMemory, ALimitThatWillRiseAgainCostsNoWork) {
  Rig rig{{}, 2, gib(10)};
  const auto [first, second] = start_two_long_ones(rig);
  for (int day = 0; day < 2; ++day) {
    rig.scheduler.set_host({.cpus = 2, .memory = gib(5), .most_memory = gib(10)});
    hold_for(rig, Seconds{300}, gib(4));
    EXPECT_THAT(rig.on(std::nullopt), ElementsAre(first));
    EXPECT_THAT(rig.why("long_2"), HasSubstr("halted in memory: tasks may now use only 5.0 GiB"));
    rig.scheduler.set_host({.cpus = 2, .memory = gib(10)});
    rig.step();
    EXPECT_THAT(rig.on(std::nullopt), ElementsAre(first, second));
  }
  EXPECT_THAT(rig.stops, IsEmpty());
}

TEST(MeasuredMemory, ATaskThatIsTooLargeByItselfWaitsAndHoldsUpNoOther) {
  Rig rig{{}, 1, gib(10)};
  const TaskId huge = rig.add(rig.app("mixed", threads(1)), 2, {}, 30 * kDay);
  const auto held = [huge](TaskId id) { return gib(id == huge ? 11 : 1); };
  hold_for(rig, kHalfMinute, held);
  EXPECT_THAT(rig.notices, HasSubstr("Task mixed_1 holds 11.0 GiB of main memory"));
  ASSERT_THAT(rig.on(std::nullopt), ElementsAre(TaskId{2}));
  EXPECT_FALSE(rig.scheduler.memory_limit(TaskId{2}));
  rig.end(TaskId{2});
  rig.step(rig.step().look_again_in.value());
  EXPECT_THAT(rig.live, IsEmpty());
  rig.step(kHour);
  hold_for(rig, kHalfMinute, held);
  EXPECT_TRUE(rig.live.contains(huge));
  EXPECT_EQ(rig.scheduler.memory_limit(huge), gib(10));
}

TEST(MeasuredMemory, ALocalTaskThatIsTooLargeGoesOnAlone) {
  Rig rig{{}, 3, gib(10)};
  const TaskId first = rig.add(rig.app("mine", threads(1), kLocal), 3);
  hold_for(rig, Seconds{300}, gib(11));
  EXPECT_THAT(rig.on(std::nullopt), ElementsAre(first));
  EXPECT_FALSE(rig.scheduler.memory_limit(first));
  rig.end(first);
  rig.step();
  EXPECT_THAT(rig.on(std::nullopt), SizeIs(1));
}

/// Answers each request for a reading of card A, of 12 GiB, for `span`. A driver that is not `telling` names
/// no process.
void read_card_for(Rig& rig, Seconds span, Bytes others, Bytes each, bool telling = true) {
  for (Seconds passed{}; passed < span; passed += Seconds{5}) {
    if (!rig.step(Seconds{5}).wants_readings) continue;
    coproc::Reading reading{.device = kA, .free_memory = gib(12) - others};
    for (const TaskId id : rig.on(kA)) {
      *reading.free_memory -= each;
      if (telling) reading.users.push_back({1000 + static_cast<int>(raw(id)), each});
    }
    rig.scheduler.set_readings(std::array{reading}, rig.moment());
    rig.step();
  }
}

TEST(MeasuredVideoMemory, DecidesHowManyTasksACardTakes) {
  struct Case {
    const char* name;
    double declared, others, used;
    bool by_user, telling;
    std::size_t running;
  };
  for (const Case& c : std::vector<Case>{
           {"a server's figure is no bar beside a desktop", 11.5, 2, 9, false, true, 1},
           {"tasks that use little", 11.5, 2, 1, false, true, 4},
           {"tasks that use a part", 11.5, 2, 4, false, true, 2},
           {"a driver that names no process", 11.5, 2, 4, false, false, 2},
           {"a driver that shows nothing", 5, 4, 0, false, false, 1},
           {"a card that is mostly taken", 5, 9, 5, false, true, 0},
           {"a class's own need", 5, 0, 1, true, true, 2},
           {"the same beside a desktop", 11.5, 2, 1, true, true, 0},
       }) {
    Rig rig{{gpu(kA)}};
    PlanClass plan_class = cuda(0.25, c.declared);
    plan_class.from_server = !c.by_user;
    rig.add(rig.app("app", plan_class), 6);
    rig.scheduler.set_readings(std::array{coproc::Reading{.device = kA, .free_memory = gib(12 - c.others)}},
                               rig.moment());
    read_card_for(rig, Seconds{120}, gib(c.others), gib(c.used), c.telling);
    EXPECT_THAT(rig.on(kA), SizeIs(c.running)) << c.name;
  }
}

TEST(MeasuredVideoMemory, AnAppThatTakesWhatIsFreeIsNotKeptOffForEver) {
  Rig rig{{gpu(kA)}};
  const TaskId first = rig.add(rig.app("greedy", cuda(1, 2)), 3);
  read_card_for(rig, kHalfMinute, {}, gib(11));
  rig.end(first);
  rig.scheduler.set_readings(std::array{coproc::Reading{.device = kA, .free_memory = gib(9)}}, rig.moment());
  read_card_for(rig, kHalfMinute, gib(3), gib(8));
  EXPECT_THAT(rig.why("greedy_2"), HasSubstr("needs 11.0 GiB of video memory, but only 9.0 GiB is free"));
  read_card_for(rig, kHour + Seconds{120}, gib(3), gib(8));
  ASSERT_THAT(rig.on(kA), SizeIs(1));
  rig.end(rig.on(kA).front());
  read_card_for(rig, kHalfMinute, gib(3), gib(8));
  EXPECT_THAT(rig.on(kA), SizeIs(1));
}

}  // namespace
}  // namespace stoker::sched
