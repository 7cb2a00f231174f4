// Fetching what is due, and no more.
#include <cmath>

#include "tests/sched/rig.h"

namespace stoker::sched {
namespace {

using testing::HasSubstr;
using testing::IsEmpty;
using testing::SizeIs;

ResourceRequest for_cards(Rig& rig, const FetchSource& source = {kP}) {
  return rig.request(source.project, {source}).resources[Resource::kNvidia];
}

/// Answers every request with tasks of an hour, and returns how many there are in the end.
std::size_t fill_up(
    Rig& rig, const AppVersion& version, const std::function<void()>& after_each = [] {}) {
  for (int round = 0; round < 20; ++round) {
    const WorkRequest asked = rig.request(kP, {{kP}});
    const int count = static_cast<int>(std::ceil(asked.resources[Resource::kNvidia].req_secs / kHour));
    rig.add(version, count, kHour, 30 * kDay);
    rig.scheduler.fetch_answered(asked, {{0, count}}, rig.moment());
    rig.step(Seconds{1});
    after_each();
  }
  return rig.tasks.size();
}

void succeed_after(Rig& rig, TaskId id, Seconds run) {
  rig.now += run;
  rig.checkpoint(id, 1);
  rig.end(id);
  rig.step();
}

void fail_until_set_aside(Rig& rig) {
  for (rig.step(); !rig.live.empty() && rig.apps_on(kA).at(0) == "broken"; rig.step())
    rig.end(rig.on(kA).at(0), Exit::Kind::kFailed);
}

std::vector<GiveBack> given_back(Rig& rig) {
  return rig.scheduler.plan_fetch(std::vector<FetchSource>{{kP}}, rig.moment()).give_back;
}

TEST(Sizing, ARequestIsInTheServersSeconds) {
  // What is allowed for a server's pessimism is bounded, since it may end with any reply.
  for (const auto& [real_hours, part] : {std::pair{1.0, 1.0}, {10.0, 0.1}, {0.8, 1.25}, {0.001, 1.5}}) {
    Rig rig{{gpu(kA)}};
    rig.scheduler.set_rules({.min_buffer = kDay, .extra_buffer = {}, .hung_after = {}});
    const TaskId first = rig.add(rig.app("a", cuda()), 1, kHour);
    rig.step();
    succeed_after(rig, first, real_hours * kHour);
    EXPECT_NEAR(for_cards(rig).req_secs / kDay, part, 0.01) << real_hours;
  }
}

TEST(Sizing, AHostThatIsOftenOffHoldsLess) {
  Rig rig{{gpu(kA)}};
  rig.scheduler.set_rules({.min_buffer = kDay, .extra_buffer = {}});
  const AppVersion version = rig.app("a", cuda());
  const auto asked = [&] {
    const FetchPlan plan = rig.scheduler.plan_fetch(std::vector<FetchSource>{{kP}}, rig.moment(), {1, 0.25});
    return plan.requests.at(0).resources[Resource::kNvidia].req_secs;
  };
  EXPECT_NEAR(asked() / kDay, 1, 0.01);
  rig.add(version, 6, kHour);
  rig.step();
  EXPECT_EQ(asked(), Seconds{});
}

TEST(Sizing, TasksThatCannotStartCountAgainstTheBuffer) {
  Device taken = gpu(kA);
  taken.free_memory = gib(1);
  Rig full{{taken}};
  EXPECT_EQ(fill_up(full, full.app("large", cuda(1, 5))), 15U);

  Rig waits{{gpu(kA)}};
  const auto postpone = [&] {
    for (; !waits.live.empty(); waits.step()) {
      const TaskId id = waits.live.begin()->first;
      waits.live.erase(id);
      waits.scheduler.task_exited(id, {.kind = Exit::Kind::kInterrupted, .retry_after = kHour},
                                  waits.moment());
    }
  };
  EXPECT_EQ(fill_up(waits, waits.app("short of memory", cuda()), postpone), 15U);
}

TEST(Sizing, ABriefPauseFillsTheBufferOnceAndALongOneNot) {
  const Pause brief{.why = "snoozing", .brief = true};
  const Pause lasting{.why = "paused"};
  const std::vector<std::pair<Pauses, std::size_t>> cases{{{.all = brief}, 15},
                                                          {{.gpus = brief}, 15},
                                                          {{.cards = {{kA, brief}}}, 15},
                                                          {{.all = lasting}, 0},
                                                          {{.all = brief, .cards = {{kA, lasting}}}, 0}};
  for (const auto& [pauses, tasks] : cases) {
    Rig rig{{gpu(kA)}};
    rig.scheduler.set_pauses(pauses);
    EXPECT_EQ(fill_up(rig, rig.app("a", cuda())), tasks);
  }
}

TEST(Sizing, AProjectOfUnknownShareGetsOnlyWhatCanRunNow) {
  Rig rig{alike({kA, kB})};
  rig.app("own build", cuda());
  const FetchSource source{.project = kP, .share_unknown = true};
  EXPECT_EQ(for_cards(rig, source).req_secs, Seconds{1});
  EXPECT_EQ(for_cards(rig, source).req_instances, 2);
  rig.add(rig.app("other", cuda(), kQ), 2, Seconds{60});
  rig.step();
  EXPECT_EQ(for_cards(rig, source).req_secs, Seconds{});
}

TEST(Sizing, ABackupProjectFillsTheLastThirdOfACardButNotBehindSlowDownloads) {
  Rig rig{{gpu(kA)}};
  rig.scheduler.put_project({.id = kP, .name = "P", .resource_share = 0});
  const AppVersion version = rig.app("third", cuda(0.33));
  rig.add(version, 2, kHour);
  rig.step();
  const auto asked = [&] {
    return rig.request(kP, {{kP}}).resources[Resource::kNvidia].req_secs > Seconds{};
  };
  EXPECT_TRUE(asked());
  for (int task = 0; task < 2; ++task)
    rig.scheduler.hold_task(rig.add(version, 1, kHour), Hold::kDownloading);
  rig.step();
  rig.step(kHour / 4);
  EXPECT_FALSE(asked());
}

TEST(Sizing, AProjectWhoseTasksSleepHasOneWhateverTheBuffer) {
  Rig rig{{}, 2};
  const AppVersion sleeper = rig.app("sleeper", threads(0.01));
  rig.add(rig.app("busy", threads(1), kQ), 10, kDay);
  rig.step();
  EXPECT_EQ(rig.request(kP).resources[Resource::kCpu].req_secs, Seconds{1});
  EXPECT_THAT(rig.why("P"), HasSubstr("because its tasks take no CPU"));
  rig.add(sleeper, 1, kHour);
  rig.step();
  EXPECT_FALSE(rig.request(kP).wants_work());
}

TEST(BrokenApps, TheirTasksGoBackOnceAnotherAppWorksAndFetchingGoesOn) {
  Rig rig{{gpu(kA)}};
  const AppVersion broken = rig.app("broken", cuda());
  rig.add(broken, 20, Seconds{60});
  const TaskId good = rig.add(rig.app("good", cuda()), 1, Seconds{60});
  fail_until_set_aside(rig);
  EXPECT_THAT(given_back(rig), IsEmpty()) << "the fault may be the card's";
  succeed_after(rig, good, Seconds{60});
  ASSERT_THAT(given_back(rig), SizeIs(1));
  EXPECT_EQ(given_back(rig)[0].version, broken.id);

  int replies = 0;
  for (WorkRequest asked; replies < 9 && (asked = rig.request(kP, {{kP, "", {{true}}}})).wants_work();
       ++replies) {
    rig.add(broken);
    rig.scheduler.fetch_answered(asked, {{0, 1}}, rig.moment());
  }
  EXPECT_EQ(replies, 5) << "a server that has nothing else is backed off";
}

TEST(BrokenApps, TheOnlyOneKeepsItsTasksForAnHourAndIsAskedForOneAtATime) {
  Rig rig{{gpu(kA)}};
  rig.add(rig.app("broken", cuda()), 20, Seconds{60});
  fail_until_set_aside(rig);
  for (const int minutes : {5, 15, 45}) {
    EXPECT_THAT(given_back(rig), IsEmpty());
    EXPECT_EQ(for_cards(rig).req_secs, Seconds{minutes > 5 ? 1 : 0});
    rig.now += Seconds{60 * minutes + 1};
    fail_until_set_aside(rig);
  }
  EXPECT_THAT(given_back(rig), SizeIs(1));
}

TEST(BrokenApps, StaySetAsideAcrossARestart) {
  Rig before{{gpu(kA)}};
  before.add(before.app("broken", cuda()), 20);
  fail_until_set_aside(before);
  EXPECT_TRUE(before.plan.wants_statistics_saved);

  Rig rig{{gpu(kA)}};
  rig.scheduler.load_statistics(before.scheduler.save_statistics());
  rig.add(rig.app("broken", cuda()), 20);
  rig.step();
  EXPECT_THAT(rig.live, IsEmpty());
  EXPECT_THAT(rig.why("broken_1"), HasSubstr("set aside after 3 failed tasks"));
  rig.step(Seconds{301});
  rig.end(rig.on(kA).at(0), Exit::Kind::kFailed);
  rig.step();
  EXPECT_THAT(rig.notices, HasSubstr("after 4 failed tasks in a row"));
}

}  // namespace
}  // namespace stoker::sched
