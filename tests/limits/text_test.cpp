#include "client/protocol/reply.h"
#include "tests/limits/capped.h"
#include "tests/support/scratch.h"

namespace stoker::test {
namespace {

using TextLimits = Capped;

std::string nested(std::size_t levels) { return repeated("<a>", levels) + repeated("</a>", levels); }

std::string tag_with_attributes(int count) {
  std::string tag = "<a";
  for (int n = 0; n < count; ++n) tag += fmt::format(" a{}='>'", n);
  return tag + "/>";
}

std::string billion_laughs() {
  std::string text = "<!DOCTYPE a [<!ENTITY e0 'ha'>";
  for (int n = 1; n <= 9; ++n) {
    text += fmt::format("<!ENTITY e{} '{}'>", n, repeated(fmt::format("&e{};", n - 1), 10));
  }
  return text + "]><a>&e9;</a>";
}

struct LimitCase {
  std::string text;
  std::string want;
};

TEST_F(TextLimits, XmlIsReadUpToEachLimitAndRefusedPastIt) {
  const Scratch scratch;
  const std::string file = scratch.write("private", "private");
  for (const LimitCase& c : std::vector<LimitCase>{
           {nested(64), "read"},
           {nested(65), "f:1: elements are nested more than 64 deep"},
           {nested(500'000), "nested more than 64 deep"},
           {tag_with_attributes(64), "read"},
           {"\n" + tag_with_attributes(65), "f:2: a tag has more than 64 attributes"},
           {tag_with_attributes(300'000), "more than 64 attributes"},
           {"<a><!-- " + repeated("'x' ", 100) + "-->" + repeated("'x' ", 100) + "</a>", "read"},
           {billion_laughs(), "a DOCTYPE is not allowed"},
           {"<!DOCTYPE a [<!ENTITY e SYSTEM '" + file + "'>]><a>&e;</a>", "a DOCTYPE is not allowed"},
           {"<!DOCTYPE a SYSTEM '" + file + "'><a/>", "a DOCTYPE is not allowed"}}) {
    const auto root = xml::parse(c.text, "f");
    EXPECT_THAT(root ? "read" : to_string(root.error()), HasSubstr(c.want));
  }
}

TEST_F(TextLimits, AReplyPastALimitIsRefusedOrLosesThatPart) {
  for (const LimitCase& c : std::vector<LimitCase>{
           {repeated("<", 4'000'000), "more than 4000000 tags"},
           {repeated("<message/>", 250'000), "more than 250000 parts"},
           {"<a>" + std::string(1 << 20, 'x') + "</a>", "one of its parts is larger than 1 MiB"},
           {"<a>" + repeated("<b/>", 260'000) + "</a>", "read"},
           {repeated("<br>", 100'000) + repeated("<message>", 100'000), "read"},
           {repeated("<app>", 100), "<app>: it is never closed"},
           {repeated("<app>", 100'000), "more than 100 records that are never closed"},
           {"<app>" + repeated("<b/>", 300'000) + "</app>", "larger than 1 MiB"},
           {"<app>" + nested(100'000) + "</app>", "<app>: elements are nested more than 64 deep"},
           {"<app><a" + repeated(" b='c'", 100'000) + "/></app>", "read"}}) {
    const auto reply = client::protocol::read_reply(
        "<scheduler_reply><scheduler_version>803</scheduler_version>" + c.text + "</scheduler_reply>");
    const std::string got =
        !reply ? reply.error().message : (reply->dropped.empty() ? "read" : reply->dropped.back());
    EXPECT_THAT(got, c.want == "read" ? testing::Matcher<std::string>{"read"} : HasSubstr(c.want));
  }
}

TEST_F(TextLimits, BadlyEncodedTextIsRefusedWithoutAWordOnStderr) {
  testing::internal::CaptureStderr();
  EXPECT_FALSE(xml::parse("<?xml version='1.0' encoding='EUC-JP'?><a>\xff\xff</a>", "f"));
  EXPECT_EQ(testing::internal::GetCapturedStderr(), "");
}

TEST_F(TextLimits, AReplyExpandsNoEntity) {
  const auto reply = client::protocol::read_reply(
      billion_laughs() + "<scheduler_reply><message>&e9;</message></scheduler_reply>");
  EXPECT_EQ(reply.value().messages.at(0).text, "&e9;");
}

}  // namespace
}  // namespace stoker::test
