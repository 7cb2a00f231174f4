// When a project is contacted, and what is kept of what it says about itself and the host.
#include "client/project/reports.h"
#include "client/project/work_fetch.h"
#include "client/protocol/url.h"
#include "tests/client/project/volunteer.h"

namespace stoker::client::remote {
namespace {

using Contacts = Volunteer;

coproc::Device card_of(std::uint32_t id, const std::string& name, double memory_gib,
                       coproc::Version capability) {
  return {.id = coproc::DeviceId{id + 1},
          .vendor = coproc::Vendor::kNvidia,
          .name = name,
          .memory = gib(memory_gib),
          .compute_capability = capability,
          .peak_fp32_flops = 1e12,
          .cuda = coproc::CudaRoute{static_cast<coproc::CudaOrdinal>(id)}};
}

constexpr std::string_view kOnOneCard =
    "<plan_class>cuda</plan_class><avg_ncpus>0.1</avg_ncpus><coproc><type>NVIDIA</type><count>1</count></"
    "coproc>";

TEST_F(Contacts, TheSequenceNumberIsStoredBeforeEachRequestAndSurvivesARestart) {
  server.on_request = [&] {
    std::string stored;
    ASSERT_TRUE(store->db().query("SELECT body FROM remote_record WHERE kind = 'project'", {},
                                  [&](Row& row) { stored = row.text(); }));
    EXPECT_THAT(stored, HasSubstr(fmt::format("<rpc_seqno>{}<",
                                              *server.requests.back().integer_of("rpc_seqno") + 1)));
  };
  exchange();
  server.mishaps = {{.status = 500}};
  exchange();
  restart();
  exchange();
  std::vector<std::string> seen;
  for (const xml::Element& request : server.requests)
    seen.push_back(request.text_of("hostid") + '/' + request.text_of("rpc_seqno"));
  seen.resize(3);  // The restart may bring a request of its own.
  EXPECT_THAT(seen, ElementsAre("0/0", "7/0", "7/1"));

  const auto cpid = [&] { return server.requests.back().find("host_info")->text_of("host_cpid"); };
  const std::string first = server.requests.front().find("host_info")->text_of("host_cpid");
  exchange("<hostid>8</hostid>");
  EXPECT_EQ(cpid(), first);
  exchange();
  EXPECT_NE(cpid(), first) << "the server took this host for a copy";
}

TEST_F(Contacts, ABadReplyChangesNothingAndIsRetriedLater) {
  exchange();
  const std::string work = "<scheduler_reply><hostid>9</hostid>" + server.version("") + server.task("t");
  server.mishaps = {{work},
                    {"<html>Sign in</html>"},
                    {work + "<project_is_down/><request_delay>9000</request_delay></scheduler_reply>"}};
  for (const int least : {59, 119, 8999}) {
    exchange();
    EXPECT_GT(project().rpc().wait(), Seconds{least});
    EXPECT_EQ(state().host_id, 7);
    EXPECT_TRUE(project().tasks().all().empty());
  }
  const Time before = loop.now();
  ASSERT_TRUE(until([&] { return server.requests.size() == 5; }, Seconds{50}));
  EXPECT_GT(loop.now() - before, Seconds{8999});
  EXPECT_TRUE(until([&] { return state().failures == 0; }));
}

TEST_F(Contacts, TenFailuresBringANewLookAtTheMasterPage) {
  exchange();
  const auto looks = [&] {
    return std::ranges::count(server.server.requests, "/p/", &test::WebRequest::path);
  };
  server.mishaps.assign(10, {.status = 500});
  while (!server.mishaps.empty()) exchange();
  EXPECT_EQ(looks(), 1);
  exchange();
  EXPECT_EQ(looks(), 2);
}

TEST_F(Contacts, AnotherSchedulerGetsTheSameRequest) {
  server.server.handle = [&, usual = server.server.handle](const test::WebRequest& request) {
    if (request.path != "/p/") return usual(request);
    return test::WebAnswer{fmt::format("<scheduler>{}</scheduler><scheduler>{}</scheduler>",
                                       server.server.url("cgi"), server.server.url("cgi"))
                               .append("<scheduler>" + server.server.url("gone") + "</scheduler>")};
  };
  exchange();
  EXPECT_EQ(state().host_id, 7);
  server.mishaps = {{.status = 500}};
  exchange();
  EXPECT_GE(std::ranges::count(server.server.requests, "/gone", &test::WebRequest::path), 1);
}

TEST_F(Contacts, TheServersDelaysAreObeyed) {
  exchange("<request_delay>500</request_delay><next_rpc_delay>100</next_rpc_delay>");
  project().set_no_new_work(true);
  const Time before = state().last_contact;
  ASSERT_TRUE(until([&] { return server.requests.size() == 2; }, Seconds{5}));
  EXPECT_GE(loop.now() - before, Seconds{500});
  EXPECT_EQ(server.requests.back().integer_of("dont_send_work"), 1);
}

TEST_F(Contacts, AReportWaitsAnHourForCompany) {
  settings.reports_at_once = [](auto&&...) { return false; };
  projects->configure(settings);
  exchange(server.version(test::kAppThatSucceeds) + server.task("t") + "<request_delay>1000</request_delay>");
  const auto wait = [&] { return report_wait(project().context(), project().files(), project().tasks()); };
  ASSERT_TRUE(until([&] { return wait().has_value(); }));
  const Seconds left = *wait();
  EXPECT_NEAR((loop.now() + left - project().tasks().find("t")->completed).count(), 3600, 0.01);
  for (const int days : {30, -60}) {
    clock.jump(std::chrono::days{days});
    EXPECT_EQ(wait(), left) << "the date has no say";
  }
  server.acknowledges = false;
  restart();
  EXPECT_LE(wait(), std::chrono::hours{1}) << "though it seems to have ended in the future";
  project().set_no_new_work(true);
  EXPECT_EQ(wait(), Seconds{});
}

TEST_F(Contacts, AJumpOfTheDateMovesNoWaitAndCountsAsNoTimeOff) {
  exchange("<request_delay>500</request_delay><next_rpc_delay>9000</next_rpc_delay>" +
           server.file("brief", "x", "<sticky_lifetime>1000</sticky_lifetime>"));
  const auto waits = [&] {
    return std::tuple{project().rpc().wait(), project().rpc().next_contact_in(),
                      project().files().list_sticky().size(), projects->host().update().on};
  };
  const auto before = waits();
  for (const int days : {7, -400}) {
    clock.jump(std::chrono::days{days});
    EXPECT_EQ(waits(), before) << days;
  }
  restart();
  EXPECT_LE(project().rpc().next_contact_in(), Seconds{9000});
  EXPECT_GT(projects->host().time_stats().previous_uptime, Seconds{});
  clock.advance(Seconds{1001});
  EXPECT_THAT(project().files().list_sticky(), IsEmpty());
}

TEST_F(Contacts, PreferencesFollowTheVenueAndOnlyNewerGlobalOnesAreTaken) {
  int rereads = 0;
  projects->on_preferences = [&] { ++rereads; };
  exchange(R"(<host_venue>work</host_venue><global_preferences><mod_time>20</mod_time></global_preferences>
      <project_preferences><venue name="work"><resource_share>25</resource_share><no_cpu>1</no_cpu></venue></project_preferences>)");
  exchange("<global_preferences><mod_time>10</mod_time></global_preferences>");
  EXPECT_EQ(rereads, 1);
  EXPECT_THAT(data.read("global_prefs.xml"),
              testing::AllOf(HasSubstr("<mod_time>20<"), HasSubstr("<source_project>" + server.url())));
  restart();
  exchange();
  EXPECT_EQ(project().context().preferences.resource_share, 25);
  EXPECT_EQ(server.requests.back().real_of("cpu_req_secs"), 0);
}

TEST_F(Contacts, NoAppsForEverythingRulesOutNothing) {
  exchange("<no_rsc_apps>CPU</no_rsc_apps>");
  EXPECT_FALSE(fetch_source_of(project()).refused[sched::Resource::kCpu]);
  engine->set_devices({card_of(0, "Card", 8, {8, 0})});
  EXPECT_TRUE(fetch_source_of(project()).refused[sched::Resource::kCpu]);
}

TEST_F(Contacts, TheKeyIsRotatedOnlyWithTheOldOnesSignature) {
  exchange();
  const std::string next = test::SigningKey{}.public_text();
  exchange("<code_sign_key>" + next + "</code_sign_key>");
  EXPECT_EQ(state().code_sign_key, server.key.public_text());
  exchange(
      fmt::format("<code_sign_key>{}</code_sign_key><code_sign_key_signature>{}</code_sign_key_signature>",
                  next, server.key.sign(next)));
  restart();
  exchange();
  EXPECT_EQ(server.requests.back().text_of("code_sign_key"), next);
}

TEST_F(Contacts, AMovedProjectIsFollowedOnceItsTasksAreReported) {
  const std::string moved = server.server.url("moved/");
  exchange(server.version(test::kAppThatWaits) + server.task("t") + "<master_url>" + moved + "</master_url>");
  ASSERT_TRUE(started());
  let_go();
  ASSERT_TRUE(until([&] { return project().context().account.master_url == moved; }));
  EXPECT_EQ(server.report("t").integer_of("state"), 5);
  restart();
  ASSERT_EQ(projects->all().size(), 1);
  EXPECT_EQ(state().host_id, 7);
  EXPECT_TRUE(path_exists(data / "projects" / protocol::escaped_url(moved) / "go"));
  for (const std::string& named : {server.url(), protocol::escaped_url(server.url()), moved})
    EXPECT_TRUE(sched::matches(named, project().context().for_scheduler())) << named;
}

TEST_F(Contacts, ResetAndDetachDiscardRunningTasks) {
  exchange(server.version(test::kAppThatWaits) + server.task("t"));
  ASSERT_TRUE(started());
  EXPECT_EQ(projects->attach("WWW." + server.url().substr(7), "key").error().message,
            "Already attached to project");
  ASSERT_TRUE(project().reset());
  EXPECT_TRUE(until([&] { return list_folder(folder()).empty(); }));
  exchange();
  EXPECT_THAT(server.held(), IsEmpty());
  EXPECT_EQ(state().host_id, 7);
  ASSERT_TRUE(projects->detach(project()));
  EXPECT_TRUE(until([&] { return list_folder(data / "projects").empty(); }));
  restart();
  EXPECT_TRUE(projects->all().empty());
  EXPECT_EQ(rows_in("remote_record WHERE project != ''") + rows_in("project_task") + rows_in("project_file"),
            0);
}

TEST_F(Contacts, AMisnamedOrBrokenAccountFileIsNamedInTheLog) {
  data.write("account_x.xml", "<account><master_url>" + server.url() +
                                  "</master_url><authenticator>sesame</authenticator></account>");
  data.write("account_y.xml", "<account>");
  restart();
  EXPECT_TRUE(projects->all().empty());
  EXPECT_THAT(log, HasSubstr("must be called " + protocol::account_file_name(server.url())));
  EXPECT_THAT(log, HasSubstr("account_y.xml is not used: it is cut off"));
  EXPECT_THAT(log, Not(HasSubstr("sesame")));
}

TEST_F(Contacts, EachModelIsDescribedInTurnAndKeepsItsTasksAcrossARestart) {
  cards = {card_of(0, "Large", 24, {8, 9}), card_of(1, "Small", 4, {7, 5})};
  restart();
  const auto described = [&] { return *server.requests.back().find("coprocs")->find("coproc_cuda"); };
  const std::string version = server.version(test::kAppThatWaits, kOnOneCard);
  exchange(version + server.task("for_large") + "<request_delay>100</request_delay>");
  EXPECT_EQ(described().text_of("name"), "Large");
  EXPECT_EQ(described().integer_of("count"), 2);
  EXPECT_EQ(described().real_of("req_instances"), 1);
  exchange(version + server.task("for_small") + "<request_delay>100</request_delay>");
  EXPECT_EQ(described().text_of("name"), "Small");

  restart();
  const std::vector<StoredModel>& models = project().catalog().versions().begin()->second.sent_for;
  EXPECT_EQ(models.at(project().tasks().find("for_large")->sent_for.value()).name, "Large");
  EXPECT_EQ(models.at(project().tasks().find("for_small")->sent_for.value()).name, "Small");
}

TEST_F(Contacts, ARequestThatCameTooSoonIsNoReasonToBackOff) {
  const auto is_backed_off = [&] {
    const std::vector<sched::FetchSource> source{{project().context().id}};
    return !engine->scheduler().plan_fetch(source, loop.moment()).requests.at(0).wants_work();
  };
  exchange("<request_delay>100</request_delay>");
  EXPECT_TRUE(is_backed_off());
  exchange("<request_delay>100</request_delay>");
  EXPECT_FALSE(is_backed_off());
  exchange(R"(<message priority="low">Last request too recent</message>)");
  EXPECT_FALSE(is_backed_off());
  project().rpc().rest_for(Seconds{11});
  clock.advance(Seconds{10});
  exchange(R"(<message priority="low">Last request too recent</message>)");
  EXPECT_GT(project().rpc().wait(), Seconds{15});
}

TEST_F(Contacts, UploadsThatPileUpBrakeFetching) {
  server.upload_status = 1;
  std::string reply = server.version(test::kAppThatSucceeds) + "<request_delay>1000</request_delay>";
  for (const char* name : {"a", "b", "c", "d", "e"}) reply += server.task(name);
  exchange(reply);
  ASSERT_TRUE(until([&] { return project().tasks().uploading() == 5; }, Seconds{0.001}));
  EXPECT_EQ(fetch_source_of(project()).barred_because, "5 finished tasks wait to be uploaded");
  clock.advance(Seconds{60});
  EXPECT_THAT(fetch_source_of(project()).barred_because, Not(HasSubstr("uploaded")));
}

TEST_F(Contacts, AnAppThatFinishesWithoutItsOutputIsSetAside) {
  std::string reply = server.version("#!/bin/sh\necho 0 > boinc_finish_called\n");
  for (int number = 0; number < 12; ++number) reply += server.task(std::to_string(number));
  exchange(reply);
  const auto is_set_aside = [&] {
    const std::vector<sched::FetchSource> source{{project().context().id}};
    const sched::FetchPlan plan = engine->scheduler().plan_fetch(source, loop.moment());
    return plan.requests.at(0).resources[sched::Resource::kCpu].reason.cause == sched::Cause::kSetAside;
  };
  EXPECT_TRUE(until(is_set_aside, Seconds{0.001}));
}

TEST_F(Contacts, ABrokenAppsUnstartedTasksAreGivenBack) {
  exchange(server.version(test::kAppThatWaits) + server.task("a") + server.task("b") + server.task("c"));
  ASSERT_TRUE(started(0) && started(1));
  project().give_back(
      {project().catalog().versions().begin()->second.published->id, {sched::Cause::kSetAside}});
  EXPECT_EQ(fate_of("c"), "6/194");
  EXPECT_EQ(project().tasks().unfinished(), 2U);
}

TEST_F(Contacts, AVersionThatStatesNoVideoMemoryStillHandsItsCardOverEarly) {
  engine->set_devices({card_of(0, "Card", 8, {8, 0})});
  const std::string script = "echo \"($$): called boinc_finish(0)\" >&2\n" + std::string{test::kAppThatWaits};
  exchange(server.version(script, kOnOneCard) + server.task("t") + server.task("u"));
  EXPECT_TRUE(started(1));
}

TEST_F(Contacts, ARecentAppGetsTheDeviceFlagOnlyIfTheUserSaysSo) {
  const std::string version = server.version("echo \"$@\" > $(resolve out); touch boinc_finish_called",
                                             std::string{kOnOneCard} + "<api_version>7.20.5</api_version>");
  exchange(version + server.task("no_card"));
  EXPECT_EQ(fate_of("no_card"), "6/201");
  engine->set_devices({card_of(3, "Card", 8, {8, 0})});
  exchange(version + server.task("t"));
  report_of("t");
  settings.forces_device_flag = [](auto&&...) { return true; };
  projects->configure(settings);
  exchange(server.task("u"));
  report_of("u");
  EXPECT_EQ(server.uploads["t_out"], "\n");
  EXPECT_EQ(server.uploads["u_out"], "--device 3\n");
}

}  // namespace
}  // namespace stoker::client::remote
