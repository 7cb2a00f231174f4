// What BoincTasks and BOINC Manager's wizard rely on.
#include "client/protocol/web.h"
#include "tests/client/operations/console.h"
#include "tests/support/held_port.h"

namespace stoker::test {
namespace {

TEST_F(Console, BoincTasksFindsAllThatItReadsUnchecked) {
  submit();
  const xml::Element state = call("<get_state/>");
  for (const char* name :
       {"user_name", "team_name", "host_venue", "user_total_credit", "host_expavg_credit", "rec"})
    EXPECT_NE(state.find("project")->find(name), nullptr) << name;
  EXPECT_TRUE(soon([&] {
    const xml::Element active = *call("<get_results/>").children.at(0).find("active_task");
    return active.real_of("working_set_size_smoothed") > 0 && active.find("swap_size") != nullptr;
  }));
  call("<stoker_why/>");  // The scheduler brings its books up to date.
  EXPECT_GT(call("<get_project_status/>").children.at(0).real_of("rec"), 0);
  EXPECT_EQ(call("<acct_mgr_info>/n").name, "acct_mgr_info");
  EXPECT_EQ(call("<get_global_prefs_override/>").text, "no prefs override file");
}

TEST_F(Console, TheWizardLearnsWhyAProjectCannotBeAttached) {
  const auto error_at = [&](const std::string& url) {
    call("<get_project_config><url>" + url + "</url></get_project_config>");
    std::optional<std::int64_t> error;
    EXPECT_TRUE(
        soon([&] { return (error = call("<get_project_config_poll/>").integer_of("error_num")) != -204; }));
    return error.value_or(0);
  };
  EXPECT_EQ(error_at(server.url()), 0);
  EXPECT_EQ(error_at(server.server.url("elsewhere/")), -224);
  const HeldPort closed;
  EXPECT_EQ(error_at("http://127.0.0.1:" + closed.number + "/"), -107);

  call("<project_attach><project_url>" + server.url() +
       "</project_url><authenticator>no key</authenticator></project_attach>");
  EXPECT_THAT(call("<project_attach_poll/>").text_of("message"), HasSubstr("that is not an account key"));
  EXPECT_EQ(call("<project_attach_poll/>").integer_of("error_num"), -1);
  attach();
  EXPECT_EQ(call("<project_attach_poll/>").integer_of("error_num"), 0);
}

TEST(TermsOfUse, ReachTheManagerAsHtmlOrWithTheirLines) {
  for (const auto& [written, shown] : std::vector<std::pair<std::string, std::string>>{
           {"Be kind.\r\nBe fair.", "Be kind.\nBe fair."},
           {"&lt;p&gt;R&amp;amp;D\nonly&lt;/p&gt;", "<p>R&amp;D\nonly</p>"},
           {"R&D\nonly", "R&D<br>\nonly"}}) {
    const auto config = client::protocol::read_project_config("<project_config><terms_of_use>\n" + written +
                                                              "\n</terms_of_use></project_config>");
    EXPECT_EQ(client::protocol::terms_for_manager(config.value().terms_of_use), shown);
  }
}

}  // namespace
}  // namespace stoker::test
