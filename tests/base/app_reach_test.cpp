#include "base/app_reach.h"

#include <gmock/gmock.h>
#include <sys/stat.h>

#include "tests/support/scratch.h"

namespace stoker {
namespace {

TEST(AppReach, ALinkIsFollowedOnlyToWhatAnAppCouldRead) {
  const test::Scratch data;
  const Path file = data / "projects/p/app_config.xml";
  const std::pair<Path, bool> cases[] = {{data.write("projects/p/spare/config", "own"), true},
                                         {"/etc/passwd", true},
                                         {data.write("gui_rpc_auth.cfg", "secret"), false},
                                         {data.write("projects/q/app_config.xml", "another's"), false},
                                         {"/proc/self/environ", false},
                                         {"/dev/zero", false},
                                         {"nowhere", false}};
  for (const auto& [target, followed] : cases) {
    std::filesystem::create_symlink(target, file);
    const auto text = read_settings_file(file);
    EXPECT_EQ(text.has_value(), followed) << target;
    if (followed) {
      EXPECT_EQ(text, read_file(target));
    }
    ASSERT_TRUE(remove_tree(file));
  }
  std::filesystem::create_symlink(data / "gui_rpc_auth.cfg", data / "cc_config.xml");
  EXPECT_EQ(read_settings_file(data / "cc_config.xml"), "secret");
}

TEST(AppReach, DebrisIsRefusedWithoutWaiting) {
  const test::Scratch data;
  std::filesystem::resize_file(data.write("projects/p/app_info.xml", ""), 2 << 20);
  ASSERT_EQ(::mkfifo((data / "projects/p/app_config.xml").c_str(), 0666), 0);
  for (const char* name : {"projects/p/app_info.xml", "projects/p/app_config.xml"}) {
    EXPECT_TRUE(is_debris(data / name));
    EXPECT_THAT(read_settings_file(data / name).error().message, testing::HasSubstr("not a plain file"));
  }
}

TEST(AppReach, AFileIsNotReplacedThroughAPlantedDraft) {
  const test::Scratch data;
  std::filesystem::create_symlink(data.write("secret", "kept"), data / "one.new");
  ASSERT_EQ(::mkfifo((data / "two.new").c_str(), 0666), 0);
  for (const char* name : {"one", "two"}) {
    EXPECT_TRUE(replace_file(data / name, "new"));
    EXPECT_EQ(data.read(name), "new");
  }
  EXPECT_EQ(data.read("secret"), "kept");
}

}  // namespace
}  // namespace stoker
