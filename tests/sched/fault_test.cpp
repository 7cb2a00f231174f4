// The breaker, hung tasks, and apps on the wrong card.
#include <algorithm>

#include "tests/sched/rig.h"

namespace stoker::sched {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;
using testing::SizeIs;

/// Tasks for which `fails` holds end badly after a second; others succeed after 30. Returns how many failed.
int run_with_faults(Rig& rig, int seconds, const std::function<bool(const Start&)>& fails) {
  int lost = 0;
  for (rig.step(); seconds-- > 0;) {
    rig.now += Seconds{1};
    for (const auto& [id, start] : std::map{rig.live}) {
      if (!rig.live.contains(id)) continue;
      if (fails(start)) {
        ++lost;
        rig.end(id, Exit::Kind::kFailed);
      } else if (rig.now - rig.since.at(id) >= Seconds{30}) {
        rig.end(id);
      }
      rig.step();
    }
    rig.step();
  }
  return lost;
}

bool on_card_b(const Start& start) { return start.cards.at(0).card == kB; }

TEST(Breaker, ABadCardIsSetAsideByNameAndTriedAgain) {
  Rig rig{{gpu(kA), gpu(kB)}};
  rig.add(rig.app("fold", cuda()), 200);
  EXPECT_EQ(run_with_faults(rig, 200, on_card_b), 3);
  EXPECT_THAT(rig.notices,
              HasSubstr("Card B is set aside after 3 failed tasks in a row: the same app works"));
  EXPECT_THAT(rig.on(kA), SizeIs(1));
  EXPECT_THAT(rig.why("Card B"), HasSubstr("set aside"));
  EXPECT_EQ(run_with_faults(rig, 600, on_card_b), 1);
  run_with_faults(rig, 500, [](const Start&) { return false; });
  EXPECT_THAT(rig.notices, HasSubstr("Card B has finished a task and is back in use"));
  EXPECT_THAT(rig.on(kB), SizeIs(1));
}

TEST(Breaker, AnAppThatFailsEverywhereIsPausedAndNoCardIsBlamed) {
  for (const std::uint32_t count : {1U, 2U, 4U}) {
    std::vector<Device> cards;
    for (std::uint32_t id = 1; id <= count; ++id) cards.push_back(gpu(DeviceId{id}));
    Rig rig{cards};
    const AppVersion broken = rig.app("broken", cuda());
    const auto fails = [&](const Start& start) { return start.version == broken.id; };
    rig.add(broken, 50);
    EXPECT_EQ(run_with_faults(rig, 60, fails), 3) << count << " cards";
    EXPECT_THAT(rig.notices, AllOf(HasSubstr("app broken (cuda) of P is set aside"), Not(HasSubstr("Card"))));
    EXPECT_EQ(rig.request(kP).resources[Resource::kNvidia].req_secs, Seconds{});
    rig.add(rig.app("sound", cuda(), kQ), 10);
    rig.step();
    EXPECT_THAT(rig.live, SizeIs(count));
  }
}

TEST(Breaker, AnAppThatFailsOnOneCardLeavesThatCardToOthers) {
  Rig rig{{gpu(kA), gpu(kB)}};
  const AppVersion choosy = rig.app("choosy", cuda());
  rig.add(choosy, 500);
  const auto fails = [&](const Start& start) { return start.version == choosy.id && on_card_b(start); };
  EXPECT_EQ(run_with_faults(rig, 100, fails), 3);
  rig.add(rig.app("sound", cuda(), kQ), 3);
  rig.scheduler.set_rules({.exclusions = {{{.id = kA}, {"Q"}}}});
  EXPECT_EQ(run_with_faults(rig, 400, fails), 1);
  rig.add(rig.app("sound", cuda(), kQ));
  rig.step();
  EXPECT_THAT(rig.notices, HasSubstr("app choosy (cuda) of P on Card B is set aside"));
  EXPECT_THAT(rig.on(kB), SizeIs(1));
}

TEST(Breaker, AnAppThatKeepsPuttingItselfOffIsSetAside) {
  for (const bool again : {false, true}) {
    Rig rig{{gpu(kA)}};
    rig.add(rig.app("shy", cuda()), 10);
    for (int task = 0; task < 3; ++task) {
      rig.step(Seconds{1});
      const TaskId id = rig.on(kA).at(0);
      rig.live.erase(id);
      rig.scheduler.task_exited(
          id, {.kind = Exit::Kind::kInterrupted, .retry_after = Seconds{600}, .gives_up_again = again},
          rig.moment());
    }
    rig.step();
    EXPECT_EQ(rig.on(kA).empty(), again);
  }
}

TEST(Breaker, EveryLocalTaskGetsItsTry) {
  Rig rig{{gpu(kA), gpu(kB)}};
  rig.add(rig.app("script", built_in("cuda"), kLocal), 20);
  EXPECT_EQ(run_with_faults(rig, 10, [](const Start&) { return true; }), 20);
  EXPECT_THAT(rig.notices, IsEmpty());
}

TEST(Breaker, ALocalBatchLosesABadCardButNeverItsLast) {
  Rig rig{{gpu(kA), gpu(kB)}};
  rig.add(rig.app("script", built_in("cuda"), kLocal), 30);
  const int lost = run_with_faults(rig, 100, on_card_b);
  EXPECT_LE(lost, 7);
  EXPECT_THAT(rig.notices, HasSubstr("on Card B is set aside"));
  rig.scheduler.set_devices({gpu(kB)});
  EXPECT_EQ(run_with_faults(rig, 40, on_card_b), 27 - lost);
}

TEST(Breaker, GoesByAProjectsTraitsAndNotItsUrl) {
  for (const bool limits_failures : {true, false}) {
    Rig rig{{gpu(kA)}};
    const char* url = limits_failures ? "local" : "https://p.example/";
    rig.scheduler.put_project({.id = kP, .url = url, .traits = {.limits_failures = limits_failures}});
    rig.add(rig.app("broken", cuda()), 20);
    EXPECT_EQ(run_with_faults(rig, 30, [](const Start&) { return true; }), limits_failures ? 3 : 20);
  }
}

TEST(Watch, AHungTaskIsFlaggedButAQuietBusyOneIsLeftAlone) {
  for (const bool restart : {false, true}) {
    Rig rig{{gpu(kA, 12, 20), gpu(kB)}};
    rig.scheduler.set_rules({.isolate = true, .restart_hung = restart});
    rig.add(rig.app("t", cuda()), 2);
    int readings = 0;
    for (const Instant end = rig.now + kHour + Seconds{1};
         rig.now + rig.step().look_again_in.value() < end;) {
      if (rig.plan.wants_readings && ++readings == 1) {
        const std::array<coproc::Reading, 2> seen{
            {{.device = kA, .utilisation = 0}, {.device = kB, .utilisation = 1}}};
        rig.scheduler.set_readings(seen, rig.moment());
      }
      rig.now += *rig.plan.look_again_in;
    }
    EXPECT_EQ(readings, 1);
    EXPECT_THAT(rig.notices, AllOf(HasSubstr("Task t_1 seems hung"), Not(HasSubstr("t_2"))));
    EXPECT_THAT(rig.stops, SizeIs(restart ? 1 : 0));
    EXPECT_THAT(rig.live, SizeIs(2));
  }
}

TEST(Watch, AnAppOnTheWrongCardIsNamedOnce) {
  Rig rig{{gpu(kA, 12, 20), gpu(kB)}};
  rig.add(rig.app("stubborn", cuda()), 2);
  EXPECT_FALSE(rig.step().wants_readings);
  EXPECT_TRUE(rig.step(rig.plan.look_again_in.value()).wants_readings);
  const std::array<coproc::Reading, 2> seen{{{.device = kA, .users = {{1001}, {1002}}}, {.device = kB}}};
  rig.scheduler.set_readings(seen, rig.moment());
  rig.scheduler.set_readings(seen, rig.moment());
  EXPECT_FALSE(rig.step().wants_readings);
  EXPECT_THAT(rig.notices, HasSubstr("was given Card B, but really uses Card A"));
  EXPECT_EQ(std::ranges::count(rig.notices, '\n'), 1);
  EXPECT_GT(rig.plan.look_again_in.value(), kHour / 2);
}

TEST(Watch, IsolationPutsOneTaskOnEachCard) {
  Rig rig{{gpu(kA), gpu(kB)}};
  rig.scheduler.set_rules({.isolate = true});
  rig.add(rig.app("stubborn", cuda()), 2);
  rig.step();
  for (const DeviceId card : {kA, kB}) EXPECT_TRUE(rig.live.at(rig.on(card).at(0)).isolate);
}

}  // namespace
}  // namespace stoker::sched
