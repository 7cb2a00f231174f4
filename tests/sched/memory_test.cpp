// Large tasks on a host whose main memory is always short.
#include "tests/sched/rig.h"

namespace stoker::sched {
namespace {

void end_oldest_on(Rig& rig, std::optional<DeviceId> card) {
  if (const auto running = rig.on(card); !running.empty()) rig.end(running.front());
  rig.step();
}

TEST(MainMemory, ALargeTaskStartsThoughCardAndMemoryNeverComeFreeTogether) {
  Rig rig{{gpu(kA)}, 8, gib(16)};
  rig.add(rig.app("small", cuda(), kLocal), 50);
  rig.add(rig.app("hog", threads(1)), 50, {}, {}, gib(6));
  rig.step();
  const TaskId large = rig.add(rig.app("large", cuda(), kQ), 1, {}, {}, gib(6));
  for (int hour = 0; hour < 8 && !rig.live.contains(large); ++hour) {
    rig.step(kHour);
    end_oldest_on(rig, kA);
    if (hour < 6) {
      EXPECT_THAT(rig.apps_on(kA), testing::ElementsAre("small")) << "hour " << hour;
    }
    end_oldest_on(rig, std::nullopt);
  }
  EXPECT_TRUE(rig.live.contains(large)) << rig.why("large_1");
}

TEST(MainMemory, ALargeBoundThatWasNeverMeasuredKeepsNoCardIdle) {
  Rig rig{{gpu(kA)}, 8, gib(16)};
  rig.add(rig.app("small", threads(1)), 3, {}, {}, gib(1));
  rig.step();
  const TaskId large = rig.add(rig.app("large", cuda(), kQ), 1, {}, {}, gib(20));
  for (int round = 0; round < 3; ++round) {
    for (const TaskId id : rig.on(std::nullopt)) rig.scheduler.task_measured(id, gib(1));
    rig.step(Seconds{20});
  }
  EXPECT_TRUE(rig.live.contains(large)) << rig.why("large_1");
  EXPECT_THAT(rig.stops, testing::IsEmpty());
}

TEST(MainMemory, WhatIsGatheredIsNotLostToCpuTasksThatHaveWaitedLess) {
  Rig rig{{gpu(kA)}, 8, gib(16)};
  rig.add(rig.app("hog", threads(1)), 50, {}, {}, gib(4));
  rig.step();
  rig.step(kHour);
  const TaskId large = rig.add(rig.app("large", cuda(), kQ), 50, {}, {}, gib(12));
  rig.step();
  for (int ends = 0; ends < 4; ++ends) {
    rig.step(7 * kHour);
    end_oldest_on(rig, std::nullopt);
  }
  ASSERT_TRUE(rig.live.contains(large)) << rig.why("large_1");

  end_oldest_on(rig, kA);
  EXPECT_THAT(rig.on(std::nullopt), testing::SizeIs(testing::Gt(1)))
      << "now the CPU tasks have waited longer";
}

}  // namespace
}  // namespace stoker::sched
