// The process limit, by which the client waits out a shortage.
#include <cmath>

#include "tests/sched/rig.h"

namespace stoker::sched {
namespace {

using testing::HasSubstr;
using testing::IsEmpty;
using testing::SizeIs;

ProcessLimit few_files(int most) { return {most, "open files"}; }

TEST(Shortage, CardsGetTheFirstPickAndTheRestWaitWithAReason) {
  Rig rig{{gpu(kA), gpu(kB)}};
  rig.scheduler.set_process_limit(few_files(3));
  rig.add(rig.app("c", threads(1)), 9);
  rig.add(rig.app("g", cuda()), 9);
  rig.step();
  EXPECT_THAT(rig.live, SizeIs(3));
  EXPECT_THAT(rig.on(std::nullopt), SizeIs(1));
  EXPECT_THAT(rig.why("c_2"), HasSubstr("Stoker is short of open files, and can run only 3 tasks for now"));
  rig.scheduler.set_process_limit({});
  rig.step();
  EXPECT_THAT(rig.live, SizeIs(10));
}

TEST(Shortage, ACardThatIsBeingMeasuredKeepsItsPlace) {
  Rig rig{{gpu(kA, 12)}};
  rig.scheduler.set_process_limit(few_files(1));
  rig.step();
  rig.add(rig.app("c", threads(1)));
  rig.add(rig.app("big", cuda(1, 11)));
  EXPECT_TRUE(rig.step(kHour).wants_readings);
  rig.step(Seconds{3});
  EXPECT_THAT(rig.on(kA), SizeIs(1));
}

TEST(Shortage, StopsNothingStillPromotesAndCountsEveryProcess) {
  Rig rig{{gpu(kA)}};
  const TaskId first = rig.add(rig.app("g", cuda()), 4);
  rig.step();
  rig.scheduler.task_reached_gate(first, rig.moment());
  rig.step();
  const TaskId second = rig.standbys().at(0);
  rig.scheduler.set_process_limit(few_files(0));
  EXPECT_THAT(rig.step().actions, IsEmpty());
  rig.release(first);
  rig.step();
  EXPECT_EQ(rig.on(kA), std::vector{second});

  rig.scheduler.set_process_limit(few_files(2));
  EXPECT_THAT(rig.step().actions, IsEmpty()) << "no standby";
  rig.finish(second);
  EXPECT_THAT(rig.step().actions, IsEmpty());
  EXPECT_EQ(name_of(rig.scheduler.explain("Card A", rig.moment()).at(0).summary.cause), "shortage");
  rig.end(first);
  rig.step();
  EXPECT_THAT(rig.on(kA), SizeIs(1));
}

TEST(Shortage, AStandbyMovesToAnIdleCardOnlyIfItCanStartThere) {
  for (const int most : {0, 2}) {
    Rig rig{{gpu(kA)}};
    const TaskId first = rig.add(rig.app("g", cuda()), 2);
    rig.step();
    rig.scheduler.task_reached_gate(first, rig.moment());
    rig.step();
    rig.scheduler.set_process_limit(few_files(most));
    rig.scheduler.set_devices({gpu(kA), gpu(kB)});
    rig.step();
    EXPECT_THAT(rig.live, SizeIs(2));
    EXPECT_THAT(rig.on(kB), SizeIs(most > 0 ? 1 : 0));
  }
}

TEST(Shortage, AHaltedTaskIsResumed) {
  Rig rig{{}};
  rig.add(rig.app("c", threads(1)), 2);
  rig.step();
  rig.scheduler.set_pauses({.all = Pause{}});
  rig.step();
  rig.scheduler.set_process_limit(few_files(0));
  rig.scheduler.set_pauses({});
  rig.step();
  EXPECT_THAT(rig.on(std::nullopt), SizeIs(2));
}

TEST(Shortage, WorkIsFetchedOnlyForWhatCanRun) {
  struct Case {
    int most;
    Resource resource;
    std::size_t tasks;  ///< Of an hour each, for a buffer of a day.
  };
  for (const Case& c :
       {Case{0, Resource::kNvidia, 0}, Case{1, Resource::kNvidia, 24}, Case{2, Resource::kNvidia, 48},
        Case{9, Resource::kNvidia, 96}, Case{0, Resource::kCpu, 0}, Case{2, Resource::kCpu, 48}}) {
    Rig rig{alike({kA, kB, kC, kD})};
    rig.scheduler.set_rules({.min_buffer = kDay, .extra_buffer = {}});
    rig.scheduler.set_process_limit(few_files(c.most));
    const AppVersion app = rig.app("x", c.resource == Resource::kCpu ? threads(1) : cuda());
    for (int round = 0; round < 6; ++round) {
      const Seconds asked = rig.request(kP, {{kP}}).resources[c.resource].req_secs;
      rig.add(app, static_cast<int>(std::ceil(asked / kHour - 0.01)), kHour, 30 * kDay);
      rig.step();
    }
    EXPECT_EQ(rig.tasks.size(), c.tasks) << name_of(c.resource) << " " << c.most;
  }
}

}  // namespace
}  // namespace stoker::sched
