// What a user states holds, whatever a server says or a task does.
#include "tests/sched/rig.h"

namespace stoker::sched {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;
using testing::SizeIs;

TEST(Stated, GpuUsageOverrulesAServersVideoMemory) {
  Rig rig{{gpu(kA)}};
  rig.scheduler.set_rules({.usages = {{.gpus = 0.25}}});
  rig.add(rig.app("app", cuda(1, 8)), 6);
  rig.step();
  rig.step(Seconds{5});
  EXPECT_THAT(rig.on(kA), SizeIs(4));
}

TEST(Stated, CpuUsageHoldsWhateverIsMeasuredAndAppliesToRunningTasks) {
  for (const auto& [stated, used, beside] : {std::tuple{1.0, 0.02, 3U}, {0.1, 1.0, 4U}}) {
    Rig rig{{gpu(kA)}, 4};
    const TaskId task = rig.add(rig.app("card", cuda()));
    rig.add(rig.app("cpu", threads(1)), 6);
    const auto run_until = [&, cpus = used](Seconds time) {
      rig.scheduler.task_progressed(task, {time, cpus * time}, rig.after(Seconds{20}));
      rig.step();
    };
    rig.step();
    run_until(Seconds{20});
    EXPECT_THAT(rig.on(std::nullopt), SizeIs(7 - beside));
    rig.scheduler.set_rules({.usages = {{.work = {"", "card"}, .cpus = stated}}});
    rig.step();
    run_until(Seconds{40});
    EXPECT_THAT(rig.on(std::nullopt), SizeIs(beside));
  }
}

TEST(Stated, WithoutUseAllGpusOnlyTheBestCardsAndTheirLikeWork) {
  Device older = gpu(kB, 24);
  older.compute_capability = {7, 5};
  Rig rig{{gpu(kA, 12), older, gpu(kC, 10, 5), gpu(kD, 6)}};
  Rules rules{.best_cards_only = SourceLine{"cc_config.xml", 3}};
  rig.scheduler.set_rules(rules);
  rig.add(rig.app("app", cuda()), 9);
  rig.step();
  for (const DeviceId card : {kA, kB, kC, kD})
    EXPECT_EQ(rig.on(card).size(), card == kA || card == kC ? 1 : 0);
  EXPECT_THAT(rig.why("Card B"), testing::HasSubstr("switched off by a setting (cc_config.xml:3)"));

  rules.exclusions = {{{.id = kA}}, {{.id = kC}}};
  rig.scheduler.set_rules(rules);
  rig.step();
  EXPECT_THAT(rig.on(kD), SizeIs(1)) << "a card that is left out is nobody's measure";
}

TEST(Stated, LeaveAppsInMemorySaysWhatBecomesOfAPausedOrSuspendedCpuTask) {
  struct Case {
    std::optional<bool> leave;
    bool checkpointed, by_pause, stays;
  };
  for (const Case& c : std::vector<Case>{{{}, true, true, true},
                                         {true, true, true, true},
                                         {false, true, true, false},
                                         {false, false, true, true},
                                         {{}, true, false, false},
                                         {true, true, false, true}}) {
    Rig rig{{}, 1};
    rig.scheduler.set_rules({.leave_in_memory = c.leave});
    const TaskId task = rig.add(rig.app("app", threads(1)));
    rig.step();
    rig.step(Seconds{600});
    if (c.checkpointed) rig.checkpoint(task, 0.1);
    c.by_pause ? rig.scheduler.set_pauses({.all = Pause{}})
               : rig.scheduler.hold_task(task, Hold::kSuspendedByUser);
    rig.step(Seconds{30});
    rig.step();
    EXPECT_THAT(rig.on(std::nullopt), IsEmpty());
    EXPECT_EQ(rig.live.contains(task), c.stays);
    rig.scheduler.set_pauses({});
    rig.scheduler.hold_task(task, Hold::kNone);
    rig.step();
    EXPECT_THAT(rig.on(std::nullopt), ElementsAre(task));
  }
}

TEST(Stated, ProjectsTakeTurnsInMemory) {
  Rig rig{{}, 1};
  rig.scheduler.set_rules({.leave_in_memory = true, .hung_after = {}});
  rig.add(rig.app("p", threads(1), kP), 1, 100 * kHour, 100 * kDay);
  rig.add(rig.app("q", threads(1), kQ), 1, 100 * kHour, 100 * kDay);
  std::map<TaskId, int> hours;
  rig.step();
  for (int hour = 0; hour < 20; ++hour) {
    ASSERT_THAT(rig.on(std::nullopt), SizeIs(1));
    const TaskId running = rig.on(std::nullopt).front();
    rig.scheduler.task_checkpointed(running, {++hours[running] * kHour}, rig.after(kHour));
    rig.step();
  }
  EXPECT_THAT(rig.stops, IsEmpty());
  EXPECT_NEAR(hours[TaskId{1}], 10, 2);
}

}  // namespace
}  // namespace stoker::sched
