#include "client/protocol/account.h"

#include <gmock/gmock.h>

#include "base/digest.h"
#include "client/protocol/backoff.h"
#include "client/protocol/signature.h"
#include "client/protocol/url.h"
#include "client/protocol/web.h"
#include "tests/fakes/signing_key.h"

namespace stoker::client::protocol {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

TEST(Url, HasOneCanonicalForm) {
  EXPECT_EQ(canonical_url(" Science.Example/Primes\n"), "http://science.example/Primes/");
  EXPECT_EQ(canonical_url("HTTPS://science.example//a///"), "https://science.example/a/");
  EXPECT_EQ(canonical_url("ftp://127.0.0.1:8080"), "http://127.0.0.1:8080/");
  for (const char* bad : {"", "http://localhost/p/", ".example", "example.", "file:///etc/a.b", "a.b/\nc"}) {
    EXPECT_FALSE(canonical_url(bad)) << bad;
  }
  EXPECT_FALSE(canonical_url("a.b/" + std::string(255, 'x')));
  EXPECT_EQ(escaped_url("https://127.0.0.1:8080/my-p/é/"), "127.0.0.1_8080_my-p___");
  EXPECT_TRUE(same_project("https://www.a.example/P/", "http://a.example/p/"));
  EXPECT_FALSE(same_project("http://a.example/p/", "http://a.example/q/"));
}

TEST(Url, FollowsAProjectUpToHttpsButNotBack) {
  EXPECT_EQ(url_after_reply("http://a.example/p/", "https://a.example/P"), "https://a.example/p/");
  EXPECT_EQ(url_after_reply("https://a.example/p/", "http://a.example/p/"), "https://a.example/p/");
  EXPECT_EQ(url_after_reply("http://a.example/p/", ""), "http://a.example/p/");
  EXPECT_EQ(url_after_reply("http://a.example/p/", "b.example"), "http://b.example/");
}

TEST(WebSite, NamesSchedulersInTwoWays) {
  EXPECT_THAT(read_scheduler_urls(R"(<!-- <scheduler> http://a/1 </scheduler> --><link rel="icon" href="x">
                                     <link rel="boinc_scheduler" href="http://a/1"><link href="http://a/2" rel="boinc_scheduler">)"),
              ElementsAre("http://a/1", "http://a/2"));
  EXPECT_TRUE(read_scheduler_urls("<html>scheduler</html>").empty());
}

TEST(WebSite, IsReadPastPhpWarnings) {
  const auto config = read_project_config(
      "<?xml version=\"1.0\" encoding=\"ISO-8859-1\"?><project_config><name>R&D é</name><br "
      "/>\n<b>Warning</b>: x<br>"
      "<platforms><platform><platform_name>p</platform_name></platform></platforms></project_config>");
  EXPECT_EQ(config->name, "R&D é");
  EXPECT_THAT(config->platforms, ElementsAre("p"));
  EXPECT_FALSE(read_project_config("<html></html>"));
}

TEST(WebSite, LooksUpAnAccountByItsLowerCasedAddress) {
  EXPECT_EQ(password_hash("Ada@X.example", "Pw"), md5_hex("Pwada@x.example"));
  EXPECT_EQ(lookup_account_url("http://a/", "A+b@x.y", "h"),
            "http://a/lookup_account.php?email_addr=a%2Bb%40x%2Ey&passwd_hash=h");
  EXPECT_EQ(read_account_answer("<account_out><authenticator>k</authenticator></account_out>")->key, "k");
  EXPECT_EQ(read_account_answer("<error><error_num>-206</error_num><error_msg>No</error_msg></error>")->error,
            -206);
  EXPECT_FALSE(read_account_answer("<html/>"));
}

TEST(AccountFile, KeepsTheServersTextAndNeedsOnlyTwoElements) {
  const Account account{"http://a.example/?x&y/", "k", "R&D <1>", "<a>1 & 2", "<gui_url>"};
  EXPECT_EQ(read_account(write_account(account)), account);
  EXPECT_EQ(read_account("\xef\xbb\xbf<!-- mine -->\r\n<account>\r\n<master_url> A.example </master_url>\r\n"
                         "<authenticator>\r\nk\r\n</authenticator></account>"),
            (Account{"http://a.example/", "k"}));
  EXPECT_THAT(read_account("<account><master_url>a.b</master_url></account>").error().message,
              HasSubstr("<authenticator>"));
}

TEST(ProjectPreferences, AVenueReplacesTheOuterValues) {
  constexpr std::string_view kRaw = R"(
<venue name="work"><resource_share>0</resource_share><no_rsc>ATI</no_rsc></venue>
<resource_share>50</resource_share><no_cpu>1</no_cpu><no_cuda>0</no_cuda>
<project_specific><a>&<app_file><url>u</url><open_name>logo</open_name><timestamp>5</timestamp></app_file></project_specific>)";
  const ProjectPreferences home = read_project_preferences(kRaw, "home");
  EXPECT_EQ(home.resource_share, 50);
  EXPECT_THAT(home.refused, ElementsAre("CPU"));
  EXPECT_TRUE(home.for_apps.starts_with("<a>&<app_file>"));
  EXPECT_EQ(home.app_files.at(0).name, "logo_5");
  const ProjectPreferences work = read_project_preferences(kRaw, "work");
  EXPECT_EQ(work.resource_share, 0);
  EXPECT_THAT(work.refused, ElementsAre("ATI"));
  EXPECT_EQ(work.for_apps, home.for_apps);
  EXPECT_EQ(read_project_preferences("", "").resource_share, 100);
}

TEST(ProjectPreferences, AreReadHoweverTheyAreWritten) {
  const ProjectPreferences own = read_project_preferences(
      "<?xml version=\"1.0\"?></stray><project><resource_share>7</resource_share></project><br>"
      "<no_cpu></no_cpu><no_ati>false</no_ati><no_cuda/><!-- <no_intel_gpu/> -->"
      "<project_specific><venue name=\"home\"><a><app_file><url>u?a&b</url><open_name>./x</open_name>"
      "<timestamp>1</timestamp></app_file></project_specific>"
      "<venue name=\"work\"><resource_share>0</resource_share><no_cpu>1</no_cpu>",
      "home");
  EXPECT_EQ(own.resource_share, 7);
  EXPECT_THAT(own.refused, ElementsAre("NVIDIA"));
  EXPECT_EQ(own.app_files.at(0).name, "x_1");
  EXPECT_THAT(own.app_files.at(0).download_urls, ElementsAre("u?a&b"));
  EXPECT_EQ(read_project_preferences("<venue name=\"work\"><resource_share>1</resource_share>"
                                     "<venue name='home'><resource_share>2</resource_share>",
                                     "home")
                .resource_share,
            2);
}

TEST(Signature, MatchesOnlyItsKeyAndItsContent) {
  const test::SigningKey key;
  const std::string signature = key.sign("program");
  EXPECT_TRUE(signature_matches(key.public_text(), "\n  " + signature + "\n", md5_hex("program")));
  EXPECT_FALSE(signature_matches(key.public_text(), signature, md5_hex("other")));
  EXPECT_FALSE(signature_matches(test::SigningKey{}.public_text(), signature, md5_hex("program")));
  for (const std::string& bad :
       {std::string{}, signature.substr(2), std::string(256, 'z'), "1024\n" + std::string(512, '0')}) {
    EXPECT_FALSE(signature_matches(key.public_text(), bad, md5_hex("program")));
    EXPECT_FALSE(signature_matches(bad, signature, md5_hex("program")));
  }
}

TEST(Signature, AKeyIsReplacedOnlyByOneThatItSigned) {
  const test::SigningKey old_key;
  const test::SigningKey new_key;
  const std::string held = old_key.public_text();
  const std::string offered = new_key.public_text();
  EXPECT_EQ(next_key("", offered, ""), offered);
  EXPECT_EQ(next_key(held, "", ""), held);
  EXPECT_EQ(next_key(held, "\n" + offered + "\n", old_key.sign(offered)), offered);
  EXPECT_FALSE(next_key(held, offered, ""));
  EXPECT_FALSE(next_key(held, offered, new_key.sign(offered)));
  EXPECT_FALSE(next_key("", "nonsense", ""));
}

TEST(Backoff, DoublesUpToItsCap) {
  for (const auto& [wait, most] : {std::pair{scheduler_backoff(1), 120},
                                   {scheduler_backoff(3), 480},
                                   {scheduler_backoff(5000), 4 * 3600},
                                   {transfer_backoff(1), 240},
                                   {transfer_backoff(30), 6 * 3600}}) {
    EXPECT_GE(wait.count(), most / 2);
    EXPECT_LE(wait.count(), most);
  }
}

}  // namespace
}  // namespace stoker::client::protocol
