// BOINC's own command line steers stokerd's account manager.
#include "tests/boinc/host.h"
#include "tests/fakes/fake_manager.h"

namespace stoker::test {
namespace {

using BoinccmdManager = BoincHost;

TEST_F(BoinccmdManager, AttachesSynchronisesAndDetaches) {
  FakeManager site{loop};
  site.says = site.signed_account(server.url());
  EXPECT_THAT(order({"--acct_mgr", "attach", site.url(), FakeManager::kLogin, "wrong"}),
              testing::HasSubstr("bad password"));
  order({"--acct_mgr", "attach", site.url(), FakeManager::kLogin, FakeManager::kPassword});
  EXPECT_TRUE(shows({"--acct_mgr", "info"}, "Name: Steer\n +URL: " + site.url()));
  EXPECT_TRUE(shows({"--get_project_status"}, "name: Fake.*attached via Account Manager: yes"));

  site.says = FakeManager::account(server.url(), "<resource_share>25</resource_share>");
  order({"--acct_mgr", "sync"});
  EXPECT_EQ(site.heard_of(server.url()).text_of("account_key"), "key");
  EXPECT_TRUE(shows({"--get_project_status"}, "resource share: 25\\."));

  order({"--acct_mgr", "detach"});
  EXPECT_TRUE(shows({"--get_project_status"}, "resource share: 100\\..*attached via Account Manager: no"));
  EXPECT_THAT(order({"--acct_mgr", "info"}), testing::Not(testing::HasSubstr(site.url())));
  EXPECT_EQ(site.requests.size(), 3U);
}

}  // namespace
}  // namespace stoker::test
