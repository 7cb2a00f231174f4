// Tasks whose deadlines have passed, and time bounds that cannot be meant.
#include "tests/sched/rig.h"

namespace stoker::sched {
namespace {

using testing::ElementsAre;

TEST(LateTasks, GoFirstOnlyWhileThatMakesNoOtherLate) {
  for (const Seconds due : {2 * kHour, 7 * kDay}) {
    Rig rig{{gpu(kA)}};
    const AppVersion version = rig.app("app", cuda());
    const TaskId late = rig.add(version, 3, kHour, -kDay);
    const TaskId sound = rig.add(version, 1, kHour, due);
    rig.step();
    EXPECT_THAT(rig.on(kA), ElementsAre(due < kDay ? sound : late));
    rig.end(rig.on(kA).front());
    rig.step();
    EXPECT_EQ(rig.on(kA).size(), 1) << "they still run";
  }
}

TEST(LateTasks, OneThatRunsGivesWayToATaskThatCouldNotWait) {
  for (const bool on_card : {true, false}) {
    Rig rig{{gpu(kA)}, 1};
    const AppVersion version = rig.app("app", on_card ? cuda() : threads(1));
    rig.add(version, 2, Seconds{300}, Seconds{10});
    rig.step();
    const TaskId sound = rig.add(version, 1, Seconds{5}, Seconds{80});
    rig.step(Seconds{20});
    EXPECT_THAT(rig.on(on_card ? std::optional{kA} : std::nullopt), ElementsAre(sound));
  }
}

TEST(LateTasks, ANewDeadlineMakesOneSoundAgain) {
  Rig rig{{gpu(kA)}};
  rig.scheduler.set_pauses({.all = Pause{}});
  const TaskId first = rig.add(rig.app("app", cuda()), 3, kHour, -kDay);
  rig.step();
  Task& extended = rig.tasks.at(TaskId{raw(first) + 1});
  extended.deadline = rig.date() + 2 * kHour;
  rig.scheduler.put_task(extended);
  rig.scheduler.set_pauses({});
  rig.step();
  EXPECT_THAT(rig.on(kA), ElementsAre(extended.id));
}

TEST(TimeBound, OneThatCannotBeMeantIsReplaced) {
  struct Case {
    const char* name;
    double estimate, bound;  // In seconds.
    std::optional<Seconds> limit;
    double cpus = 1;
  };
  for (const Case& c : std::vector<Case>{{"sound", 20, 200, Seconds{200}},
                                         {"under two minutes", 1, 119, 12 * kHour},
                                         {"under the estimate", 36000, 600, 100 * kHour},
                                         {"not CPU-intensive", 20, 200, std::nullopt, 0.01}}) {
    Rig rig{{}};
    Task& task = rig.tasks.at(rig.add(rig.app("app", threads(c.cpus)), 1, Seconds{c.estimate}));
    task.fpops_bound = c.bound * 1e9;
    rig.scheduler.put_task(task);
    rig.step();
    const Seconds none{-1};
    EXPECT_NEAR(rig.scheduler.time_limit(task.id).value_or(none).count(), c.limit.value_or(none).count(),
                0.01)
        << c.name;
  }
}

}  // namespace
}  // namespace stoker::sched
