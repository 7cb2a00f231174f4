// What tuning chooses, within which bounds, and what it remembers.
#include <random>

#include "tests/sched/tuned_rig.h"

namespace stoker::sched {
namespace {

using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;
using testing::SizeIs;

const std::vector<double> kFalling{1, 0.63, 0.62, 0.6};
const std::vector<double> kUnderMps{0.96, 1.5, 1.9, 2.2, 2.4, 2.55, 2.7, 2.84};
const std::vector<double> kLinear{1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16};

AppVersion add_batch(TunedRig& rig, int tasks = 300, PlanClass plan_class = cuda()) {
  AppVersion version = rig.app("sieve", std::move(plan_class), kLocal);
  version.tuning_key = "sieve";
  rig.scheduler.put_version(version);
  rig.add(version, tasks);
  return version;
}

TEST(Tuning, SettlesWithinTwoMinutesOnTheFewestTasksThatDoTheMost) {
  struct Case {
    const char* name;
    std::vector<double> speeds;
    std::vector<double> mps_speeds;  ///< None for no MPS.
    Sharing want;
  };
  const std::vector<Case> cases{
      {"a plateau", Behaviour{}.speeds, {}, {4}},
      {"sharing loses", kFalling, {}, {1}},
      {"a tie", {1}, {1}, {1}},
      {"a peak between two doublings", {1, 1.3, 1.6, 1.3, 1}, {}, {3}},
      {"only MPS gains", kFalling, kUnderMps, {8, 25}},
      {"MPS adds nothing", Behaviour{}.speeds, Behaviour{}.speeds, {4}},
  };
  for (const Case& c : cases) {
    TunedRig rig{{gpu(kA, 80)}, 8};
    rig.behaviour = {.speeds = c.speeds, .mps_speeds = c.mps_speeds, .cpus = 1};
    if (!c.mps_speeds.empty()) rig.offer_mps();
    add_batch(rig);
    rig.play(Seconds{120}, Seconds{0.05});
    EXPECT_TRUE(rig.report().settled) << c.name;
    EXPECT_EQ(to_string(rig.report().chosen), to_string(c.want)) << c.name;
    EXPECT_FALSE(rig.ever_mixed) << c.name;
    EXPECT_THAT(rig.stops, IsEmpty()) << c.name;
  }
}

TEST(Tuning, ASlowFirstTaskDoesNotMakeSharingLookGood) {
  TunedRig rig;
  rig.behaviour = {.speeds = kFalling, .size = [](TaskId id) { return id == TaskId{1} ? 8 : 1; }};
  add_batch(rig);
  ASSERT_TRUE(rig.settle());
  EXPECT_EQ(rig.report().chosen, Sharing{});
  EXPECT_NEAR(*rig.report().trials.at(1).speed, 0.63, 0.03);
}

TEST(Tuning, OneRoundOfTasksIsEnoughForATrial) {
  TunedRig rig;
  rig.behaviour = {.length = Seconds{10}, .speeds = kFalling};
  add_batch(rig);
  ASSERT_TRUE(rig.settle());
  EXPECT_EQ(rig.succeeded, 4);
}

TEST(Tuning, ThirtyTwoLightTasksTakeTheTimeOfSevenThoughNothingIsKnown) {
  for (unsigned seed = 1; seed <= 20; ++seed) {
    std::mt19937 random{seed};
    std::map<TaskId, double> sizes;
    for (int number = 1; number <= 32; ++number)
      sizes[TaskId{number}] = 0.9 + 0.2 * static_cast<double>(random() % 1000) / 1000;
    TunedRig rig;
    rig.offer_mps();
    rig.behaviour = {.length = Seconds{16},
                     .speeds = {1, 2, 3, 4, 5, 6, 7, 7.8, 8.5, 9.1, 9.6, 10, 10.3, 10.6, 10.8, 11},
                     .cpus = 1.1,
                     .size = [&](TaskId id) { return sizes.at(id); }};
    add_batch(rig, 32);
    EXPECT_TRUE(rig.play_until([&] { return rig.succeeded == 32; }, 7 * rig.behaviour.length)) << seed;
  }
}

TEST(Tuning, WeighsTasksByTheirEstimates) {
  TunedRig rig;
  const AppVersion version = rig.app("sieve", cuda());
  // The queue goes from small tasks to large ones, so a count of tasks would always favour the earlier trial.
  rig.behaviour.size = [](TaskId id) { return 0.5 + 0.05 * static_cast<double>(raw(id)); };
  for (int number = 1; number <= 100; ++number)
    rig.add(version, 1, Seconds{2 * rig.behaviour.size(TaskId{number})});
  ASSERT_TRUE(rig.settle(Seconds{200}));
  EXPECT_EQ(rig.report().chosen, Sharing{4});
}

TEST(Tuning, StaysWithinWhatTheHostHas) {
  struct Case {
    const char* bound;
    std::function<void(TunedRig&)> arrange;
    std::size_t most;
  };
  const std::vector<Case> cases{
      {"the CPUs", [](TunedRig& rig) { rig.behaviour.cpus = 2.6; }, 6},
      {"video memory", [](TunedRig& rig) { rig.behaviour.gpu_ram = gib(20); }, 3},
      {"main memory", [](TunedRig& rig) { rig.behaviour.memory = gib(10); }, 5},
      {"the limit at app_config.xml:3",
       [](TunedRig& rig) {
         rig.rules.limits = {{.most = 3, .where = {"app_config.xml", 3}}};
       },
       3},
  };
  for (const Case& c : cases) {
    TunedRig rig;
    rig.behaviour.speeds = kLinear;
    c.arrange(rig);
    rig.scheduler.set_rules(rig.rules);
    add_batch(rig);
    ASSERT_TRUE(rig.settle()) << c.bound;
    EXPECT_EQ(rig.most_at_once, c.most) << c.bound;
    EXPECT_EQ(rig.report().chosen.at_once, c.most) << c.bound;
    EXPECT_THAT(rig.report().why, HasSubstr(c.bound));
  }
}

TEST(Tuning, CardsOfOneModelShareTheirStudyAndTheCpus) {
  Device twin = gpu(kB, 80);
  twin.name = "Card A";
  TunedRig rig{{gpu(kA, 80), twin}, 6};
  rig.behaviour = {.speeds = kLinear, .cpus = 1};
  add_batch(rig);
  ASSERT_TRUE(rig.settle());
  EXPECT_THAT(rig.scheduler.tuning(), SizeIs(1));
  EXPECT_EQ(rig.most_at_once, 3U);
}

TEST(Tuning, ACardThatLacksTheMpsOfItsTwinIsTunedApart) {
  for (const bool only_this_version : {false, true}) {
    Device twin = gpu(kB, 80);
    twin.name = "Card A";
    TunedRig rig{{gpu(kA, 80), twin}};
    rig.offer_mps();
    rig.behaviour = {.speeds = {1, 0.6}, .mps_speeds = {1, 1.5, 1.9, 2.2}};
    add_batch(rig, 1000);
    const auto under_mps = [&](DeviceId card) {
      return std::ranges::count_if(rig.on(card), [&](TaskId id) { return rig.live.at(id).mps_percent > 0; });
    };
    ASSERT_TRUE(rig.play_until([&] { return under_mps(kB) > 0; }, Seconds{60}));
    only_this_version ? rig.scheduler.task_lacks_mps(rig.on(kB).back(), "it failed")
                      : rig.scheduler.set_mps_obstacle(kB, "it failed");
    rig.play(Seconds{20});
    EXPECT_FALSE(rig.play_until([&] { return under_mps(kB) > 0; }, Seconds{120}));
    std::map<std::string, Sharing> chosen;
    for (const TuningReport& report : rig.scheduler.tuning()) chosen[report.model] = report.chosen;
    EXPECT_EQ(chosen.at("Card A"), (Sharing{4, 50}));
    EXPECT_EQ(chosen.at("Card A without MPS"), Sharing{});
  }
}

TEST(Tuning, KeepsMpsFromOpenClFromADisplayAndWhenSwitchedOff) {
  for (const std::string why : {"it serves only CUDA", "the card drives a display", "it is switched off"}) {
    Device card = gpu(kA, 80);
    card.drives_display = why == "the card drives a display";
    TunedRig rig{{card}};
    rig.rules.mps = why != "it is switched off";
    rig.scheduler.set_rules(rig.rules);
    rig.offer_mps();
    rig.behaviour.fails = [](TaskId, const Start& start, int) { return start.mps_percent > 0; };
    add_batch(rig, 300, why == "it serves only CUDA" ? built_in("opencl") : cuda());
    ASSERT_TRUE(rig.settle());
    EXPECT_EQ(rig.excused, 0) << why;
    EXPECT_EQ(rig.report().chosen.at_once, card.drives_display ? 2 : 4) << why;
    EXPECT_THAT(rig.report().why, HasSubstr(why));
  }
}

TEST(Tuning, LeavesAloneWhatAnybodyHasStated) {
  for (const std::string who : {"a setting", "--per-card", "its plan class"}) {
    TunedRig rig;
    AppVersion version = add_batch(rig, 100, cuda(who == "its plan class" ? 0.5 : 1));
    if (who == "a setting") rig.rules.usages = {{.gpus = 0.5}};
    if (who == "--per-card") version.per_card = 2;
    rig.scheduler.put_version(version);
    rig.scheduler.set_rules(rig.rules);
    rig.play(Seconds{30});
    rig.step();
    EXPECT_EQ(rig.most_at_once, 2U) << who;
    EXPECT_THAT(rig.why("Card A"), HasSubstr("not tuned, since " + who + " sets the tasks at once to 2"));
  }
}

TEST(Tuning, IsRememberedForAnotherBatchUntilTheDriverChanges) {
  TunedRig first;
  add_batch(first);
  ASSERT_TRUE(first.settle());
  const std::string saved = first.scheduler.save_tuning();
  EXPECT_THAT(first.notices, HasSubstr("Tuned app sieve (cuda) on Card A: 4 at once, which does 2."));

  for (const char* driver : {"550.54.14", "580.1"}) {
    Device card = gpu(kA, 80);
    card.driver_version = driver;
    TunedRig next{{card}};
    next.scheduler.load_tuning("study cut off\nsetting 9 9\n" + saved);
    EXPECT_EQ(next.scheduler.save_tuning(), saved);
    add_batch(next);
    next.step();
    EXPECT_EQ(next.on(kA).size(), card.driver_version == "580.1" ? 1U : 4U);
  }
}

TEST(Tuning, ARememberedSettingGivesWayToASmallerHost) {
  TunedRig first;
  first.behaviour.cpus = 1;
  add_batch(first);
  ASSERT_TRUE(first.settle());
  TunedRig next{{gpu(kA, 80)}, 2};
  next.scheduler.load_tuning(first.scheduler.save_tuning());
  add_batch(next);
  next.step();
  EXPECT_THAT(next.on(kA), SizeIs(2));
}

TEST(Tuning, CanBeForgottenWhileTasksRun) {
  TunedRig rig;
  add_batch(rig);
  ASSERT_TRUE(rig.settle());
  const std::string key = rig.report().key;
  EXPECT_FALSE(rig.scheduler.forget_tuning("no such key"));
  EXPECT_TRUE(rig.scheduler.forget_tuning(key));
  EXPECT_EQ(rig.scheduler.save_tuning(), "");
  rig.behaviour.speeds = kFalling;
  ASSERT_TRUE(rig.settle());
  EXPECT_EQ(rig.report().chosen, Sharing{});
}

TEST(Tuning, LooksAgainWhenTheSpeedChanges) {
  TunedRig rig;
  add_batch(rig, 400);
  rig.play(Seconds{130});
  ASSERT_EQ(rig.report().chosen, Sharing{4});
  EXPECT_THAT(rig.notices, Not(HasSubstr("again")));
  rig.behaviour.speeds = kFalling;
  EXPECT_TRUE(rig.play_until([&] { return rig.report().chosen == Sharing{}; }, Seconds{150})) << rig.notices;
  EXPECT_THAT(rig.notices, HasSubstr("again, since the speed has changed"));
}

TEST(Tuning, TasksThatShrinkInTheMiddleOfTheSearchGiveNoFalseGain) {
  for (const double later : {0.2, 0.5}) {
    TunedRig rig;
    rig.behaviour = {.speeds = kFalling, .size = [later](TaskId id) { return raw(id) <= 3 ? 1 : later; }};
    add_batch(rig, 400);
    rig.play(Seconds{100}, Seconds{0.05});
    EXPECT_EQ(rig.report().chosen, Sharing{}) << later;
  }
}

TEST(Tuning, ASearchThatIsTakenUpWithOtherTasksFindsItsScaleFirst) {
  TunedRig first;
  first.behaviour.speeds = kFalling;
  add_batch(first);
  ASSERT_TRUE(first.play_until([&] { return first.on(kA).size() == 2; }, Seconds{60}));
  TunedRig next;
  next.behaviour = {.length = Seconds{1}, .speeds = kFalling};
  next.scheduler.load_tuning(first.scheduler.save_tuning());
  add_batch(next);
  ASSERT_TRUE(next.settle());
  EXPECT_NEAR(*next.report().trials.at(1).speed, 0.63, 0.05);
}

TEST(Tuning, AFewTasksAreNotHeldToTheShareOfMany) {
  TunedRig first{{gpu(kA, 80)}, 8};
  first.offer_mps();
  first.behaviour = {.speeds = kFalling, .mps_speeds = kUnderMps, .cpus = 1};
  add_batch(first);
  first.play(Seconds{120});
  for (const auto& [tasks, percent] : {std::pair{1, 100}, {4, 50}, {50, 25}}) {
    TunedRig next{{gpu(kA, 80)}, 8};
    next.offer_mps();
    next.scheduler.load_tuning(first.scheduler.save_tuning());
    add_batch(next, tasks);
    next.step();
    EXPECT_THAT(next.live, SizeIs(std::min(tasks, 8)));
    for (const auto& [id, start] : next.live) EXPECT_EQ(start.mps_percent, percent) << tasks;
  }
}

TEST(Tuning, ATrialThatCannotBeFilledIsCalledOff) {
  TunedRig rig;
  const AppVersion version = add_batch(rig, 3);
  // As from a server that gives a host three tasks at a time.
  rig.play_until(
      [&] {
        while (rig.tasks.size() - static_cast<std::size_t>(rig.succeeded) < 3) {
          rig.add(version);
          rig.step();
        }
        return false;
      },
      Seconds{120});
  EXPECT_EQ(rig.report().chosen, Sharing{3});
  EXPECT_THAT(rig.report().why, HasSubstr("the number of tasks that could be run"));
}

TEST(Tuning, VersionsTakeTurnsAndNeverShareACard) {
  TunedRig rig;
  const AppVersion one = rig.app("one", cuda(), kP);
  const AppVersion other = rig.app("other", cuda(), kQ);
  rig.add(one, 250);
  rig.add(other, 250);
  rig.play(Seconds{500}, Seconds{0.2});
  EXPECT_FALSE(rig.ever_mixed);
  EXPECT_GT(rig.succeeded, 0.85 * 2.2 * 500 / 2);
  for (const TuningReport& report : rig.scheduler.tuning()) EXPECT_GE(report.chosen.at_once, 4) << report.app;
}

TEST(Tuning, WorkFetchAndEstimatesFollowTheSetting) {
  TunedRig rig;
  const AppVersion version = rig.app("sieve", cuda());
  rig.add(version, 300, Seconds{2});
  rig.play(Seconds{120});
  ASSERT_EQ(rig.report().chosen, Sharing{4});
  EXPECT_NEAR(rig.scheduler.time_left(TaskId{300})->count(), 2 * 4 / 2.2, 0.5);
  const double waiting = 300 - rig.succeeded;
  const Seconds buffer = rig.rules.min_buffer + rig.rules.extra_buffer;
  const Seconds queued = buffer - rig.request(kP, {{kP}}).resources[Resource::kNvidia].cards.at(0).req_secs;
  EXPECT_NEAR(queued.count(), waiting * 2 / 2.2, 0.15 * waiting);
  EXPECT_NEAR(rig.request(kP, {{kP}}).resources[Resource::kNvidia].req_secs / (buffer - queued), 2.2, 0.15);
}

}  // namespace
}  // namespace stoker::sched
