// When the manager is called, what it is told, which replies count, and the two files.
#include <sys/stat.h>

#include "tests/client/manager/member.h"

namespace stoker::client::manager {
namespace {

using namespace std::chrono_literals;
using Calls = Member;

bool is_private(const Path& file) {
  struct stat status {};
  return ::stat(file.c_str(), &status) == 0 && (status.st_mode & 077) == 0;
}

TEST_F(Calls, TheRequestDescribesTheHostAndGivesOnlyManagedKeys) {
  cards = {nvidia_card()};
  restart_all();
  exchange();
  data.write("global_prefs.xml",
             "<?xml version='1.0'?><global_preferences><mod_time>3</mod_time></global_preferences>");
  ASSERT_EQ(call(), 0);
  const xml::Element first = site.requests.back();
  EXPECT_EQ(first.text_of("client_version"), "8.3.0");
  EXPECT_EQ(first.text_of("run_mode"), "auto");
  EXPECT_EQ(first.text_of("platform_name"), protocol::primary_platform());
  EXPECT_EQ(first.find("global_preferences")->integer_of("mod_time"), 3);
  EXPECT_EQ(first.find("host_info")->find("coprocs")->find("coproc_cuda")->integer_of("count"), 1);
  for (const char* absent : {"previous_host_cpid", "opaque", "gui_rpc_password", "results"})
    EXPECT_EQ(first.find(absent), nullptr) << absent;
  EXPECT_EQ(site.heard_of(server.url()).integer_of("hostid"), 7);
  EXPECT_EQ(site.heard_of(server.url()).text_of("attached_via_acct_mgr"), "0");
  EXPECT_EQ(site.heard_of(server.url()).find("account_key"), nullptr);
  EXPECT_EQ(site.heard_of(server.url()).find("cpu_time"), nullptr);
  ASSERT_EQ(call(), 0);
  EXPECT_EQ(site.requests.back().text_of("previous_host_cpid"), first.text_of("host_cpid"));
}

TEST_F(Calls, WhatALaterReplyOmitsIsKeptAlsoAcrossARestart) {
  ASSERT_EQ(call(fmt::format(
                "<authenticator>{}</authenticator><opaque><host_id>7</host_id></opaque><dynamic/>"
                "<user_name>A &amp;amp; B</user_name><user_keywords><yes>4</yes><no>9</no></user_keywords>",
                FakeManager::kToken)),
            0);
  ASSERT_EQ(call("<opaque></opaque>"), 0);
  restart_all();
  ASSERT_EQ(call(), 0);
  EXPECT_EQ(site.requests.back().find("opaque")->integer_of("host_id"), 7);
  EXPECT_EQ(site.requests.back().find("password_hash"), nullptr);
  EXPECT_THAT(data.read(kLoginFile), Not(HasSubstr(FakeManager::kHash)));
  EXPECT_EQ(manager->membership().user_name, "A &amp; B");
  EXPECT_FALSE(manager->membership().switches.dynamic);
  exchange();
  EXPECT_EQ(server.requests.back().find("user_keywords")->integer_of("yes"), 4);
  EXPECT_EQ(server.requests.back().find("user_keywords")->integer_of("no"), 9);
}

TEST_F(Calls, TasksAreListedOnlyAfterAReplyThatAsksForThem) {
  daemon.write_results = [](xml::Writer& out, remote::Project&, bool active_only) {
    out.add("result", active_only ? "active" : "all");
  };
  attach_managed("", "<send_tasks_active/>");
  ASSERT_EQ(call("<send_tasks_all/>"), 0);
  EXPECT_EQ(site.requests.back().find("results")->text_of("result"), "active");
  ASSERT_EQ(call(), 0);
  EXPECT_EQ(site.requests.back().find("results")->text_of("result"), "all");
  ASSERT_EQ(call(), 0);
  EXPECT_EQ(site.requests.back().find("results"), nullptr);
}

TEST_F(Calls, ComeWhenTheReplySaysOrElseDaily) {
  ASSERT_EQ(call("<repeat_sec>5000</repeat_sec>"), 0);
  site.says = "";
  restart_all();
  EXPECT_FALSE(calls_after(4990s));
  EXPECT_TRUE(calls_after(11s));
  EXPECT_FALSE(calls_after(86399s));
  clock.jump(-100h);
  EXPECT_TRUE(calls_after(2s));
  clock.jump(25h);  // The machine has slept.
  EXPECT_TRUE(calls_after(10min));
}

TEST_F(Calls, WaitForTheNetworkUnlessTheUserAsks) {
  ASSERT_EQ(call(), 0);
  settings.network_allowed = false;
  projects->configure(settings);
  EXPECT_EQ(call(), 0);
  EXPECT_FALSE(calls_after(25h));
  settings.network_allowed = true;
  projects->configure(settings);
  manager->reconsider();
  EXPECT_TRUE(calls_after(0s));
}

TEST_F(Calls, BackOffAfterFailuresUpToADay) {
  ASSERT_EQ(call(), 0);
  ASSERT_TRUE(calls_after(24h));
  site.mishaps.assign(10, {"<acct_mgr_reply><error_num>-206</error_num></acct_mgr_reply>"});
  ASSERT_TRUE(calls_after(24h));
  EXPECT_TRUE(projects->manager().refuses_password);
  for (int failures = 0; failures < 10; ++failures) {
    const Seconds most = std::min<Seconds>(600s * (1 << failures), 24h);
    EXPECT_FALSE(calls_after(most / 2 - 1s)) << failures;
    EXPECT_TRUE(calls_after(most / 2 + 2s)) << failures;
  }
  EXPECT_FALSE(projects->manager().refuses_password);
  EXPECT_EQ(manager->trouble(), "");
}

TEST_F(Calls, ABadReplyChangesNothing) {
  attach_managed();
  ASSERT_EQ(call(order("<detach_when_done/>")), 0);
  const std::string orders =
      "<name>Other</name><authenticator>new</authenticator><host_venue>work</host_venue>"
      "<dynamic/><global_preferences><mod_time>9</mod_time></global_preferences>" +
      order("<detach/>") + site.signed_account(server.server.url("second/"));
  const std::string good = site.reply(orders);
  const std::string keyless = "<acct_mgr_reply>" + orders + "</acct_mgr_reply>";
  const struct {
    test::WebAnswer answer;
    int number;
    const char* words;
  } cases[] = {{{good, 500}, -184, "500"},
               {{.body = good, .cut_at = good.size() - 1}, -184, ""},
               {{good + std::string(kLargestReply.count, ' ')}, -184, ""},
               {{good.substr(0, good.rfind('<'))}, -112, "cut off"},
               {{site.reply(orders + "<error_num>-183</error_num>")}, -183, "down"},
               {{site.reply(orders + "<error_num>-204</error_num>")}, -1, "-204"},
               {{site.reply(orders + "<error>Not <b>now</b></error>")}, -1, "Not <b>now</b>"},
               {{site.reply(orders + "<error_msg>Closed</error_msg><error_num>0</error_num>")}, -1, "Closed"},
               {{keyless}, -123, "no signing key"},
               {{site.reply(orders + "<signing_key>1024\nabc\n.</signing_key>")}, -123, "cannot be read"},
               {{FakeManager{loop}.reply(orders)}, -120, "leave it and join again"}};
  const std::string files = data.read(kUrlFile) + data.read(kLoginFile);
  for (const auto& [answer, number, words] : cases) {
    site.mishaps = {answer};
    EXPECT_EQ(call(), number) << words;
    EXPECT_THAT(manager->verdict().error, HasSubstr(words));
    ASSERT_EQ(projects->all().size(), 1U) << words;
    EXPECT_EQ(project().context().account.master_url, server.url());
    EXPECT_EQ(data.read(kUrlFile) + data.read(kLoginFile), files);
    EXPECT_EQ(manager->membership().name(), "Steer");
    EXPECT_EQ(projects->host().venue(), "");
    EXPECT_FALSE(path_exists(data / "global_prefs.xml"));
  }
}

TEST_F(Calls, AJoinNeedsAKeyAndTheRightPassword) {
  site.mishaps = {{"<acct_mgr_reply>" + site.signed_account(server.url()) + "</acct_mgr_reply>"}};
  EXPECT_EQ(call(), -123);
  ASSERT_TRUE(manager->join(site.url(), {FakeManager::kLogin, "wrong"}) && settle());
  EXPECT_EQ(manager->verdict().error, "the password is wrong");
  EXPECT_FALSE(manager->membership().in_use());
  EXPECT_FALSE(path_exists(data / kUrlFile) || path_exists(data / kLoginFile));
  EXPECT_THAT(projects->all(), IsEmpty());
  EXPECT_FALSE(calls_after(48h));
  EXPECT_EQ(manager->synchronise().error().message, "bad arg");
}

TEST_F(Calls, TheFirstKeyStaysUntilTheUserLeaves) {
  ASSERT_EQ(call(), 0);
  site.mishaps = {{replace_all(site.reply(""), "\n", "\r\n  ")}};
  EXPECT_EQ(call(), 0);
  site.key = {};
  restart_all();
  EXPECT_EQ(call(), -120);
  ASSERT_TRUE(manager->join(site.url(), {FakeManager::kLogin, FakeManager::kHash}) && settle());
  EXPECT_EQ(manager->verdict().error_number, -120);
  EXPECT_THAT(manager->join("other.example", {"a", "b"}).error().message, HasSubstr("detach first"));
  ASSERT_TRUE(manager->leave());
  EXPECT_EQ(call(), 0);
}

TEST_F(Calls, AReplyAfterLeavingIsNotTaken) {
  ASSERT_EQ(call(), 0);
  site.says = site.signed_account(server.url());
  ASSERT_TRUE(manager->synchronise() && manager->leave());
  EXPECT_FALSE(calls_after(48h));
  EXPECT_THAT(projects->all(), IsEmpty());
  EXPECT_FALSE(path_exists(data / kUrlFile));
}

TEST_F(Calls, SecretsStayInPrivateFilesAndOutOfTheLog) {
  const std::string key = "17_00112233445566778899aabbccddeeff";
  ASSERT_EQ(call(fmt::format("<authenticator>{0}</authenticator><message>Hello {0} {1} {2}</message>",
                             FakeManager::kToken, FakeManager::kHash, key) +
                 site.signed_account(server.url(), "<suspend/>", key)),
            0);
  EXPECT_EQ(call(fmt::format("<error>{} {}</error>", FakeManager::kToken, key)), -1);
  EXPECT_THAT(log, HasSubstr("Hello (secret) (secret) (secret)"));
  for (const char* secret : {FakeManager::kToken, FakeManager::kHash, key.c_str()})
    EXPECT_THAT(log + data.read(kUrlFile), Not(HasSubstr(secret)));
  ASSERT_TRUE(until([&] { return !loop.working(); }));
  for (const char* name : {kLoginFile, "acct_mgr_request.xml", "acct_mgr_reply.xml"})
    EXPECT_TRUE(is_private(data / name)) << name;
}

TEST_F(Calls, PlacedFilesJoinAtTheStart) {
  data.write("gui_rpc_auth.cfg", "farm\n");
  daemon.gui_rpc_port = 4000;
  data.write(kUrlFile, "\xef\xbb\xbf<acct_mgr>\r\n<!-- ours -->\r\n<url> " + site.server.url("am") +
                           " </url>\r\n<send_gui_rpc_info/></acct_mgr>");
  data.write(kLoginFile, fmt::format("<acct_mgr_login><login>{}</login><password_hash>{}  -</password_hash>"
                                     "</acct_mgr_login>",
                                     FakeManager::kLogin, FakeManager::kHash));
  ::chmod((data / kLoginFile).c_str(), 0644);
  site.says = site.signed_account(server.url());
  restart_all();
  EXPECT_TRUE(is_private(data / kLoginFile));
  ASSERT_TRUE(settle());
  EXPECT_EQ(projects->all().size(), 1U);
  EXPECT_EQ(site.requests.at(0).text_of("gui_rpc_password"), "farm");
  EXPECT_EQ(site.requests.at(0).integer_of("gui_rpc_port"), 4000);
  EXPECT_THAT(data.read(kUrlFile), HasSubstr("<send_gui_rpc_info/>"));

  ASSERT_TRUE(manager->leave());
  ASSERT_EQ(call("<send_gui_rpc_info/>"), 0);
  ASSERT_EQ(call(), 0);
  EXPECT_EQ(site.requests.back().find("gui_rpc_password"), nullptr);
}

TEST_F(Calls, APlacedKeyIsTheOnlyOneTrusted) {
  data.write(kUrlFile, fmt::format("<acct_mgr><url>{}</url><signing_key>{}</signing_key></acct_mgr>",
                                   site.url(), test::SigningKey{}.public_text()));
  restart_all();
  EXPECT_THAT(log, HasSubstr("stoker manager join"));
  EXPECT_EQ(call(site.signed_account(server.url())), -120);
  EXPECT_THAT(projects->all(), IsEmpty());
}

TEST_F(Calls, AMistakeInTheFilesIsNamedAndLosesNothing) {
  attach_managed();
  const std::string url = data.read(kUrlFile);
  const std::array<std::string, 3> cases[] = {
      {"<acct_mgr>\n<url>a.org\n</acct_mgr>", "", "acct_mgr_url.xml:2: <url> is never closed; write"},
      {"<acct_mgr>\n\n<url>nodot</url></acct_mgr>", "",
       "acct_mgr_url.xml:3: \"nodot\" is not an account manager's"},
      {"<acct_mgr><name>A</name></acct_mgr>", "", "it has no <url>"},
      {url, "<acct_mgr_login><login>a</login><password>b</password></acct_mgr_login>", "<password_hash>"}};
  for (const auto& [url_file, login_file, words] : cases) {
    data.write(kUrlFile, url_file);
    data.write(kLoginFile, login_file);
    restart_all();
    EXPECT_THAT(manager->trouble(), HasSubstr(words));
    EXPECT_TRUE(state().management.managed);
    EXPECT_EQ(data.read(kUrlFile) + data.read(kLoginFile), url_file + login_file);
  }
  ASSERT_TRUE(remove_tree(data / kUrlFile));
  restart_all();
  EXPECT_FALSE(state().management.managed);
}

}  // namespace
}  // namespace stoker::client::manager
