#include <algorithm>

#include "client/settings/check/check.h"

#include <gmock/gmock.h>

#include "client/settings/check/listing.h"
#include "tests/support/scratch.h"

namespace stoker::client {
namespace {

using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;
using testing::SizeIs;

const std::string kFolder = "projects/p.example_home/";

std::vector<coproc::Device> two_cards() {
  const auto card = [](int number) {
    return coproc::Device{.id = coproc::DeviceId(number + 1),
                          .vendor = coproc::Vendor::kNvidia,
                          .name = "RTX 4090",
                          .cuda = coproc::CudaRoute{coproc::CudaOrdinal{number}}};
  };
  return {card(0), card(1)};
}

/// BOINC's, with one project that has sent the app "sieve" in the class "cuda12".
struct DataDir : test::Scratch {
  DataDir() {
    write("account_p.example_home.xml",
          "<account><master_url>https://p.example/home/</master_url><authenticator>k</authenticator></"
          "account>");
    write("client_state.xml",
          "<client_state><project><master_url>https://p.example/home/</master_url></project> & <app_version>"
          "<app_name>sieve</app_name><plan_class>cuda12</plan_class></app_version></client_state>");
    script(kFolder + "mine", "true");
  }

  [[nodiscard]] std::string mistakes(const Path& name = "") const {
    std::string text;
    const CheckReport report = check_config(*this / name, two_cards).value();
    for (const Diagnostic& mistake : report.mistakes) text += to_string(mistake) + "\n";
    return replace_all(text, (*this / "").native(), "");
  }
};

// In each, `inside` stands on line 3.
std::string cc_with(std::string_view inside) {
  return fmt::format("<cc_config>\n<options>\n{}\n</options>\n</cc_config>\n", inside);
}
std::string exclusion_with(std::string_view inside) {
  return fmt::format(
      "<cc_config><options>\n<exclude_gpu><url>https://p.example/home/</url>\n{}\n</exclude_gpu></options></"
      "cc_config>",
      inside);
}
std::string app_with(std::string_view inside) {
  return fmt::format("<app_config>\n<app><name>sieve</name>\n{}\n</app>\n</app_config>", inside);
}
std::string usage_with(std::string_view gpus) {
  return app_with(fmt::format("<gpu_versions><gpu_usage>{}</gpu_usage></gpu_versions>", gpus));
}
std::string card_with(std::string_view inside) {
  return fmt::format("<stoker>\n<card>\n{}\n</card>\n</stoker>", inside);
}
std::string prefs_with(std::string_view inside) {
  return fmt::format("<global_preferences>\n\n{}\n</global_preferences>", inside);
}

std::string shown(const Settings& settings) {
  std::string text;
  for (const SettingInForce& row : list_settings(settings)) {
    text += fmt::format("{}={} {}\n", row.name, row.value, row.from ? to_string(*row.from) : "default");
  }
  return text;
}

TEST(ConfigCheck, EachMistakeGetsFileLineAndMend) {
  const std::string apps = kFolder + "app_config.xml";
  const std::string prefs = "global_prefs_override.xml";
  struct Case {
    std::string file, text, words;
    bool stays = false;  ///< It is a sound rule, and may fit one day.
  };
  const std::vector<Case> cases{
      {"cc_config.xml", cc_with("<use_all_gpu>1</use_all_gpu>"), "did you mean <use_all_gpus>?"},
      {apps, app_with("<max_concurrent>1<max_concurrent>"), "close it with </max_concurrent>"},
      {"cc_config.xml", exclusion_with("<device_number>1</device_number>"), "did you mean <device_num>?"},
      {"cc_config.xml", exclusion_with("<device_num>0,1</device_num>"), "write one whole number"},
      {"cc_config.xml", exclusion_with("<device_num></device_num>"), "fill it in"},
      {"cc_config.xml", exclusion_with("<device_num>7</device_num>"),
       "no card has the number 7; write one of 0, 1", true},
      {apps, usage_with("0,5"), "a point for decimals"},
      {apps, app_with("<gpu_usage>0.5</gpu_usage>"), "put it between <gpu_versions> and </gpu_versions>"},
      {apps, usage_with("3"), "this host has 2; write 2 or less, or 0.33 for 3 tasks on one card", true},
      {apps, "<app_config>\n<app>\n<name>Sieve</name></app></app_config>", "did you mean \"sieve\"?"},
      {apps,
       "<app_config>\n<app_version><app_name>sieve</app_name>\n<plan_class>opencl</plan_class></"
       "app_version></app_config>",
       "so far it has \"cuda12\"", true},
      {kFolder + "app_info.xml",
       "<app_info><app><name>sieve</name></app><file_info><name>mine</name></"
       "file_info>\n<app_version><app_name>sieve</app_name>\n"
       "<verison_num>1</verison_num><file_ref><file_name>mine</file_name><main_program/></file_ref></"
       "app_version></app_info>",
       "did you mean <version_num>?"},
      {"cc_config.xml", cc_with("<exclude_gpu><url>https://p.example/hom/</url></exclude_gpu>"),
       "did you mean \"https://p.example/home/\"?", true},
      {"cc_config.xml", cc_with("<run_gpu_if_user_active/>"), "move it to global_prefs_override.xml"},
      {"cc_config.xml", "<cc_config>\n\n<no_gpus/></cc_config>", "put it between <options> and </options>"},
      {"cc_config.xml", "<cc_config>\n<log_flags>\n<no_gpus/></log_flags></cc_config>",
       "does not belong in <log_flags>"},
      {prefs, prefs_with("<start_hour>8:30</start_hour>"), "8.5 for 8:30"},
      {prefs, prefs_with("<cpu_usage_limit>50%</cpu_usage_limit>"), "without a unit"},
      {prefs, prefs_with("<day_prefs><day_of_week>1</day_of_week><end_hour>8</end_hour></day_prefs>"),
       "add the other"},
      {"stoker.xml",
       card_with("<pause_at_celsius>80</pause_at_celsius><resume_at_celsius>85</resume_at_celsius>"),
       "lower it"},
      {"stoker.xml", card_with("<model>RTX 4080</model><disabled/>"), "no card of this host", true},
      {"plan_class_spec.xml",
       "<plan_classes>\n<plan_class><name>a</name><cuda/>\n<min_nvidia_compcap>8.6</min_nvidia_compcap></"
       "plan_class></plan_classes>",
       "806"},
      {"app.xml", "<app>\n<version>\n<program>absent</program></version></app>", "there is no program"},
  };
  for (const Case& c : cases) {
    const DataDir dir;
    dir.write(c.file, c.text);
    const std::string mistakes = dir.mistakes();
    EXPECT_THAT(mistakes, testing::StartsWith(c.file + ":3: ")) << c.text;
    EXPECT_THAT(mistakes, HasSubstr(c.words));
    EXPECT_EQ(std::ranges::count(mistakes, '\n'), 1) << mistakes;
    EXPECT_EQ(dir.mistakes(c.file), mistakes);
    const sched::Rules rules = load_settings(dir.path()).rules;
    EXPECT_EQ(rules.exclusions.size() + rules.limits.size() + rules.usages.size() + rules.ceilings.size(),
              c.stays ? 1U : 0U)
        << c.text;
    EXPECT_TRUE(path_exists(dir / (kFolder + "mine")));
  }
}

TEST(ConfigCheck, AnOptionWithoutEffectIsNamedAndIsNoMistake) {
  const DataDir dir;
  dir.write("cc_config.xml", cc_with("<dont_use_vbox>true</dont_use_vbox><ncpus>4</ncpus>"));
  const CheckReport report = check_config(dir.path(), two_cards).value();
  EXPECT_THAT(report.mistakes, IsEmpty());
  ASSERT_THAT(report.unused, SizeIs(1));
  EXPECT_EQ(std::pair(report.unused[0].name, report.unused[0].where.line),
            std::pair(std::string{"dont_use_vbox"}, 3));
}

TEST(ConfigCheck, AFileThatWouldNeverBeReadIsAMistake) {
  for (const auto& [name, words] :
       {std::pair<std::string, std::string>{"cc_config.xml.txt", "rename it to cc_config.xml"},
        {"CC_Config.xml", "rename it"},
        {kFolder + "cc_config.xml", "move it to the data directory"},
        {"app_config.xml", "move it to its project's folder"}}) {
    const DataDir dir;
    dir.write(name, "");
    EXPECT_THAT(dir.mistakes(), HasSubstr(words)) << name;
  }
}

TEST(ConfigCheck, AFileOfAnotherNameIsKnownByItsRoot) {
  const DataDir dir;
  dir.write("draft", cc_with("<ncpu>2</ncpu>"));
  EXPECT_THAT(dir.mistakes("draft"), HasSubstr("draft:3: "));
  EXPECT_FALSE(check_config(dir.write("notes", "<notes/>"), two_cards));
  EXPECT_FALSE(check_config(dir / "absent", two_cards));
}

std::string as_utf16(std::string_view ascii, bool big_endian) {
  std::string bytes = big_endian ? "\xFE\xFF" : "\xFF\xFE";
  for (const char c : ascii) bytes += big_endian ? std::string{'\0', c} : std::string{c, '\0'};
  return bytes;
}

TEST(ConfigShow, RespellingsReadAsTheCleanFileDoes) {
  const std::string clean = cc_with("<no_gpus>1</no_gpus><device_name>a&amp;b</device_name>");
  const std::string bare = replace_all(clean, "&amp;", "&");
  const auto read = [](const std::string& text) {
    const test::Scratch dir;
    dir.write("cc_config.xml", text);
    const Settings settings = load_settings(dir.path());
    EXPECT_THAT(settings.mistakes, IsEmpty()) << text;
    return shown(settings);
  };
  const std::string wanted = read(clean);
  ASSERT_THAT(wanted, HasSubstr("no_gpus=1 cc_config.xml:3\ndevice_name=a&b cc_config.xml:3\n"));
  for (const std::string& text :
       {bare, "\xEF\xBB\xBF" + clean, replace_all(clean, "\n", "\r\n"), replace_all(clean, "\n", "\r"),
        as_utf16(bare, false), as_utf16(bare, true),
        as_utf16(R"(<?xml version="1.0" encoding="UTF-8"?>)" + clean, false),
        R"(  <?xml version="1.0" encoding="utf-16"?>)" + clean,
        R"( <?xml version="1.0" encoding="ISO-8859-1"?>)" + clean, "<!-- --device 1, caf\xE9 ---->" + clean,
        replace_all(clean, ">1<", "> TRUE\t<"),
        replace_all(clean, "<no_gpus>1</no_gpus>", "\xC2\xA0<no_gpus />")}) {
    EXPECT_EQ(read(text), wanted) << text;
  }
}

TEST(ConfigShow, ListsOnlyWhatIsInForceAndHidesPasswords) {
  const test::Scratch dir;
  dir.write("cc_config.xml", cc_with("<exclude_gpu><url>dropped</url><device_num>x</device_num></exclude_gpu>"
                                     "<proxy_info><http_user_passwd>secret</http_user_passwd></proxy_info>"));
  dir.write("stoker.xml", card_with("<id>dropped</id><disabled/>"));
  dir.write("global_prefs.xml", prefs_with("<disk_interval>10</disk_interval><max_ncpus_pct>50</"
                                           "max_ncpus_pct><niu_max_ncpus_pct>90</niu_max_ncpus_pct>"));
  dir.write("global_prefs_override.xml",
            prefs_with("<max_ncpus_pct>25</max_ncpus_pct><suspend_cpu_usage></suspend_cpu_usage>"));
  const std::string text = shown(load_settings(dir.path()));
  for (const char* line :
       {"\ndisk_interval=10 global_prefs.xml:3", "\nmax_ncpus_pct=25 global_prefs_override.xml:3",
        "\nniu_max_ncpus_pct=25 global_prefs_override.xml:3",
        "\nsuspend_cpu_usage=0 global_prefs_override.xml:3", "\nrun_gpu_if_user_active=0 global_prefs.xml\n",
        "\nmax_file_xfers=8 default", "passwd=*** cc_config.xml:3"}) {
    EXPECT_THAT(text, HasSubstr(line));
  }
  EXPECT_THAT(text, Not(testing::AnyOf(HasSubstr("dropped"), HasSubstr("secret"))));
}

TEST(ConfigShow, AReloadKeepsAFileThatHasGainedAMistake) {
  const test::Scratch dir;
  Settings settings;
  const auto reload = [&](std::string_view options) {
    dir.write("cc_config.xml", cc_with(options));
    settings = load_settings(dir.path(), settings);
    return settings.options.ncpus;
  };
  EXPECT_EQ(reload("<of_a_fork/><ncpus>2</ncpus>"), 2);
  EXPECT_EQ(reload("<of_a_fork/><ncpus>3</ncpus>"), 3);
  EXPECT_EQ(reload("<of_a_fork/><ncpus>4x</ncpus>"), 3);
  EXPECT_THAT(settings.mistakes.back().mend, HasSubstr("counts as it was before"));
  EXPECT_EQ(reload("<ncpu>4</ncpu>"), 3);
  EXPECT_THAT(shown(settings), HasSubstr("\nncpus=3 cc_config.xml:3"));
  EXPECT_EQ(reload(""), -1);
}

}  // namespace
}  // namespace stoker::client
