#include "base/digest.h"
#include "client/protocol/signature.h"
#include "tests/client/manager/member.h"

namespace stoker::client::manager {
namespace {

Reply reply_with(const std::string& text) {
  return read_reply("<acct_mgr_reply>" + text + "</acct_mgr_reply>").value();
}

Order order_with(const std::string& text) {
  return reply_with(FakeManager::account("a.org", text)).orders.at(0);
}

TEST(ManagerReply, TakesAKeyAndASignatureFromBoincsCryptProg) {
  const Reply reply = reply_with(R"(<signing_key>
1024
caf33442f19783d41ac7e113a145dc05dfe66840f95697ced4d0dab5e7420ea3
e37b15021c52548b7e4d39da120ca66041ed85175dacaf2ffcabf57a96e9b440
f9829c6b5b2b9be94fc22e5a6d6143580939384333f0c884321904c64958cb15
8dcde82ea6dce32e88a6842fe7322e695e26f8bd839de21fe48667531b395d9b
0000000000000000000000000000000000000000000000000000000000000000
0000000000000000000000000000000000000000000000000000000000000000
0000000000000000000000000000000000000000000000000000000000000000
0000000000000000000000000000000000000000000000000000000000010001
.
</signing_key><account><url> https://Example.org/demo </url><url_signature>
22d0cc08b51ecb5004952499459f486213cd290fc094e8ae7939cd22ed4991eb
a01c0fb7c79faf3520c7b6d8f3c260609e13d580f0dcd4eee793c5eba1ae4c5b
9defabc8858c2adccfaef2c8cb1e8c553af955b7e3262dafd4ae4edb5d4fb125
3f32cebf53d865ff477677574bed672e0acb4a398d05620ea5bcc88de8a89946
.

</url_signature></account>)");
  const Order& order = reply.orders.at(0);
  EXPECT_TRUE(protocol::signature_matches(reply.signing_key, order.signature, md5_hex(order.url)));
}

TEST(ManagerReply, ASwitchIsAnEmptyTagOrANumber) {
  for (const char* on : {"<detach/>", "<detach />", "<detach>1</detach>", "<detach> 2\n</detach>"})
    EXPECT_TRUE(order_with(on).detach) << on;
  for (const char* off : {"", "<detach>0</detach>", "<detach></detach>", "<detach>false</detach>",
                          "<!-- <detach/> -->", "<later><detach/></later>"})
    EXPECT_FALSE(order_with(off).detach) << off;
}

TEST(ManagerReply, NamesResourcesInBothWays) {
  EXPECT_THAT(order_with("<no_rsc>CPU</no_rsc><no_rsc>abacus</no_rsc><no_cpu/><no_rsc>intel_gpu</no_rsc>")
                  .management.refused,
              ElementsAre("CPU", "intel_gpu"));
  EXPECT_THAT(order_with("<no_ati>1</no_ati><no_cuda>0</no_cuda>").management.refused, ElementsAre("ATI"));
}

TEST(ManagerReply, AShareMayBeZeroButNotLess) {
  EXPECT_EQ(order_with("<resource_share>0</resource_share>").management.share, 0);
  for (const std::string bad : {"-1", "nan", "much", ""})
    EXPECT_FALSE(order_with("<resource_share>" + bad + "</resource_share>").management.share) << bad;
}

TEST(ManagerReply, SkipsWhatItDoesNotKnowAndKeepsRawText) {
  const Reply reply = reply_with(
      "<name>A & <B></name><rss_feeds><name>feed</name></rss_feeds><account><detach/></account>"
      "<opaque>\n<id>7&8</id>\n</opaque><user_name>Zo&#195;&#171; &amp; "
      "Al</user_name><repeat_sec>0</repeat_sec>");
  EXPECT_EQ(reply.name, "A & <B>");
  EXPECT_TRUE(reply.orders.empty());
  EXPECT_EQ(reply.opaque, "<id>7&8</id>");
  EXPECT_EQ(reply.user_name, "Zoë & Al");
  EXPECT_EQ(reply.repeat, std::chrono::days{1});
}

TEST(ManagerReply, IsRefusedUnlessWholeAndBounded) {
  std::string many;
  for (std::size_t count = 0; count <= kMostAccounts; ++count) many += FakeManager::account("a.org");
  const std::pair<std::string, const char*> cases[] = {
      {"<html>Log in to this network</html>", "it has no <acct_mgr_reply>"},
      {"<acct_mgr_reply><name>A</name>", "cut off"},
      {"<acct_mgr_reply><account><url>a.org</url></acct_mgr_reply>", "<account> is never closed"},
      {"<acct_mgr_reply><account><url>a.org<detach/></account></acct_mgr_reply>", "<url> is never closed"},
      {"<acct_mgr_reply>" + many + "</acct_mgr_reply>", "more than 500 accounts"}};
  for (const auto& [text, problem] : cases) {
    const auto reply = read_reply(text);
    ASSERT_FALSE(reply) << problem;
    EXPECT_THAT(reply.error().message, HasSubstr(problem));
  }
}

}  // namespace
}  // namespace stoker::client::manager
