// What a good reply does to the projects and the preferences.
#include "client/project/work_fetch.h"
#include "tests/client/manager/member.h"

namespace stoker::client::manager {
namespace {

using Orders = Member;

std::string preferences_of(int time) {
  return fmt::format("<global_preferences><mod_time>{}</mod_time></global_preferences>", time);
}

TEST_F(Orders, OnlyASignedUrlIsAttachedAndABadOneCostsOnlyItself) {
  const std::string second = server.server.url("second/");
  const std::string as_typed = server.url().substr(7, server.url().size() - 8);
  ASSERT_EQ(call(FakeManager::account(second, "<authenticator>key</authenticator>") +
                 FakeManager{loop}.signed_account(second) +
                 replace_all(site.signed_account(server.url()), server.url(), second) +
                 replace_all(site.signed_account(server.url()), server.url(), as_typed) +
                 site.signed_account(second, "", "") + site.signed_account(as_typed)),
            0);
  ASSERT_EQ(projects->all().size(), 1U);
  EXPECT_EQ(project().context().account.master_url, server.url());
  const auto unsigned_url = HasSubstr("has not signed that URL");
  EXPECT_THAT(manager->verdict().faults, ElementsAre(unsigned_url, unsigned_url, unsigned_url, unsigned_url,
                                                     HasSubstr("no account key")));
}

TEST_F(Orders, ANewProjectGetsItsSettingsBeforeItsFirstContact) {
  for (const char* going : {"<detach/>", "<detach_when_done/>"}) {
    ASSERT_EQ(call(site.signed_account(server.url(), going)), 0);
    EXPECT_THAT(projects->all(), IsEmpty());
  }
  ASSERT_EQ(call(site.signed_account(
                server.url(),
                "<no_rsc>CPU</no_rsc><suspend/><dont_request_more_work/><resource_share>0</resource_share>")),
            0);
  restart_all();
  EXPECT_TRUE(state().management.managed && state().suspended && state().no_new_work);
  EXPECT_THAT(state().management.refused, ElementsAre("CPU"));
  EXPECT_EQ(share(), 0);
  EXPECT_THAT(server.requests, IsEmpty());
}

TEST_F(Orders, TheUsersBanOnNewProjectsHolds) {
  settings.disallow_attach = true;
  projects->configure(settings);
  ASSERT_EQ(call(site.signed_account(server.url())), 0);
  EXPECT_THAT(manager->verdict().faults, ElementsAre(HasSubstr("disallow_attach")));
  EXPECT_THAT(projects->all(), IsEmpty());
}

TEST_F(Orders, AProjectOfTheUsersIsLeftAloneUntilAnAccountNamesItsUrl) {
  exchange();
  project().set_no_new_work(true);
  ASSERT_EQ(call(order("<detach/>") + FakeManager::account("Fake", "<suspend/>")), 0);
  ASSERT_EQ(projects->all().size(), 1U);
  EXPECT_TRUE(state().no_new_work && !state().management.managed && !state().suspended);
  ASSERT_EQ(call(order("")), 0);  // It needs no signature.
  ASSERT_EQ(call(order("<resource_share>5</resource_share><dont_request_more_work/>")), 0);
  EXPECT_EQ(site.heard_of(server.url()).text_of("account_key"), "key");
  ASSERT_EQ(call(), 0);
  EXPECT_TRUE(state().management.managed && state().no_new_work && share() == 5);
}

TEST_F(Orders, DetachLosesTheTasksAndAccountsAreTakenInOrder) {
  attach_managed(server.version(test::kAppThatWaits) + server.task("t"));
  ASSERT_TRUE(started());
  ASSERT_EQ(call(order("<detach/>") + site.signed_account(server.url(), "<suspend/>")), 0);
  EXPECT_TRUE(project().tasks().all().empty() && state().suspended);
  ASSERT_EQ(call(site.signed_account(server.url()) + order("<detach/>")), 0);
  EXPECT_THAT(projects->all(), IsEmpty());
}

TEST_F(Orders, AProjectThatIsDoneStaysUntilTheNextGoodCall) {
  attach_managed(server.version(test::kAppThatWaits) + server.task("t"));
  ASSERT_TRUE(started());
  for (int time = 0; time < 2; ++time) ASSERT_EQ(call(order("<detach_when_done/>")), 0);
  EXPECT_TRUE(state().detach_when_done && state().no_new_work);
  let_go();
  EXPECT_EQ(fate_of("t"), "5/0");
  EXPECT_FALSE(calls_after(std::chrono::hours{1}));
  ASSERT_EQ(projects->all().size(), 1U);
  ASSERT_EQ(call(order("")), 0);  // The account comes too late to keep it.
  EXPECT_EQ(site.heard_of(server.url()).text_of("detach_when_done"), "1");
  EXPECT_THAT(projects->all(), IsEmpty());
}

TEST_F(Orders, OnlyAWeakKeyReplacesAWeakKey) {
  const struct {
    const char *held, *offered, *kept;
  } cases[] = {{"1_a", "1_b", "1_b"},         {"1_a", "strong", "1_a"}, {"strong", "1_b", "strong"},
               {"strong", "other", "strong"}, {"1_a", "", "1_a"},       {"1_a", "1_ b", "1_a"}};
  for (const auto& [held, offered, kept] : cases) {
    ASSERT_EQ(call(order("<detach/>") + site.signed_account(server.url(), "<suspend/>", held)), 0);
    ASSERT_EQ(call(order(fmt::format("<authenticator>{}</authenticator>", offered))), 0);
    restart_all();
    EXPECT_EQ(project().context().account.key, kept) << held << " " << offered;
  }
}

TEST_F(Orders, WhatAnAccountOmitsIsUndoneExceptASuspension) {
  attach_managed(server.version(test::kAppThatWaits) + server.task("t") +
                 "<project_preferences><resource_share>30</resource_share></project_preferences>");
  ASSERT_EQ(
      call(order("<resource_share>7</resource_share><no_rsc>CPU</no_rsc><suspend/><detach_when_done/>")), 0);
  exchange("<project_preferences><resource_share>40</resource_share></project_preferences>");
  EXPECT_EQ(share(), 7);
  ASSERT_EQ(call(order("<no_rsc>ATI</no_rsc>")), 0);
  EXPECT_THAT(state().management.refused, ElementsAre("ATI"));
  EXPECT_TRUE(state().suspended && !state().detach_when_done && !state().no_new_work);
  EXPECT_EQ(share(), 40);
  project().set_detach_when_done(true);  // The user's own choice.
  ASSERT_EQ(call(order("<suspend>0</suspend>")), 0);
  EXPECT_THAT(state().management.refused, IsEmpty());
  EXPECT_FALSE(state().suspended || state().detach_when_done || state().no_new_work);
}

TEST_F(Orders, ItsExclusionsAndTheProjectsBothBarWorkFetch) {
  const auto refuses = [&](sched::Resource resource) {
    return remote::fetch_source_of(project()).refused[resource];
  };
  attach_managed("<project_preferences><no_cuda>1</no_cuda></project_preferences>");
  ASSERT_EQ(call(order("<no_rsc>CPU</no_rsc>")), 0);
  exchange();
  EXPECT_EQ(server.requests.back().real_of("cpu_req_secs"), 0);
  EXPECT_TRUE(refuses(sched::Resource::kNvidia));
  ASSERT_EQ(call(order("<no_cuda>0</no_cuda>")), 0);
  exchange();
  EXPECT_GT(server.requests.back().real_of("cpu_req_secs"), 0);
  EXPECT_TRUE(refuses(sched::Resource::kNvidia));
}

TEST_F(Orders, UpdateReachesASuspendedProjectThatIsBackedOff) {
  attach_managed("<request_delay>100000</request_delay>");
  const std::size_t before = server.requests.size();
  ASSERT_EQ(call(order("<suspend/><update/>")), 0);
  EXPECT_TRUE(until([&] { return server.requests.size() > before; }, Seconds{}));
  EXPECT_THAT(log, HasSubstr("Contacting the project for the account manager"));
}

TEST_F(Orders, ANewHostIdGoesToManagedProjects) {
  attach_managed();
  project().set_no_new_work(true);
  projects->host().renew_identity();
  clock.advance(std::chrono::minutes{1});
  EXPECT_TRUE(until([&] {
    return server.requests.back().find("host_info")->text_of("host_cpid") == projects->host().info().cpid;
  }));
}

TEST_F(Orders, AbortNotStartedSparesWhatRuns) {
  attach_managed(server.version(test::kAppThatWaits) + server.task("a") + server.task("b") +
                 server.task("c"));
  ASSERT_TRUE(started(0) && started(1));
  EXPECT_THAT(data.read("slots/0/init_data.xml"), HasSubstr("<acct_mgr_url>" + site.url()));
  ASSERT_EQ(call(order("<abort_not_started/>")), 0);
  EXPECT_GT(site.heard_of(server.url()).real_of("not_started_dur"), 0);
  let_go();
  EXPECT_THAT((std::vector{fate_of("a"), fate_of("b"), fate_of("c")}),
              testing::UnorderedElementsAre("5/0", "5/0", "6/203"));
}

TEST_F(Orders, PreferencesMustBeNewerUnlessTheManagerIsDynamic) {
  const auto held = [&] { return to_unix(protocol::preferences_time(data.read("global_prefs.xml"))); };
  int reloads = 0;
  exchange(preferences_of(50));
  projects->on_preferences = [&] { ++reloads; };
  ASSERT_EQ(call(preferences_of(50)), 0);
  EXPECT_EQ(reloads, 0);
  ASSERT_EQ(call(preferences_of(60)), 0);
  EXPECT_EQ(reloads, 1);
  EXPECT_THAT(data.read("global_prefs.xml"), HasSubstr("<source_project>" + site.url()));
  ASSERT_EQ(call("<dynamic/>" + preferences_of(10)), 0);
  EXPECT_EQ(held(), 10);
  exchange(preferences_of(70));
  EXPECT_EQ(held(), 10);
  ASSERT_TRUE(manager->leave());
  exchange(preferences_of(70));
  EXPECT_EQ(held(), 70);
}

TEST_F(Orders, LeavingMakesNoCallAndKeepsTheProjectsAsOrdinaryOnes) {
  attach_managed();
  ASSERT_EQ(call(order("<resource_share>7</resource_share><no_rsc>CPU</no_rsc>")), 0);
  ASSERT_TRUE(manager->leave());
  EXPECT_EQ(share(), 100);
  EXPECT_FALSE(calls_after(std::chrono::days{2}));
  EXPECT_EQ(site.requests.size(), 2U);
  restart_all();
  for (const Path& file : list_folder(data.path())) EXPECT_THAT(file.filename(), Not(HasSubstr("acct_mgr")));
  EXPECT_FALSE(state().management.managed);
  EXPECT_THAT(state().management.refused, IsEmpty());
}

}  // namespace
}  // namespace stoker::client::manager
