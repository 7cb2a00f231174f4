// The real programs: `stoker manager`, GUI RPC, and the user's own files.
#include "tests/client/operations/console.h"
#include "tests/fakes/fake_manager.h"

namespace stoker::test {
namespace {

class ManagedDaemon : public Console {
 protected:
  /// Keeps the servers answering while the shell command runs.
  Finished shell(const std::string& line) {
    Command command = desk.start({"/bin/sh", "-c", "PATH=" STOKER_OUTPUT_DIR "/bin:$PATH; " + line});
    EXPECT_TRUE(soon([&] { return command.has_ended(); }));
    return command.wait();
  }
  /// What the poll says in the end.
  xml::Element join_with(const std::string& password) {
    EXPECT_EQ(
        call(fmt::format("<acct_mgr_rpc><url>{}</url><name>{}</name><password>{}</password></acct_mgr_rpc>",
                         site.url(), FakeManager::kLogin, password))
            .name,
        "success");
    xml::Element poll = call("<acct_mgr_rpc_poll/>");
    EXPECT_EQ(poll.integer_of("error_num"), -204);  // The manager answers only in soon().
    EXPECT_TRUE(soon([&] { return (poll = call("<acct_mgr_rpc_poll/>")).integer_of("error_num") != -204; }));
    return poll;
  }

  FakeManager site{loop};
};

TEST_F(ManagedDaemon, SpeaksBoincsOperations) {
  EXPECT_EQ(call("<acct_mgr_info/>").find("have_credentials"), nullptr);
  EXPECT_EQ(call("<acct_mgr_rpc><use_config_file/></acct_mgr_rpc>").text, "bad arg");
  EXPECT_EQ(call("<acct_mgr_rpc><name>a</name></acct_mgr_rpc>").text, "bad arg");
  EXPECT_EQ(join_with("wrong").integer_of("error_num"), -206);
  site.mishaps = {{.status = 503}};
  EXPECT_EQ(join_with(FakeManager::kPassword).integer_of("error_num"), -184);

  site.says = "<message>Welcome</message>" + site.signed_account(server.url(), "<no_rsc>CPU</no_rsc>");
  const xml::Element joined = join_with(std::string{"hash:"} + FakeManager::kHash);
  EXPECT_EQ(joined.integer_of("error_num"), 0);
  EXPECT_EQ(joined.find("message"), nullptr);
  EXPECT_EQ(site.requests.back().text_of("run_mode"), "always");
  const xml::Element info = call("<acct_mgr_info>\n");  // As BoincTasks Js writes it.
  EXPECT_EQ(info.text_of("acct_mgr_url") + info.text_of("acct_mgr_name"), site.url() + "Steer");
  EXPECT_TRUE(info.flag_of("have_credentials"));
  const xml::Element project = call("<get_project_status/>").children.at(0);
  EXPECT_TRUE(project.flag_of("attached_via_acct_mgr"));
  EXPECT_EQ(project.text_of("no_rsc_ams"), "CPU");

  site.says = "<send_tasks_all/>";
  server.to_say = {server.version(kAppThatSucceeds) + server.task("t")};
  server.acknowledges = false;
  ASSERT_EQ(call("<project_update><project_url>" + server.url() + "</project_url></project_update>").name,
            "success");
  ASSERT_TRUE(soon([&] { return !call("<get_results/>").children.empty(); }));
  for (int time = 0; time < 2; ++time)
    ASSERT_EQ(join_with(FakeManager::kPassword).integer_of("error_num"), 0);
  EXPECT_EQ(site.requests.back().find("results")->find("result")->text_of("name"), "t");

  const std::string detach =
      "<project_detach><project_url>" + server.url() + "</project_url></project_detach>";
  EXPECT_EQ(call(detach).text, "must detach using account manager");
  EXPECT_EQ(call("<acct_mgr_rpc><url/><name/><password/></acct_mgr_rpc>").name, "success");
  EXPECT_EQ(call("<acct_mgr_info/>").text_of("acct_mgr_url"), "");
  EXPECT_EQ(call(detach).name, "success");
}

TEST_F(ManagedDaemon, StokerJoinsSynchronisesAndLeaves) {
  const auto join = [&](const std::string& password, const std::string& more = "") {
    return shell(fmt::format("echo {} | stoker manager join {} --login {} {}", password, site.url(),
                             FakeManager::kLogin, more));
  };
  EXPECT_EQ(shell("stoker manager show").out, "No account manager is followed.\n");
  EXPECT_THAT(shell("stoker manager sync").err, HasSubstr("stoker manager join"));
  EXPECT_THAT(shell("stoker attach --key k " + site.url()).err,
              HasSubstr("stoker manager join " + site.url()));
  const Finished refused = join("wrong", "--json");
  EXPECT_EQ(refused.status, 1);
  EXPECT_THAT(refused.out, HasSubstr(R"("trouble": "the password is wrong")"));

  site.says = "<message>Welcome</message>" + site.signed_account(server.url());
  const Finished joined = join(FakeManager::kPassword);
  EXPECT_EQ(joined.status, 0);
  EXPECT_EQ(joined.out, "Joined Steer as Ann@Example.org; it steers 1 project here.\n  " + server.url() +
                            "\nThe manager says: Welcome\n");
  EXPECT_THAT(shell("stoker projects --json").out, HasSubstr(R"("managed": true)"));
  EXPECT_THAT(shell("stoker detach " + server.url()).err, HasSubstr("stoker manager leave"));
  EXPECT_THAT(shell("echo a | stoker manager join --login b " + server.url()).err,
              HasSubstr("follows Steer"));

  site.says = FakeManager::account(server.server.url("second/"));
  const Finished partly = shell("stoker manager sync");
  EXPECT_EQ(partly.status, 1);
  EXPECT_THAT(partly.out, HasSubstr("has not signed that URL"));
  site.mishaps = {{site.reply("<error>Closed for now</error>")}};
  EXPECT_EQ(shell("stoker manager sync").out, "Cannot synchronise with Steer: Closed for now\n");
  EXPECT_THAT(shell("stoker manager show").out, HasSubstr("The last call failed: Closed for now"));

  EXPECT_THAT(shell("stoker manager leave").out, HasSubstr("Left Steer."));
  EXPECT_THAT(shell("stoker manager show --json").out, HasSubstr(R"("joined": false)"));
  EXPECT_THAT(daemon->output(), Not(HasSubstr(FakeManager::kHash)));
}

TEST_F(ManagedDaemon, TheUsersOwnRulesHold) {
  desk.write("data/cc_config.xml", "<cc_config><options><exclude_gpu><url>" + server.url() +
                                       "</url></exclude_gpu></options></cc_config>");
  desk.write("data/global_prefs_override.xml",
             "<global_preferences><disk_interval>11</disk_interval>"
             "<run_gpu_if_user_active>1</run_gpu_if_user_active></global_preferences>");
  ASSERT_EQ(call("<read_cc_config/>").name, "success");
  site.says =
      "<host_venue>work</host_venue><global_preferences><mod_time>5</mod_time>"
      "<work_buf_min_days>1</work_buf_min_days><venue name=\"work\"><disk_interval>22</disk_interval>"
      "<work_buf_min_days>2</work_buf_min_days></venue></global_preferences>" +
      site.signed_account(server.url(), "<no_cuda>0</no_cuda>");
  ASSERT_EQ(join_with(FakeManager::kPassword).integer_of("error_num"), 0);
  // The first may ask for nothing, while the daemon finds out what the new preferences allow.
  const auto wants_cpu_work = [](const xml::Element& request) { return request.real_of("cpu_req_secs") > 0; };
  ASSERT_TRUE(soon([&] { return std::ranges::any_of(server.requests, wants_cpu_work); }));
  for (const xml::Element& request : server.requests)
    EXPECT_EQ(request.find("coprocs")->find("coproc_cuda")->real_of("req_secs"), 0);
  for (int life = 0; life < 2; ++life) {
    const xml::Element working = call("<get_global_prefs_working/>");
    EXPECT_EQ(working.real_of("work_buf_min_days"), 2);
    EXPECT_EQ(working.real_of("disk_interval"), 11);
    if (life > 0) break;
    stop();
    start();
  }
}

TEST_F(ManagedDaemon, AFleetsHostWorksForItsProjectsBeforeItCountsAsIdle) {
  stop();
  desk.write("data/acct_mgr_url.xml", "<acct_mgr><url>" + site.url() + "</url></acct_mgr>");
  desk.write(
      "data/acct_mgr_login.xml",
      fmt::format("<acct_mgr_login><authenticator>{}</authenticator></acct_mgr_login>", FakeManager::kToken));
  site.says = site.signed_account(server.url());
  server.to_say = {server.version(kAppThatSucceeds) + server.task("t")};
  EXPECT_EQ(shell("exec stokerd --dir data --no_gui_rpc --skip_cpu_benchmarks --exit_when_idle").status, 0);
  EXPECT_EQ(server.report("t").integer_of("state"), 5);
}

}  // namespace
}  // namespace stoker::test
