// Estimates, deadlines, shares and work fetch.
#include <cmath>

#include "tests/sched/rig.h"

namespace stoker::sched {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::SizeIs;

double nvidia_days(const WorkRequest& request) {
  return request.resources[Resource::kNvidia].req_secs / kDay;
}

TEST(Estimates, EstimateAndBoundScaleToTheCard) {
  Rig rig{{gpu(kA, 12, 12), gpu(kB, 12, 1)}};
  rig.add(rig.app("fold", cuda()), 2, kHour, 7 * kDay);
  rig.step();
  for (const auto& [card, hours] : {std::pair{kA, 1}, std::pair{kB, 12}}) {
    const TaskId task = rig.on(card).at(0);
    EXPECT_NEAR(*rig.scheduler.time_left(task) / kHour, hours, 0.01);
    EXPECT_NEAR(*rig.live.at(task).time_limit / kHour, 10 * hours, 0.01);
  }
}

TEST(Estimates, OneAppsErrorLeavesAnothersAloneAndSurvivesARestart) {
  Rig rig{{gpu(kA)}};
  const AppVersion slow = rig.app("s", cuda());
  const AppVersion exact = rig.app("l", cuda());
  for (int done = 0; done < 20; ++done) {
    const TaskId task = rig.add(slow, 1, Seconds{60});
    rig.step();
    rig.now += Seconds{600};
    rig.end(task);
  }
  Rig restarted{{gpu(kA)}};
  restarted.scheduler.load_statistics("nonsense\npace 1 x\n" + rig.scheduler.save_statistics());
  restarted.app("s", cuda());
  restarted.app("l", cuda());
  for (Rig* one : {&rig, &restarted}) {
    EXPECT_NEAR(one->scheduler.time_left(one->add(slow, 1, Seconds{60}))->count(), 600, 1);
    EXPECT_NEAR(one->scheduler.time_left(one->add(exact, 1, Seconds{60}))->count(), 60, 0.01);
  }
}

TEST(Deadlines, ATaskWaitsForTheFastCardIfTheSlowOneWouldBeLate) {
  Rig rig{{gpu(kA, 12, 12), gpu(kB, 12, 1)}};
  const AppVersion app = rig.app("fold", cuda());
  rig.add(app, 2, kHour, 6 * kHour);
  rig.step();
  EXPECT_THAT(rig.on(kB), IsEmpty());
  EXPECT_THAT(rig.why("fold_2"), HasSubstr("Card B: would take 12 h 0 min here"));
  const TaskId relaxed = rig.add(app, 1, kHour, 7 * kDay);
  rig.step();
  EXPECT_THAT(rig.on(kB), ElementsAre(relaxed));
}

TEST(Deadlines, AnUrgentTaskTakesOverAtACheckpoint) {
  Rig rig{{gpu(kA)}};
  const TaskId lengthy = rig.add(rig.app("long", cuda()), 1, 20 * kHour, 14 * kDay);
  rig.step();
  const TaskId urgent = rig.add(rig.app("short", cuda(), kQ), 1, kHour, 5 * kHour);
  rig.step(Seconds{60});
  EXPECT_THAT(rig.stops, IsEmpty());
  rig.step(Seconds{200});
  rig.checkpoint(lengthy, 0.004);
  rig.step();
  EXPECT_THAT(rig.on(kA), ElementsAre(urgent));
  EXPECT_THAT(rig.stops.at(0).reason, HasSubstr("short_1 could miss its deadline"));
}

TEST(Deadlines, AnAppThatNeverCheckpointsIsStoppedOnlyToSaveADeadline) {
  for (const auto& [due, stops] :
       {std::pair{5 * kHour, 1U}, std::pair{3 * kDay, 0U}, std::pair{kHour / 2, 0U}}) {
    Rig rig{{gpu(kA)}};
    rig.add(rig.app("long", cuda()), 1, 20 * kHour, 14 * kDay);
    rig.step();
    rig.add(rig.app("short", cuda(), kQ), 1, kHour, due);
    for (int turn = 0; turn < 4; ++turn) rig.step(Seconds{300});
    EXPECT_THAT(rig.stops, SizeIs(stops));
  }
}

TEST(Shares, ProjectsTakeTurnsAtCheckpoints) {
  Rig rig{{gpu(kA)}};
  const TaskId first = rig.add(rig.app("p", cuda()), 1, 2 * kDay, 30 * kDay);
  rig.add(rig.app("q", cuda(), kQ), 1, 2 * kDay, 30 * kDay);
  rig.step();
  rig.step(kHour / 2);
  rig.checkpoint(first, 0.01);
  rig.step();
  EXPECT_THAT(rig.apps_on(kA), ElementsAre("p"));
  rig.step(kHour);
  rig.checkpoint(first, 0.03);
  rig.step();
  EXPECT_THAT(rig.apps_on(kA), ElementsAre("q"));
}

TEST(Shares, ABackupGetsTheCardOnlyWhileTheOtherIsDry) {
  Rig rig{{gpu(kA)}};
  rig.scheduler.set_rules({.shares = {{"P", 100, 0}}});
  const AppVersion backup = rig.app("p", cuda());
  const AppVersion wanted = rig.app("q", cuda(), kQ);
  rig.step();
  EXPECT_EQ(nvidia_days(rig.request(kP)), 0);
  EXPECT_GT(rig.request(kP).resources[Resource::kCpu].req_secs, Seconds{});
  rig.scheduler.fetch_answered(rig.request(kQ), {}, rig.moment());
  const ResourceRequest asked = rig.request(kP).resources[Resource::kNvidia];
  EXPECT_EQ(asked.req_secs, Seconds{1});
  EXPECT_EQ(asked.req_instances, 1);

  const TaskId filler = rig.add(backup, 2, 5 * kHour, 7 * kDay);
  rig.step();
  EXPECT_THAT(rig.apps_on(kA), ElementsAre("p"));
  rig.add(wanted, 2, kHour, 7 * kDay);
  rig.step(Seconds{600});
  rig.checkpoint(filler, 0.03);
  for (int turn = 0; turn < 2; ++turn) {
    rig.step();
    EXPECT_THAT(rig.apps_on(kA), ElementsAre("q"));
    rig.now += kHour;
    rig.end(rig.on(kA).at(0));
  }
  rig.step();
  EXPECT_THAT(rig.on(kA), ElementsAre(filler));
}

TEST(Fetch, EachProjectIsAskedForTheCardsThatItMayUse) {
  Rig rig{{gpu(kA), gpu(kB), gpu(kC), gpu(kD), gpu(kE)}};
  Rules rules{.exclusions = {{{.id = kE}, {"P"}}}, .min_buffer = kDay, .extra_buffer = {}};
  for (const DeviceId card : {kA, kB, kC, kD}) rules.exclusions.push_back({{.id = card}, {"Q"}});
  rig.scheduler.set_rules(rules);
  rig.add(rig.app("x", cuda()), 96, kHour, 7 * kDay);
  rig.app("y", cuda(), kQ);
  rig.step();
  EXPECT_EQ(nvidia_days(rig.request(kP)), 0);
  EXPECT_NEAR(nvidia_days(rig.request(kQ)), 1, 0.05);
  EXPECT_EQ(rig.request(kQ).resources[Resource::kNvidia].describe, kE);
}

TEST(Fetch, NothingIsAskedForADeviceThatIsOffOrRefused) {
  Rig rig{{gpu(kA), gpu(kB)}};
  rig.app("x", cuda());
  rig.scheduler.set_rules({.exclusions = {{{.id = kA}, {}, {"stoker.xml", 4}}}});
  EXPECT_NEAR(nvidia_days(rig.request(kP, {{kP}})), 0.6, 0.01);
  EXPECT_EQ(nvidia_days(rig.request(kP, {{.project = kP, .refused = {{false, true}}}})), 0);
  EXPECT_EQ(rig.request(kP, {{kP}}).resources[Resource::kAmd].req_secs, Seconds{});
  rig.scheduler.set_rules({.exclusions = {{{}, {}, {"cc_config.xml", 2}}}});
  EXPECT_EQ(nvidia_days(rig.request(kP, {{kP}})), 0);
  EXPECT_THAT(rig.why("P"), HasSubstr("NVIDIA work: switched off by a setting (cc_config.xml:2)"));
}

TEST(Fetch, ALimitNeitherFloodsNorStarves) {
  Rig rig{alike({kA, kB, kC, kD})};
  rig.scheduler.set_rules({.limits = {{{"P"}, 1}}, .min_buffer = kDay, .extra_buffer = {}});
  const AppVersion limited = rig.app("x", cuda());
  rig.app("y", cuda(), kQ);
  EXPECT_NEAR(nvidia_days(rig.request(kP, {{kP}})), 1, 0.01);
  rig.add(limited, 200, kHour, 30 * kDay);
  rig.step();
  EXPECT_EQ(nvidia_days(rig.request(kP)), 0);
  EXPECT_NEAR(nvidia_days(rig.request(kQ)), 3, 0.05);
}

TEST(Fetch, AnEmptyAnswerIsBackedOffLongerEachTime) {
  Rig rig{{gpu(kA)}};
  for (const double minutes : {10, 20, 40}) {
    rig.scheduler.fetch_answered(rig.request(kP), {}, rig.moment());
    EXPECT_FALSE(rig.request(kP).wants_work());
    const Time until = rig.request(kP).resources[Resource::kNvidia].reason.until.value();
    EXPECT_NEAR((until - rig.date()).count() / 60, minutes, minutes / 2);
    rig.now += until - rig.date() + Seconds{0.01};
  }
  rig.scheduler.fetch_answered(rig.request(kP), {}, rig.moment());
  EXPECT_FALSE(rig.request(kP, {{.project = kP, .contacting = true}}).wants_work());
  EXPECT_TRUE(rig.request(kP, {{.project = kP, .contacting = true, .invited = true}}).wants_work());
  rig.scheduler.clear_fetch_backoff(kP);
  EXPECT_TRUE(rig.request(kP).wants_work());
}

TEST(Fetch, CardsStayFedThroughAStalledDownloadAndFailingUploads) {
  Rig rig{{gpu(kA), gpu(kB)}};
  rig.scheduler.set_rules({.min_buffer = Seconds{300}, .extra_buffer = Seconds{300}});
  const AppVersion app = rig.app("quick", cuda());
  rig.scheduler.hold_task(rig.add(app, 1, Seconds{60}, kDay), Hold::kDownloading);
  FetchSource source{.project = kP, .refused = {{true}}};
  std::size_t done = 0;
  for (int minute = 0; minute < 60; ++minute) {
    if (minute == 30) source.upload_due = rig.date() + kDay;
    source.barred_because = minute % 3 == 0 ? "" : "the server asked for a pause";
    const WorkRequest asked = rig.request(kP, {source});
    ASSERT_TRUE(source.barred_because.empty() || !asked.wants_work());
    const int count = static_cast<int>(std::ceil(nvidia_days(asked) * 1440));
    rig.add(app, count, Seconds{60}, kDay);
    rig.scheduler.fetch_answered(asked, {{0, count}}, rig.moment());
    rig.step();
    ASSERT_THAT(rig.live, SizeIs(2)) << "minute " << minute;
    EXPECT_LE(rig.tasks.size() - done, 24U);
    rig.now += Seconds{60};
    for (; !rig.live.empty(); ++done) rig.end(rig.live.begin()->first);
  }
  source = {.project = kP, .upload_due = rig.date() - Seconds{1}};
  EXPECT_EQ(rig.request(kP, {source}).resources[Resource::kNvidia].reason.cause, Cause::kUploadsLate);
}

}  // namespace
}  // namespace stoker::sched
