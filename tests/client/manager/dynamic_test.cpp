// A manager that picks the projects and keeps the accounts.
#include "tests/client/manager/member.h"

namespace stoker::client::manager {
namespace {

class Dynamic : public Member {
 protected:
  Dynamic() {
    cards = {nvidia_card()};
    settings.host.flops = 4e9;
    restart_all();
  }

  /// After a further call.
  double total(const char* name) {
    EXPECT_EQ(call("<dynamic/>"), 0);
    return site.heard_of(server.url()).real_of(name).value_or(-1);
  }
  std::vector<std::string> without_work() {
    EXPECT_EQ(call("<dynamic/>"), 0);
    const xml::Element record = site.heard_of(server.url());
    std::vector<std::string> names;
    for (const xml::Element* name : record.find_all("sched_req_no_work")) names.push_back(name->text);
    return names;
  }
  [[nodiscard]] std::string task_on_card(const std::string& name) const {
    return server.task(name, {.workunit = "<rsc_fpops_bound>1e18</rsc_fpops_bound>",
                              .result = "<plan_class>cuda</plan_class>"});
  }
  std::string version_on_card() {
    return server.version(test::kAppThatWaits,
                          "<plan_class>cuda</plan_class><avg_ncpus>0.5</avg_ncpus>"
                          "<coproc><type>NVIDIA</type><count>1</count></coproc>");
  }
};

TEST_F(Dynamic, TotalsGrowWhileATaskRunsAndSurviveARestart) {
  attach_managed(version_on_card() + task_on_card("t"), "<dynamic/>");
  ASSERT_TRUE(started());
  const TaskId id = project().tasks().find("t")->id.value();
  ASSERT_TRUE(until([&] { return engine->status(id)->progress.run_time > Seconds{20}; }, Seconds{0.5}));
  const double running = total("gpu_time");
  EXPECT_NEAR(running, engine->status(id)->progress.run_time.count(), 1e-3);
  let_go();
  const double whole = report_of("t").real_of("final_elapsed_time").value();
  restart_all();
  EXPECT_NEAR(total("gpu_time"), whole, 1e-3);
  EXPECT_NEAR(total("cpu_time"), whole / 2, 1e-3);
  EXPECT_NEAR(total("cpu_ec"), whole / 2 / 86400 * 800, 1e-3);
  EXPECT_NEAR(total("gpu_ec"), whole / 86400 * 200 * 1000 / 5, 1e-3);
  EXPECT_EQ(total("njobs_success"), 1);
  EXPECT_EQ(total("njobs_error"), 0);
}

TEST_F(Dynamic, AProjectAttachedAfreshStartsFromTheManagersTotals) {
  const auto totals = [&](int amount) {
    return "<dynamic/>" +
           site.signed_account(server.url(),
                               fmt::format("<suspend/><cpu_time>{0}</cpu_time><gpu_ec>{0}</gpu_ec>"
                                           "<njobs_error>{0}</njobs_error>",
                                           amount));
  };
  ASSERT_EQ(call(totals(12)), 0);
  ASSERT_EQ(call(totals(99)), 0);
  for (const char* name : {"cpu_time", "gpu_ec", "njobs_error"}) EXPECT_EQ(total(name), 12) << name;
}

TEST_F(Dynamic, HearsWhichResourcesGotNoWorkAndOfFailures) {
  attach_managed(
      "<message>Not sending work - last request too recent: 1 "
      "sec</message><request_delay>900</request_delay>",
      "<dynamic/>");
  EXPECT_THAT(without_work(), IsEmpty());
  exchange();
  EXPECT_THAT(without_work(), ElementsAre("CPU", "NVIDIA"));
  exchange(version_on_card() + task_on_card("t") + "<request_delay>900</request_delay>");
  EXPECT_THAT(without_work(), ElementsAre("CPU"));
  project().set_no_new_work(true);
  ASSERT_TRUE(until([&] { return !project().in_contact(); }));
  server.mishaps.assign(2, {.status = 500});
  exchange();
  exchange();
  EXPECT_EQ(total("nrpc_failures"), 2);
}

TEST_F(Dynamic, ItsNamesAndCreditStandInForTheProjects) {
  attach_managed();
  const std::string names = "<user_name>Ann</user_name><team_name>Owls</team_name>";
  ASSERT_EQ(
      call("<dynamic/>" + names + order("<user_total_ec>500</user_total_ec><user_avg_ec>5</user_avg_ec>")),
      0);
  exchange("<user_total_credit>9</user_total_credit><host_total_credit>3</host_total_credit>");
  const protocol::Profile shown = project().server()->profile;
  EXPECT_EQ(shown.user_name + shown.team_name, "AnnOwls");
  EXPECT_EQ(shown.user_total_credit, 500);
  EXPECT_EQ(shown.user_average_credit, 5);
  EXPECT_EQ(shown.host_total_credit, 3);
  ASSERT_EQ(call(names), 0);
  exchange("<user_total_credit>9</user_total_credit>");
  EXPECT_EQ(project().server()->profile.user_name, "Ada");
  EXPECT_EQ(project().server()->profile.user_total_credit, 9);
}

TEST_F(Dynamic, AnIdleHostCallsEverMoreRarelyAndOnlyADynamicManager) {
  const auto minutes_with_calls = [&] {
    std::vector<int> minutes;
    for (int minute = 1; minute <= 80; ++minute) {
      if (calls_after(Seconds{60.001})) minutes.push_back(minute);
    }
    return minutes;
  };
  ASSERT_EQ(call(), 0);
  EXPECT_THAT(minutes_with_calls(), IsEmpty());
  ASSERT_EQ(call("<dynamic/>"), 0);
  EXPECT_THAT(minutes_with_calls(), ElementsAre(10, 30, 70));
}

TEST(IdleWatch, StartsOverOnceNothingIsIdleAndWaitsADayAtMost) {
  IdleWatch watch;
  Instant now;
  const auto minutes_until_call = [&] {
    int minutes = 0;
    for (; !watch.calls_for_contact(true, now); ++minutes) now += std::chrono::minutes{1};
    return minutes;
  };
  for (const int minutes : {10, 20, 40, 80, 160, 320, 640, 1280, 1440, 1440})
    EXPECT_EQ(minutes_until_call(), minutes);
  EXPECT_FALSE(watch.calls_for_contact(false, now));
  EXPECT_EQ(minutes_until_call(), 10);
}

TEST_F(Dynamic, ACardThatTheUserHasPausedIsNotIdle) {
  const auto idle = [&] { return lacks_work(*engine, *projects, loop.moment()); };
  attach_managed(server.version(test::kAppThatWaits) + server.task("a") + server.task("b"));
  ASSERT_TRUE(started(0) && started(1));
  EXPECT_TRUE(idle());
  engine->scheduler().set_pauses({.gpus = sched::Pause{}});
  EXPECT_FALSE(idle());
  ASSERT_TRUE(project().suspend_task("a", true));
  EXPECT_TRUE(idle());
}

}  // namespace
}  // namespace stoker::client::manager
