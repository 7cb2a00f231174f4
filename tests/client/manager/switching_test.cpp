// The manager stays through a take-over from BOINC's client, and through an export back.
#include "client/switching/switching.h"

#include "tests/client/manager/member.h"
#include "tests/client/switching/boinc_dir.h"

namespace stoker::client::manager {
namespace {

using Switching = Member;

TEST_F(Switching, KeepsTheManagerBothWays) {
  test::BoincDir boinc{server.url()};
  boinc.at_end = "<host_venue>work</host_venue>\n";
  data.write(
      "client_state.xml",
      replace_all(boinc.state(), "<rec>",
                  "<attached_via_acct_mgr/>\n<no_rsc_ams>CPU</no_rsc_ams>\n<cpu_ec>800.000000</cpu_ec>\n"
                  "<ams_resource_share_new>7.000000</ams_resource_share_new>\n<rec>"));
  data.write(boinc.account_file(), boinc.read(boinc.account_file()));
  data.write(kUrlFile, fmt::format("<acct_mgr>\n    <name>A & B</name>\n    <url>{}</url>\n"
                                   "    <signing_key>\n{}\n</signing_key>\n</acct_mgr>\n",
                                   site.url(), site.key.public_text()));
  data.write(kLoginFile, fmt::format("<acct_mgr_login>\n    <authenticator>{}</authenticator>\n"
                                     "    <next_rpc_time>1800000100.000000</next_rpc_time>\n"
                                     "    <opaque>\n<host_id>7</host_id>\n    </opaque>\n"
                                     "    <dynamic>1</dynamic>\n</acct_mgr_login>\n",
                                     FakeManager::kToken));
  const Log quiet{[](const LogEntry&) {}};
  const auto shut_down = [&] {
    manager.reset();
    projects.reset();
    engine.reset();
  };
  shut_down();
  ASSERT_TRUE(switching::take_over(loop, *store, data.path(), quiet));
  boot();
  open_manager();
  EXPECT_EQ(manager->membership().name(), "A & B");
  EXPECT_EQ(projects->host().venue(), "work");
  EXPECT_THAT(state().management.refused, ElementsAre("CPU"));

  site.says = "<host_venue>home</host_venue>" + order("<no_rsc>NVIDIA</no_rsc><dont_request_more_work/>");
  EXPECT_FALSE(calls_after(Seconds{99}));
  ASSERT_TRUE(calls_after(Seconds{2}));
  EXPECT_EQ(site.requests.back().find("opaque")->integer_of("host_id"), 7);
  const xml::Element heard = site.heard_of(server.url());
  EXPECT_EQ(heard.real_of("resource_share"), 7);
  EXPECT_EQ(heard.real_of("cpu_ec"), 800);
  EXPECT_EQ(heard.text_of("account_key"), "secret");

  ASSERT_TRUE(until([&] { return !loop.working(); }));
  shut_down();
  ASSERT_TRUE(switching::export_state(loop, *store, data.path(), quiet));
  const std::string exported = data.read("client_state.xml");
  for (const char* kept :
       {"<attached_via_acct_mgr/>", "<no_rsc_ams>NVIDIA<", "<cpu_ec>800.0", "<host_venue>home<"})
    EXPECT_THAT(exported, HasSubstr(kept));
  for (const char* gone : {"ams_resource_share", "<no_rsc_ams>CPU", "<host_venue>work"})
    EXPECT_THAT(exported, Not(HasSubstr(gone)));
  EXPECT_THAT(data.read(kUrlFile),
              HasSubstr("<signing_key>\n" + site.key.public_text() + "\n</signing_key>"));
}

}  // namespace
}  // namespace stoker::client::manager
