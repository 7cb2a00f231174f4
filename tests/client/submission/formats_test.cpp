// Command lines, archives and hosts' reports.
#include "client/protocol/app_text.h"
#include "client/submission/archive.h"
#include "client/submission/command_line.h"
#include "client/submission/inquiry.h"
#include "tests/client/submission/office.h"

namespace stoker::client::submission {
namespace {

using test::Words;
using testing::HasSubstr;

TEST(BoincCommandLine, QuotesWhatItCanAndRefusesTheRest) {
  const std::vector<std::pair<Words, std::string>> lines{
      {{"-n", "a b"}, "-n &#39;a b&#39;"},        {{"it's so"}, "&#34;it&#39;s so&#34;"},
      {{"'a'"}, "&#34;&#39;a&#39;&#34;"},         {{"a\"'b"}, "a&#34;&#39;b"},
      {{"é&>\\"}, "&#195;&#169;&#38;&#62;&#92;"}, {{"0"}, "&#48;"}};
  for (const auto& [words, line] : lines) EXPECT_EQ(boinc_command_line(words), line);
  for (const Words& words : {Words{""}, Words{"a\nb"}, Words{"<"}, Words{"&lt;"}, Words{"' \""},
                             Words{std::string(4000, 'x')}, Words(99, "x")})
    EXPECT_FALSE(boinc_command_line(words)) << words.front();
}

TEST(Archive, IsReadInEachOfTarsFormatsAndRefusedIfItIsCutShort) {
  const test::Scratch folder;
  const Path name = Path{std::string(90, 'd')} / (std::string(60, 'f') + " é\n");
  folder.write("from" / name, std::string(1000, 'x'));
  folder.script("from/run", "true");
  for (const std::string format : {"gnu", "posix", "ustar"}) {
    const std::string make = "ln -f run twin; mkdir -p empty; tar --format=" + format + " -cf ../a.tar .";
    ASSERT_EQ(test::run({"/bin/sh", "-c", make}, {}, folder / "from").status, 0);
    ASSERT_EQ(unpack_archive(folder / "a.tar", folder / format), Words{}) << format;
    EXPECT_EQ(folder.read(format / name), std::string(1000, 'x'));
    EXPECT_EQ(::access((folder / format / "twin").c_str(), X_OK), 0);
    EXPECT_TRUE(path_exists(folder / format / "empty"));
  }
  folder.write("cut.tar", folder.read("a.tar").substr(0, 1500));
  EXPECT_THAT(unpack_archive(folder / "cut.tar", folder / "cut").error().message, HasSubstr("cut short"));
  EXPECT_FALSE(unpack_archive(folder / "from" / name, folder / "none"));
}

TEST(HostReport, IsReadAsBoincsClientWritesIt) {
  const HostReport report = read_host_report(
      "&lt;core_client_version&gt;7.20.5&lt;/core_client_version&gt;\n&lt;![CDATA[\n&lt;message&gt;\nprocess "
      "exited with code 1 (0x1, -255)&lt;/message&gt;\n&lt;stderr_txt&gt;\nit&#039;s &amp;lt; "
      "&lt;/stderr_txt&gt;\n\n&lt;/stderr_txt&gt;\n]]&gt;\n");
  EXPECT_EQ(report.message, "process exited with code 1 (0x1, -255)");
  EXPECT_EQ(report.err, "it's &lt; </stderr_txt>\n");
}

}  // namespace
}  // namespace stoker::client::submission
