#include "tests/client/batch/desk.h"

namespace stoker::test {
namespace {

TEST(LogFile, IsKeptBesideStdoutForItsOwnerAlone) {
  Desk desk;
  desk.use_rig("one-nvidia");
  desk.write("data/stdoutdae.txt", std::string(3 << 20, '\n'));
  const Command daemon = desk.start({kStokerd, "--dir", "data", "--no_gui_rpc", "--skip_cpu_benchmarks"});
  ASSERT_TRUE(eventually([&] { return desk.stoker({"pause", "--dir", "data"}).status == 0; }));
  EXPECT_THAT(desk.read("data/stdoutdae.txt"), HasSubstr("is working in"));
  using std::filesystem::perms;
  for (const char* name : {"data/stdoutdae.txt", "data/stdoutdae.old"})
    EXPECT_EQ(std::filesystem::status(desk / name).permissions(), perms::owner_read | perms::owner_write);
}

TEST(LogFile, GoesOnAndSaysSoOnceWhileItCannotBeRotated) {
  Desk desk;
  desk.use_rig("one-nvidia");
  desk.write("data/stdoutdae.txt", std::string(3 << 20, '\n'));
  desk.write("data/stdoutdae.old/in the way", "");
  const Command daemon =
      desk.start({kStokerd, "--dir", "data", "--no_gui_rpc", "--skip_cpu_benchmarks", "--redirectio"});
  const auto log_something = [&] {
    return desk.stoker({"pause", "--dir", "data"}).status == 0 &&
           desk.stoker({"resume", "--dir", "data"}).status == 0;
  };
  ASSERT_TRUE(eventually(log_something));
  ASSERT_TRUE(remove_tree(desk / "data/stdoutdae.old"));
  ASSERT_TRUE(eventually([&] { return log_something() && path_exists(desk / "data/stdoutdae.old"); }));
  const std::string old{trim(desk.read("data/stdoutdae.old"))};
  EXPECT_THAT(old, HasSubstr("Is a directory"));
  EXPECT_EQ(old.find("Is a directory"), old.rfind("Is a directory"));
  EXPECT_THAT(old, HasSubstr("you have paused it"));
}

}  // namespace
}  // namespace stoker::test
