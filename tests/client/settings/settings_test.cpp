#include "client/settings/settings.h"

#include <gmock/gmock.h>

#include "client/settings/environment.h"
#include "tests/support/scratch.h"

namespace stoker::client {
namespace {

using testing::HasSubstr;
using testing::IsEmpty;
using testing::SizeIs;

constexpr const char* kAppConfig = "projects/p.example_home/app_config.xml";
const sched::Project kHome{ProjectId{1}, "https://p.example/home/", "P"};

Settings load_one(const Path& name, std::string_view text) {
  const test::Scratch dir;
  dir.write(name, text);
  return load_settings(dir.path());
}

std::string in_options(std::string_view text) {
  return fmt::format("<cc_config>\n<options>\n{}\n</options>\n</cc_config>", text);
}

TEST(Settings, AnEmptyFolderGivesTheDefaults) {
  const Settings settings = load_one("cc_config.xml", "\n");
  EXPECT_THAT(settings.mistakes, IsEmpty());
  EXPECT_THAT(settings.rules.exclusions, IsEmpty());
  EXPECT_EQ(settings.usable_part({.cpus = 8, .memory = gib(16)}).cpus, 8);
}

TEST(Settings, BoincsExclusionsKeepTheirLines) {
  const Settings settings = load_one("cc_config.xml", in_options(R"(<use_all_gpus>true</use_all_gpus>
<ignore_cuda_dev>2</ignore_cuda_dev><start_delay>30</start_delay>
<exclude_gpu><url>http://p.example/home</url><device_num>1</device_num><type>nvidia</type></exclude_gpu>)"));
  EXPECT_THAT(settings.mistakes, IsEmpty());
  ASSERT_THAT(settings.rules.exclusions, SizeIs(2));
  EXPECT_EQ(settings.rules.exclusions[0].cards.number, 2);
  const sched::Exclusion& rule = settings.rules.exclusions[1];
  EXPECT_EQ(to_string(rule.where), "cc_config.xml:5");
  EXPECT_EQ(rule.cards.vendor, coproc::Vendor::kNvidia);
  EXPECT_TRUE(sched::matches(rule.work.project, kHome));
}

TEST(Settings, WhatIsLeftOutIsNotTakenForZero) {
  const auto with = [](std::string_view option) {
    return load_one("cc_config.xml", in_options(std::string{option})).rules;
  };
  EXPECT_TRUE(with("<use_all_gpus>0</use_all_gpus>").best_cards_only);
  EXPECT_FALSE(with("<use_all_gpus>1</use_all_gpus>").best_cards_only);
  EXPECT_FALSE(with("").best_cards_only);
  const auto leave = [](std::string_view inside) {
    return load_one("global_prefs_override.xml",
                    fmt::format("<global_preferences>{}</global_preferences>", inside))
        .rules.leave_in_memory;
  };
  EXPECT_EQ(leave("<leave_apps_in_memory/>"), true);
  EXPECT_EQ(leave("<leave_apps_in_memory>0</leave_apps_in_memory>"), false);
  EXPECT_EQ(leave(""), std::nullopt);
}

TEST(Settings, ARuleWithAMistakeIsDroppedAndNeverWidened) {
  const auto exclude = [](std::string_view inside) {
    return in_options(fmt::format("<exclude_gpu><url>u</url>{}</exclude_gpu>", inside));
  };
  const auto card = [](std::string_view inside) {
    return fmt::format("<stoker><card>{}</card></stoker>", inside);
  };
  const auto limit = [](std::string_view start) {
    return fmt::format("<app_config>{}<name>a</name><max_concurrent>1</max_concurrent></app></app_config>",
                       start);
  };
  const std::vector<std::array<std::string, 3>> cases{
      {"cc_config.xml", exclude("<device_number>1</device_number>"), "did you mean <device_num>?"},
      {"cc_config.xml", exclude("<device_num>0,1</device_num>"), "<exclude_gpu> on line 3 is ignored"},
      {"cc_config.xml", exclude("<type>AMD</type>"), "write NVIDIA, ATI or intel_gpu"},
      {kAppConfig, "<app_config><app><max_concurrent>1</max_concurrent></app></app_config>", "has no <name>"},
      {kAppConfig, "<app_config><app><name>a</name><gpu_usage>0.5</gpu_usage></app></app_config>",
       "<gpu_versions>"},
      {kAppConfig,
       "<app_config><app><name>a</name><gpu_versions><gpu_usage>0,5</gpu_usage></gpu_versions></app></"
       "app_config>",
       "a point for decimals"},
      {"stoker.xml", card("<pci>1:00</pci><disabled/>"), "not a PCI address"},
      {"stoker.xml", card("<id>0</id><disabled/>"), "not a card's id"},
      {"stoker.xml", card("<model></model><disabled/>"), "<model> is empty"},
      {"stoker.xml", card("<modle>4090</modle><disabled/>"), "did you mean <model>?"},
      {"stoker.xml", card("<model>*</model><disabled/>"), "<model> cannot be \"*\""},
      {"stoker.xml", card("<disabled model='1650'/>"), "takes no attribute, but has model=\"1650\""},
      {"stoker.xml", card("<model not='1'>1650</model><disabled/>"), "the <card> on line 1 is ignored"},
      {"stoker.xml", card("<deny app='a'><project>p</project></deny>"), "put <app>a</app> inside it"},
      {"stoker.xml", "<stoker><card model='1650'><disabled/></card></stoker>",
       "put <model>1650</model> inside"},
      {"stoker.xml", "<stoker version='2'/>", "<stoker> takes no attribute"},
      {"cc_config.xml", exclude("<app/>"), "<app> is empty"},
      {"cc_config.xml", exclude("<type> </type>"), "<type> is empty"},
      {"cc_config.xml", in_options("<no_gpus type='ATI'/>"), "takes no attribute"},
      {"cc_config.xml", in_options("<no_opencl><no_gpus/></no_opencl>"), "holds <no_gpus>"},
      {"cc_config.xml", "<cc_config><options gpu='1'><no_gpus/></options></cc_config>",
       "<options> on line 1 is ignored"},
      {kAppConfig, limit("<app plan_class='mt'>"), "the <app> on line 1 is ignored"},
      {kAppConfig, limit("<app><plan_class>mt</plan_class>"), "the <app> on line 1 is ignored"},
      {kAppConfig, limit("<app><planclass>mt</planclass>"), "the <app> on line 1 is ignored"},
      {kAppConfig, limit("<app><card>0</card>"), "the <app> on line 1 is ignored"},
      {kAppConfig, limit("<app><gpu>0</gpu>"), "the <app> on line 1 is ignored"},
      {"stoker.xml", card("<deny/>"), "the <card> on line 1 is ignored"},
      {"stoker.xml", card("<tasks><app>a</app></tasks>"), "gives no number"},
  };
  for (const auto& [file, text, words] : cases) {
    const Settings settings = load_one(file, text);
    ASSERT_THAT(settings.mistakes, SizeIs(1)) << text;
    EXPECT_THAT(to_string(settings.mistakes[0]), HasSubstr(words));
    const sched::Rules& rules = settings.rules;
    EXPECT_EQ(rules.exclusions.size() + rules.limits.size() + rules.usages.size(), 0U) << text;
  }
}

TEST(Settings, ASelectorThatSlippedOutOfItsRuleCostsTheRule) {
  for (const auto& [file, text] : std::vector<std::pair<const char*, std::string>>{
           {"stoker.xml", "<stoker><model>1650</model><card><disabled/></card></stoker>"},
           {"stoker.xml", "<stoker><unconfined><project>p</project></unconfined><app>a</app></stoker>"},
           {"stoker.xml", "<stoker><card><disabled/></card><yield/><model>1650</model></stoker>"},
           {"stoker.xml", "<stoker model='1650'><card><disabled/></card></stoker>"},
           {"stoker.xml",
            "<stoker><app>a</app><project>p</project><unconfined><project>p</project></unconfined></stoker>"},
           {"stoker.xml", "<stoker><hook><command>/bin/true</command></hook><on>card_idle</on></stoker>"},
           {kAppConfig,
            "<app_config><app><name>a</name><max_concurrent>1</max_concurrent></app><plan_class>x</"
            "plan_class></app_config>"},
           {"cc_config.xml",
            in_options("<exclude_gpu><url>u</url></exclude_gpu><device_num>1</device_num>")}}) {
    const Settings settings = load_one(file, text);
    EXPECT_THAT(settings.mistakes,
                testing::Contains(testing::Field(&Diagnostic::problem, HasSubstr("beside"))));
    EXPECT_EQ(settings.rules.exclusions.size() + settings.stoker.unconfined.size(), 0U) << text;
    EXPECT_EQ(settings.rules.limits.size() + settings.stoker.hooks.size(), 0U) << text;
  }
}

TEST(Settings, AMistakeInOneHourCostsBoth) {
  for (const auto& [inside, kept] : std::vector<std::pair<const char*, bool>>{
           {"<start_hour>9</start_hour><end_hour>5pm</end_hour>", false},
           {"<start_hour>9</start_hour><endhour>17</endhour>", false},
           {"<net_start_hour day='1'>9</net_start_hour><net_end_hour>17</net_end_hour>", false},
           {"<start_hour>9</start_hour><net_end_hour>5pm</net_end_hour>", true}}) {
    const Settings settings = load_one("global_prefs_override.xml",
                                       fmt::format("<global_preferences>{}</global_preferences>", inside));
    EXPECT_THAT(settings.mistakes, SizeIs(kept ? 1 : 2)) << inside;
    EXPECT_EQ(settings.preferences.keeps_hours(), kept) << inside;
  }
}

TEST(Settings, TheAttributesThatBoincAndEditorsWriteAreNoMistake) {
  const Settings settings = load_one("global_prefs_override.xml", R"(<global_preferences
      xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" xsi:noNamespaceSchemaLocation="prefs.xsd">
    <venue name="home"><max_ncpus_pct>10</max_ncpus_pct></venue><max_ncpus_pct>50</max_ncpus_pct>
    </global_preferences>)");
  EXPECT_THAT(settings.mistakes, IsEmpty());
  EXPECT_EQ(settings.preferences.max_ncpus_pct, 50);
}

TEST(Settings, AppConfigGivesLimitsAndUsage) {
  const Settings settings = load_one(kAppConfig, R"(<app_config>
<app_version><app_name>a</app_name><plan_class>mt</plan_class><cmdline>-t 3</cmdline></app_version>
<app><name>a</name><max_concurrent>2</max_concurrent><report_results_immediately/><invented/>
  <gpu_versions><gpu_usage>.5</gpu_usage></gpu_versions></app>
<project_max_concurrent>0</project_max_concurrent></app_config>)");
  EXPECT_THAT(settings.mistakes, SizeIs(1));
  ASSERT_THAT(settings.rules.limits, SizeIs(1));
  EXPECT_TRUE(matches(settings.rules.limits[0].work, kHome, {.app_name = "a"}));
  ASSERT_THAT(settings.rules.usages, SizeIs(2));
  EXPECT_EQ(settings.rules.usages[0].gpus, 0.5);
  EXPECT_EQ(settings.rules.usages[0].where.line, 4);
  EXPECT_EQ(settings.rules.usages[1].cmdline, "-t 3");
  EXPECT_TRUE(settings.reports_at_once(kHome, {.app_name = "a"}));
  EXPECT_FALSE(settings.reports_at_once(kHome, {.app_name = "b"}));
}

TEST(Settings, ARuleForConfinementWithAMistakeOpensNothing) {
  const Settings settings = load_one("stoker.xml", R"(<stoker>
<confinement><project>P</project><read>/a</read><read>/b</read><write>/c</write></confinement>
<confinement><project/><read>/a</read></confinement>
<confinement><read>~/lib</read></confinement>
<confinement><app>a</app></confinement></stoker>)");
  EXPECT_THAT(settings.mistakes, SizeIs(3));
  ASSERT_THAT(settings.stoker.confinements, SizeIs(1));
  EXPECT_THAT(settings.stoker.confinements[0].read, SizeIs(2));
}

TEST(Settings, StokerXmlGivesRulesForCards) {
  const Settings settings = load_one("stoker.xml", R"(<stoker>
<card><model>RTX 4090</model><tasks><app>a</app><at_once>3</at_once><at_most>2</at_most></tasks></card>
<card><pci>01:00.0</pci><allow><project>P</project></allow><allow><app>b</app></allow></card>
<share><project>P</project><gpu>0</gpu></share>
<force_device_flag_for><app>a</app></force_device_flag_for><pin_cpus/></stoker>)");
  EXPECT_THAT(settings.mistakes, IsEmpty());
  EXPECT_DOUBLE_EQ(*settings.rules.usages.at(0).gpus, 1.0 / 3);
  EXPECT_EQ(settings.rules.limits.at(0).on_each->model, "RTX 4090");
  EXPECT_THAT(settings.rules.allowances.at(0).only, SizeIs(2));
  EXPECT_EQ(settings.rules.shares.at(0).gpu, 0);
  EXPECT_TRUE(settings.rules.pin_cpus);
  EXPECT_TRUE(settings.forces_device_flag(kHome, {.app_name = "a"}));
  EXPECT_FALSE(settings.forces_device_flag(kHome, {.app_name = "b"}));
}

TEST(Settings, TuningAndMpsAreOnUnlessTheFileOrTheEnvironmentSwitchesThemOff) {
  struct Case {
    const char* file;
    EnvironmentSwitches environment;
    std::pair<bool, bool> tune_and_mps;
  };
  for (const Case& c : {Case{"", {}, {true, true}},
                        {"<tune>0</tune>", {}, {false, true}},
                        {"<mps>0</mps>", {}, {true, false}},
                        {"<tune>1</tune>", {.tune = false}, {false, true}},
                        {"", {.mps = false}, {true, false}}}) {
    Settings settings = load_one("stoker.xml", fmt::format("<stoker>{}</stoker>", c.file));
    c.environment.apply(settings);
    EXPECT_EQ(std::pair(settings.rules.tune, settings.rules.mps), c.tune_and_mps) << c.file;
  }
  Settings of_no_folder;
  EnvironmentSwitches{}.apply(of_no_folder);
  EXPECT_TRUE(of_no_folder.rules.tune);
}

// Such a rule changes no class, but it is how a user keeps tuning off one app.
TEST(Settings, OneTaskOnACardIsARuleToo) {
  for (const auto& [file, text] :
       {std::pair{"stoker.xml", "<stoker><card><tasks><at_once>1</at_once></tasks></card></stoker>"},
        {kAppConfig,
         "<app_config><app><name>a</name><gpu_versions><gpu_usage>1</gpu_usage></gpu_versions></app>"
         "</app_config>"},
        {kAppConfig,
         "<app_config><app_version><app_name>a</app_name><ngpus>1</ngpus></app_version></app_config>"}}) {
    EXPECT_EQ(load_one(file, text).rules.usages.at(0).gpus, 1) << text;
  }
}

TEST(Settings, TheOverrideLiesOverTheVenue) {
  const test::Scratch dir;
  dir.write("global_prefs.xml",
            R"(<global_preferences><source_project>u</source_project><mod_time>7</mod_time>
<disk_interval>10</disk_interval><novel/>
<venue name="work"><max_ncpus_pct>50</max_ncpus_pct><work_buf_min_days>2</work_buf_min_days></venue>
</global_preferences>)");
  dir.write("global_prefs_override.xml", R"(<global_preferences><mod_time>9</mod_time>
<work_buf_min_days>1</work_buf_min_days><cpu_usage_limit>80</cpu_usage_limit></global_preferences>)");
  const Settings settings =
      load_settings(dir.path(), {}, [](const std::string& url) { return url == "u" ? "work" : ""; });
  EXPECT_THAT(settings.mistakes, IsEmpty());
  EXPECT_EQ(settings.rules.min_buffer, Seconds{86400});
  EXPECT_EQ(settings.preferences.disk_interval, 60);
  EXPECT_EQ(settings.preferences.mod_time, 7);
  EXPECT_EQ(settings.usable_part({.cpus = 7}).cpus, 3);
  EXPECT_THAT(to_xml(settings.preferences), HasSubstr("<cpu_usage_limit>80.000000<"));
}

TEST(Settings, TheAccountsPreferencesHoldHoweverItsServerStoredThem) {
  const std::string own = "<max_ncpus_pct>50</max_ncpus_pct>\n";
  const std::string other = "<max_ncpus_pct>10</max_ncpus_pct>\n";
  const std::vector<std::string> contents{
      own + "<venue name=\"work\">" + other, "<venue name=\"work\">" + other + "<venue name=\"home\">" + own,
      "</venue></stray><?xml version=\"1.0\"?><br>caf\xe9 & \x01 < " + own, other + own,
      own + "<novel>" + other + "</novel><run_on_batteries></run_on_batteries>"};
  for (const std::string& content : contents) {
    const test::Scratch dir;
    dir.write("global_prefs.xml", "<global_preferences>\n" + content + "</global_preferences>\n");
    const Settings settings = load_settings(dir.path(), {}, [](const std::string&) { return "home"; });
    EXPECT_THAT(settings.mistakes, IsEmpty()) << content;
    EXPECT_EQ(settings.preferences.max_ncpus_pct, 50) << content;
  }
  const test::Scratch dir;
  dir.write("global_prefs.xml", "<global_preferences>\n" + own);
  EXPECT_THAT(to_string(load_settings(dir.path()).mistakes.at(0)), HasSubstr("global_prefs.xml:"));
}

TEST(Settings, ABrokenFileKeepsWhatItSaidAndARemovedOneDoesNot) {
  const test::Scratch dir;
  dir.write(kAppConfig, "<app_config><project_max_concurrent>1</project_max_concurrent></app_config>");
  const Settings first = load_settings(dir.path());
  dir.write(kAppConfig, "<app_config>\n<project_max_concurrent>2<project_max_concurrent>\n</app_config>");
  const Settings second = load_settings(dir.path(), first);
  EXPECT_THAT(to_string(second.mistakes.at(0)), HasSubstr(kAppConfig));
  EXPECT_EQ(second.rules.limits.at(0).most, 1);
  std::filesystem::remove(dir / kAppConfig);
  EXPECT_THAT(load_settings(dir.path(), second).rules.limits, IsEmpty());
}

}  // namespace
}  // namespace stoker::client
