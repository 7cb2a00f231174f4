#include "client/protocol/reply.h"

#include <gmock/gmock.h>

#include <random>

#include "base/text.h"

namespace stoker::client::protocol {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

Reply reply_with(std::string_view content) {
  auto reply = read_reply(fmt::format(
      "<scheduler_reply>\n<scheduler_version>803</scheduler_version>\n{}</scheduler_reply>\n", content));
  EXPECT_TRUE(reply) << reply.error().message;
  return reply.value_or(Reply{});
}

constexpr std::string_view kWork = R"(
<file_info><name>sieve_1.00</name><url>http://a.example/d?x=1&y=2</url><url>http://b.example/d</url>
  <gzipped_url>http://a.example/d.gz</gzipped_url><executable/><nbytes>2.5e3</nbytes>
  <file_signature>
ab
.
  </file_signature></file_info>
<file_info><name>out_0</name><url>http://a.example/cgi/file_upload_handler</url><md5_cksum>0</md5_cksum>
  <max_nbytes>1e20</max_nbytes><gzip_when_done/><generated_locally/></file_info>
<app_version><app_name>sieve</app_name><version_num>102</version_num><plan_class>cuda</plan_class>
  <coproc><type>CUDA</type><count>0.5</count></coproc><gpu_ram>1073741824.000000</gpu_ram>
  <file_ref><file_name>sieve_1.00</file_name><main_program/></file_ref></app_version>
<workunit><name>wu</name><app_name>sieve</app_name><rsc_fpops_est>1e12</rsc_fpops_est>
<command_line>
--to 9
</command_line></workunit>
<result><name>wu_0</name><wu_name>wu</wu_name><report_deadline>1800000000</report_deadline>
  <file_ref><file_name>out_0</file_name><open_name>out</open_name><optional>0</optional><copy_file>1</copy_file></file_ref>
</result>
)";

TEST(Reply, ReadsFilesVersionsAndTasks) {
  const Reply reply = reply_with(kWork);
  ASSERT_EQ(reply.files.size(), 2);
  EXPECT_THAT(reply.files[0].download_urls, ElementsAre("http://a.example/d?x=1&y=2", "http://b.example/d"));
  EXPECT_THAT(reply.files[0].gzipped_urls, ElementsAre("http://a.example/d.gz"));
  EXPECT_EQ(reply.files[0].size, Bytes{2500});
  EXPECT_EQ(reply.files[0].signature, "ab\n.");
  EXPECT_THAT(reply.files[1].upload_urls, ElementsAre("http://a.example/cgi/file_upload_handler"));
  EXPECT_EQ(reply.files[1].md5, "");
  EXPECT_EQ(reply.files[1].max_size, 1e20);
  const AppVersion& version = reply.versions.at(0);
  EXPECT_EQ(version.platform, primary_platform());
  EXPECT_EQ(version.gpu->type, "NVIDIA");
  EXPECT_EQ(version.gpu->count, 0.5);
  EXPECT_EQ(version.gpu_ram, gib(1));
  EXPECT_TRUE(version.files.at(0).main_program);
  EXPECT_EQ(reply.workunits.at(0).command_line, "--to 9");
  EXPECT_EQ(reply.tasks.at(0).deadline, from_unix(1.8e9));
  EXPECT_FALSE(reply.tasks.at(0).outputs.at(0).optional);
  EXPECT_TRUE(reply.tasks.at(0).outputs.at(0).copy);
}

TEST(Reply, KeepsTheBytesThatTheServerMeant) {
  const std::pair<const char*, const char*> cases[] = {
      {"a&b &amp; &lt;c>", "a&b & <c>"},
      {"Zo&#195;&#171;", "Zoë"},
      {"Zoë 山", "Zoë 山"},
      {"Zo\xeb", "Zo\xeb"},
      {"sort <in >out <b>", "sort <in >out <b>"},
      {"&#xE9; &#8364; &#1; &;", "&#xE9; &#8364; &#1; &;"},
      {"a\x1b[0m x[y[0]]>1", "a[0m x[y[0]]>1"},
      {"<![CDATA[a<b&amp;]]>", "a<b&amp;"},
      {"<!-- a -- b -->\n-x&#xA;&#0065; <!-- <c> -->", "-x\nA"},
  };
  for (const auto& [sent, meant] : cases) {
    const Reply reply = reply_with(
        fmt::format("<workunit><command_line>{0}</command_line></workunit><user_name>{0}</user_name>", sent));
    Profile profile;
    update_profile(profile, reply);
    EXPECT_EQ(reply.workunits.at(0).command_line, meant);
    EXPECT_EQ(profile.user_name, meant);
  }
}

TEST(Reply, HandsPastedTextOnUntouched) {
  const Reply reply = reply_with(
      "<project_preferences>\n<?xml "
      "version=\"1.0\"?><a>&x<result><name>no</name></result>\n</project_preferences>"
      "<gui_urls>R&D <1></gui_urls><global_preferences><mod_time>5</global_preferences>"
      "<trickle_down>\n<result_name>wu_0</result_name>\n<time>17</time>\n<hint>a & "
      "b\n</trickle_down><message_ack/>");
  EXPECT_EQ(reply.project_preferences, "<?xml version=\"1.0\"?><a>&x<result><name>no</name></result>");
  EXPECT_EQ(reply.gui_urls, "R&D <1>");
  EXPECT_EQ(reply.global_preferences, "<mod_time>5");
  EXPECT_TRUE(reply.tasks.empty());
  EXPECT_EQ(reply.trickles.at(0).task, "wu_0");
  EXPECT_EQ(reply.trickles.at(0).time, 17);
  EXPECT_EQ(reply.trickles.at(0).text, "<hint>a & b\n");
  EXPECT_TRUE(reply.trickles_acknowledged);
}

TEST(Reply, ReadsOrdersMessagesAndDelays) {
  const Reply reply = reply_with(R"x(
<message priority="notice">_("Bad key.") _("Mend it.")</message><message priority="low">None (sorry)</message>
<request_delay>9e9</request_delay><next_rpc_delay>60</next_rpc_delay><hostid>7</hostid>
<result_ack><name>a</name></result_ack><result_abort><name>b</name></result_abort>
<result_abort_if_not_started><name>c</name></result_abort_if_not_started><delete_file_info>d</delete_file_info>
<no_rsc_apps>ATI</no_rsc_apps><no_cuda_apps>1</no_cuda_apps><no_cpu_apps>0</no_cpu_apps><no_ati_apps>1</no_ati_apps>
)x");
  EXPECT_EQ(reply.messages.at(0).text, "Bad key. Mend it.");
  EXPECT_TRUE(reply.messages.at(0).notice);
  EXPECT_FALSE(reply.messages.at(1).notice);
  EXPECT_EQ(reply.request_delay, std::chrono::days{2});
  EXPECT_EQ(reply.next_contact, Seconds{60});
  EXPECT_EQ(reply.host_id, 7);
  EXPECT_THAT(reply.acks, ElementsAre("a"));
  EXPECT_THAT(reply.aborts, ElementsAre("b"));
  EXPECT_THAT(reply.aborts_if_not_started, ElementsAre("c"));
  EXPECT_THAT(reply.unstuck_files, ElementsAre("d"));
  EXPECT_THAT(reply.no_apps_for, ElementsAre("ATI", "NVIDIA"));
}

TEST(Reply, LeavesAloneWhatItDoesNotMention) {
  Profile profile{.user_name = "Ada", .team_name = "Old", .venue = "work", .user_total_credit = 5};
  update_profile(profile, reply_with("<team_name></team_name><user_total_credit>nan</user_total_credit>"));
  EXPECT_EQ(profile.user_name, "Ada");
  EXPECT_EQ(profile.venue, "work");
  EXPECT_EQ(profile.team_name, "");
  EXPECT_EQ(profile.user_total_credit, 5);
}

TEST(Reply, LosesOnlyTheBadPart) {
  const auto reply = read_reply(fmt::format(
      "PHP Warning: <b>x</b><scheduler_reply><br><workunit><name>bad</nome></workunit>{}</scheduler_reply> "
      "junk <",
      kWork));
  ASSERT_TRUE(reply);
  EXPECT_THAT(reply->dropped, ElementsAre(HasSubstr("<workunit>")));
  EXPECT_EQ(reply->workunits.size(), 1);
  EXPECT_EQ(reply->tasks.size(), 1);
}

TEST(Reply, TakesWhatHandWrittenTemplatesLeaveInIt) {
  const std::pair<const char*, const char*> edits[] = {
      {"<file_info>", "0\"?>\n<output_template>\n<file_info>"},
      {"<result>", "<?xml version=\"1.0\"?></input_template>a < b<message>never closed<result>"},
      {"</result>", "</result></output_template></result>"},
      {"<result>", "<wrapper><result note=\"a & b\">"},
      {"</file_info>", "</file>"},
      {"</name>", "</name ></stray>"},
      {"<name>", "<name>first</name><!-- <name> -- --><name lang=en>"},
      {"</workunit>", "<x:y><name>other</name><workunit></workunit></x:y></workunit>"},
      {"</file_ref>", "<a href=\"http://a.example/\">see a/b</file_ref>"},
      {"<optional>0", "<optional>false"},
      {"</workunit>", "<rsc_disk_bound>5<br></rsc_disk_bound></workunit>"},
      {"<main_program/>", "<main_program />"},
      {"\n", "\r\n"},
  };
  for (const auto& [from, to] : edits) {
    SCOPED_TRACE(to);
    const Reply reply = reply_with(replace_all(kWork, from, to));
    EXPECT_THAT(reply.dropped, testing::IsEmpty());
    EXPECT_EQ(reply.files.at(1).name, "out_0");
    EXPECT_TRUE(reply.versions.at(0).files.at(0).main_program);
    EXPECT_EQ(reply.workunits.at(0).name, "wu");
    EXPECT_EQ(reply.workunits.at(0).command_line, "--to 9");
    EXPECT_EQ(reply.tasks.at(0).name, "wu_0");
    EXPECT_FALSE(reply.tasks.at(0).outputs.at(0).optional);
  }
}

TEST(Reply, SetsAFlagOnlyAsBoincWould) {
  for (const char* set : {"<ended/>", "<ended>1</ended>", "<a><ended>0</ended><ended> 2 </ended>"})
    EXPECT_TRUE(reply_with(set).ended) << set;
  for (const char* unset : {"<ended></ended>", "<ended>no</ended>", "<ended>", "<ended/><ended>0</ended>"})
    EXPECT_FALSE(reply_with(unset).ended) << unset;
}

TEST(Reply, RefusesWhatIsCutOffOrSenseless) {
  const std::string whole = fmt::format("<scheduler_reply>{}</scheduler_reply>", kWork);
  for (std::size_t length = 0; length < whole.size(); ++length)
    EXPECT_FALSE(read_reply(whole.substr(0, length)));
  for (const std::string& text :
       {std::string{"<html><body>Sign in</body></html>"}, std::string{"<scheduler_reply></scheduler_reply>"},
        std::string{"<scheduler_reply><cats>3</cats></scheduler_reply>"},
        "<scheduler_reply>" + std::string{kWork} + "<result><na" + whole,
        "<scheduler_reply>" + std::string{kWork} + "<gui_urls></scheduler_reply>",
        "<scheduler_reply>" + std::string{kWork} + "<!-- </scheduler_reply>"}) {
    EXPECT_FALSE(read_reply(text)) << text;
  }
}

TEST(Reply, DamageToOneByteCostsAtMostThePartsAroundIt) {
  std::mt19937 dice{4};
  for (int round = 0; round < 500; ++round) {
    std::string damaged{kWork};
    damaged[dice() % damaged.size()] = "<>&/\0\xff]!"[dice() % 8];
    const Reply reply = reply_with(damaged);
    EXPECT_GE(reply.files.size() + reply.versions.size() + reply.workunits.size() + reply.tasks.size(), 3)
        << damaged;
  }
}

TEST(Names, NoneLeadsOutOfTheFolder) {
  for (const char* name : {"in", "sub/in.dat", "a b", "é&x", ".hidden", "a<b"})
    EXPECT_TRUE(is_safe_name(name)) << name;
  for (const char* name : {"", "/etc/passwd", "../x", "a/../../x", "a%part", "a\nb", "a/", "a//b",
                           "./app_info.xml", "app_info.xml"}) {
    EXPECT_FALSE(is_safe_name(name)) << name;
  }
  EXPECT_TRUE(is_safe_name(std::string(255, 'x')));
  EXPECT_FALSE(is_safe_name(std::string(256, 'x')));
}

TEST(Names, InASlotMayTakeAnyWayThatStaysInside) {
  for (const char* name : {"./a/b", "/a/b", "a//./b"}) {
    EXPECT_TRUE(is_safe_open_name(name)) << name;
    EXPECT_EQ(plain_name(name), "a/b");
  }
  for (const char* name : {"", ".", "./", "../x", "a/../../x", "a\nb"})
    EXPECT_FALSE(is_safe_open_name(name)) << name;
  for (const char* prefix : {"", ".", "shared/"}) EXPECT_TRUE(is_safe_prefix(prefix)) << prefix;
  EXPECT_FALSE(is_safe_prefix(".."));
}

}  // namespace
}  // namespace stoker::client::protocol
