#include "config/app_info.h"

#include <gmock/gmock.h>

#include "base/text.h"
#include "tests/support/scratch.h"

namespace stoker::config {
namespace {

constexpr std::string_view kAppInfo = R"(<app_info>
<app_version>
  <app_name>sieve</app_name><version_num>712</version_num><max_ncpus>1</max_ncpus><cmdline>-a&b</cmdline>
  <coproc><type>CUDA</type><count>0.5</count></coproc>
  <file_ref><file_name>program</file_name><main_program/></file_ref>
</app_version>
<app_version><app_name>sieve</app_name><file_ref><file_name>other</file_name><main_program>true</main_program></file_ref></app_version>
<app><name>sieve</name></app>
<file_info><name>program</name><executable/></file_info><file><name>other</name></file><file><name>table</name></file>
<file><name>absent</name></file>
</app_info>)";

AppInfo app_info_from(std::string_view text) {
  const test::Scratch folder;
  folder.script("program", "");
  folder.script("other", "");
  folder.write("table", "");
  return load_app_info(folder.write("app_info.xml", text));
}

TEST(AppInfoFile, IsReadInAnyOrderAndAsEditorsSaveIt) {
  for (const std::string& text :
       {std::string{kAppInfo}, "\xef\xbb\xbf" + replace_all(kAppInfo, "\n", "\r\n")}) {
    const AppInfo info = app_info_from(text);
    EXPECT_TRUE(info.mistakes.empty());
    ASSERT_EQ(info.versions.size(), 2);
    EXPECT_EQ(info.versions[0].number, 712);
    EXPECT_EQ(info.versions[0].command_line, "-a&b");
    EXPECT_EQ(info.versions[0].gpu_type, "NVIDIA");
    EXPECT_EQ(info.versions[0].gpus, 0.5);
  }
}

TEST(AppInfoFile, AMistakeIsNamedAndCostsOnlyItsVersion) {
  const std::tuple<const char*, const char*, const char*> cases[] = {
      {"0.5", "0,5", ":4: <count> needs a number"},
      {"CUDA", "nvidea", ":4: \"nvidea\" is not a type of GPU"},
      {"<main_program/>", "", ":2: a version needs exactly one main program"},
      {"<file_name>program", "<file_name>programme", ":5: the file programme is not declared"},
      {"<file_name>program", "<file_name>absent", ":5: there is no file absent"},
      {"<file_name>program", "<file_name>table", ":5: table is not executable"},
      {"<file_name>program", "<file_name>../program", ":5: a file name leads outside"},
      {"sieve</app_name><version_num>", "Sieve</app_name><version_num>", ":2: the app Sieve is not declared"},
      {"712", "0", ":7: an earlier version has the same"},
  };
  for (const auto& [right, wrong, message] : cases) {
    const AppInfo info = app_info_from(replace_all(kAppInfo, right, wrong));
    ASSERT_EQ(info.mistakes.size(), 1) << wrong;
    EXPECT_THAT(to_string(info.mistakes[0]), testing::HasSubstr(message));
    EXPECT_EQ(info.versions.size(), 1) << wrong;
  }
}

}  // namespace
}  // namespace stoker::config
