// What users are shown: the time left, and what a cause means.
#include <functional>

#include "sched/meaning.h"
#include "tests/sched/rig.h"

namespace stoker::sched {
namespace {

/// Reports once a second, as BOINC's library does.
void run_reporting(Rig& rig, TaskId task, int from, int to, const std::function<double(int)>& done_at) {
  for (int second = from + 1; second <= to; ++second) {
    rig.scheduler.task_progressed(task, {.run_time = Seconds{second}, .fraction_done = done_at(second)},
                                  rig.after(Seconds{1}));
  }
}

TEST(Outlook, IsSoundWithinAMinuteWhateverTheServerSaid) {
  struct Case {
    const char* name;
    std::optional<Seconds> told;
    int start_up;
    int reports_every;
  };
  for (const Case& c : std::vector<Case>{{"a hundred times too long", 100 * kHour, 0, 1},
                                         {"a hundred times too short", kHour / 100, 0, 1},
                                         {"no estimate", {}, 0, 1},
                                         {"a slow start", 10 * kHour, 30, 1},
                                         {"progress in steps", 10 * kHour, 0, 14}}) {
    Rig rig{{gpu(kA)}};
    const AppVersion app = rig.app("fold", cuda());
    const TaskId running = rig.add(app, 1, c.told);
    const TaskId waiting = rig.add(app, 1, c.told);
    rig.step();
    run_reporting(rig, running, 0, 60, [&](int second) {
      const int steps = std::max(second - c.start_up, 0) / c.reports_every;
      return Seconds{steps * c.reports_every} / kHour;
    });
    EXPECT_NEAR(rig.scheduler.time_left(running).value().count(), 3540 + c.start_up, 5) << c.name;
    EXPECT_NEAR(rig.scheduler.time_left(waiting).value().count(), 3600 + c.start_up, 5) << c.name;
  }
}

TEST(Outlook, IsNotFooledForLongByAQuickFirstStage) {
  Rig rig{{gpu(kA)}};
  const AppVersion app = rig.app("fold", cuda());
  const TaskId task = rig.add(app, 1, 10 * kHour);
  const TaskId waiting = rig.add(app, 1, 10 * kHour);
  rig.step();
  run_reporting(rig, task, 0, 900, [](int second) { return std::min(second, 30) / 300.0; });
  EXPECT_GT(rig.scheduler.time_left(task).value(), 5 * kHour);
  EXPECT_EQ(rig.scheduler.time_left(waiting).value(), 10 * kHour);
}

TEST(Outlook, OutlastsTheProcessThatShowedItAndAPauseOfEveryCard) {
  Rig rig{{gpu(kA)}};
  const AppVersion app = rig.app("fold", cuda());
  const TaskId running = rig.add(app, 1, 100 * kHour);
  const TaskId waiting = rig.add(app, 1, 100 * kHour);
  rig.step();
  run_reporting(rig, running, 0, 60, [](int second) { return Seconds{second} / kHour; });
  rig.scheduler.set_pauses({.cards = {{kA, Pause{Pause::Manner::kStop, "you have paused it"}}}});
  rig.step();
  ASSERT_THAT(rig.on(kA), testing::IsEmpty());
  EXPECT_NEAR(rig.scheduler.time_left(waiting).value().count(), 3600, 5);
}

TEST(Meaning, ACardWhoseTaskHasPutItselfOffIsNotSaidToLackTasks) {
  Rig rig{{gpu(kA)}};
  const TaskId task = rig.add(rig.app("fold", cuda()));
  rig.step();
  rig.live.erase(task);
  rig.scheduler.task_exited(task, {.kind = Exit::Kind::kInterrupted, .retry_after = kHour}, rig.moment());
  rig.step();
  EXPECT_THAT(rig.why("Card A"), testing::HasSubstr("no waiting task can start on it"));
}

TEST(Meaning, EveryCauseHasSentencesUnlessItSpeaksForItself) {
  const std::set<Cause> plain{Cause::kRunning, Cause::kWaiting, Cause::kTaskCount};
  for (int number = 0; number <= static_cast<int>(Cause::kNoDevice); ++number) {
    const auto cause = static_cast<Cause>(number);
    EXPECT_NE(meaning_of(cause).ends_with('.'), plain.contains(cause)) << name_of(cause);
  }
}

}  // namespace
}  // namespace stoker::sched
