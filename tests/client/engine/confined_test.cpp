// What a confined app can reach, and what it is told when it cannot.
#include <dlfcn.h>
#include <pwd.h>

#include "client/runner/confinement.h"
#include "client/runner/process_tree.h"
#include "tests/client/engine/engine_fixture.h"
#include "tests/support/refused_call.h"

namespace stoker::client {
namespace {

using testing::HasSubstr;

class ConfinedTest : public EngineTest {
 protected:
  using Tries = std::vector<std::pair<std::string, bool>>;

  void SetUp() override {
    if (const auto able = confinement_available(); !able) GTEST_SKIP() << able.error().message;
    EngineTest::SetUp();
    data_.write("projects/own/file", "x");
    job_.program = data_ / "projects/own/app";
    job_.confinement = {.project_dir = data_ / "projects/own", .project_url = "http://project.example/"};
  }

  static bool has_namespaces() {
    return std::system("unshare -Urm mount -t tmpfs none /tmp 2> /dev/null") == 0;
  }

  Outcome run_script(const std::string& script) {
    data_.script("projects/own/app", script);
    return outcome(add(""));
  }

  /// Each command is to succeed, or not.
  void expect(const Tries& tries) {
    std::string script;
    std::string want;
    for (const auto& [command, allowed] : tries) {
      script += fmt::format("if ({}) > /dev/null; then echo true {}; else echo false {}; fi\n", command,
                            want.size(), want.size());
      want += fmt::format("{} {}\n", allowed, want.size());
    }
    EXPECT_EQ(run_script(fmt::format("exec > ../../projects/own/report\n{}{}", script, kFinish)).kind,
              Outcome::Kind::kSucceeded);
    EXPECT_EQ(data_.read("projects/own/report"), want) << script;
  }
};

TEST_F(ConfinedTest, AnAppReachesOnlyWhatIsItsOwn) {
  const test::Scratch home;
  home.write("diary", "private");
  home.write("lib/driver.so", "driver");
  for (const char* name :
       {"gui_rpc_auth.cfg", "acct_mgr_login.xml", "projects/other/file", "projects/own/file", "slots/7/file"})
    data_.write(name, "x");
  // A library path that holds the data directory and the home must open neither.
  ::setenv("HOME", home.path().c_str(), 1);
  ::setenv("LD_LIBRARY_PATH",
           fmt::format("{}:{}", (home / "lib").native(), data_.path().parent_path().native()).c_str(), 1);
  const std::string at_home = home.path().native() + "/";
  const std::string in_data = data_.path().native() + "/";
  const Tries tries{
      {"cat /etc/passwd /proc/cpuinfo " + at_home + "lib/driver.so", true},
      {"echo > here && mkdir sub && mv here sub/", true},
      {"cat ../../projects/own/file && echo > ../../projects/own/new", true},
      {"mktemp && mkdir -p $HOME/.nv", true},
      {"cat ../../gui_rpc_auth.cfg", false},
      {"cat ../../db", false},
      {"ls ../..", false},
      {"cat ../../projects/other/file", false},
      {"cat ../7/file", false},
      {"cat " + at_home + "diary", false},
      {"ln -s ../../db link && cat link", false},
      {"ln ../../db hard", false},
      {"cat /proc/$PPID/root" + at_home + "diary", false},
      {"echo > ../../cc_config.xml", false},
      {"echo >> ../../projects/other/file", false},
      {"rm ../../gui_rpc_auth.cfg", false},
      {"cat ../../acct_mgr_login.xml", false},
      {"echo x > ../../acct_mgr_url.xml", false},
      {"echo >> " + at_home + "lib/driver.so", false},
      {"touch " + at_home + "new", false},
      {"cat " + in_data + "projects/own/file && echo > " + in_data + "projects/own/new", true},
      {"cat " + in_data + "gui_rpc_auth.cfg", false},
      {"echo > " + in_data + "cc_config.xml", false},
      {"cat /tmp/../" + in_data + "db", false},
      {"cd /dev/shm && echo > stoker-test-$$ && rm stoker-test-$$", true},
      {"exec 7<> /dev/ptmx", true},
      {"grep 'NoNewPrivs:.0' /proc/self/status", false},
  };
  expect(tries);
  // A host may refuse a namespace at the first step, or at a later one.
  for (const unsigned call : {SYS_unshare, SYS_move_mount})
    test::with_call_refused(call, [&] { expect(tries); });
  ::unsetenv("LD_LIBRARY_PATH");
}

TEST_F(ConfinedTest, TemporaryFoldersArePrivateLastThroughARestartAndGoWithTheTask) {
  if (!has_namespaces()) GTEST_SKIP() << "this host allows no namespaces";
  const std::string name = data_.path().filename().native() + "-file";
  const Outcome first = run_script(fmt::format(R"(set -e
if [ ! -e /tmp/{0} ]; then
  for folder in /tmp /var/tmp /dev/shm; do echo $folder > $folder/{0}; ln -s {0} $folder/link; done
  [ $(ls /dev/pts) = ptmx ]
  exit 0
fi
cat /tmp/{0} /var/tmp/{0} > ../../projects/own/report
{1})",
                                               name, kFinish));
  EXPECT_EQ(first.kind, Outcome::Kind::kSucceeded) << first.message;
  EXPECT_EQ(data_.read("projects/own/report"), "/tmp\n/var/tmp\n");
  for (const Path folder : {"/tmp", "/var/tmp", "/dev/shm"}) {
    EXPECT_FALSE(path_exists(folder / name));
    expect({{"cat " + (folder / name).native(), false}});
  }
}

TEST_F(ConfinedTest, WhatIsMountedLeavesNothingInTheSlotThatAnOrdinaryUserCannotRemove) {
  if (!has_namespaces()) GTEST_SKIP() << "this host allows no namespaces";
  data_.script("projects/own/app", fmt::format("touch began\n{}{}", kWaitForGo, kFinish));
  const TaskId id = add("");
  ASSERT_TRUE(runs(id));
  ASSERT_TRUE(until([&] { return path_exists(slot(id) / "began"); }));
  using std::filesystem::perms;
  for (const auto& entry : std::filesystem::recursive_directory_iterator{slot(id)}) {
    const perms needed = entry.is_directory() ? perms::owner_all : perms::owner_read;
    EXPECT_EQ(entry.symlink_status().permissions() & needed, needed) << entry.path();
  }
  ASSERT_TRUE(write_file(slot(id) / "go", ""));
  EXPECT_EQ(outcome(id).kind, Outcome::Kind::kSucceeded);
}

TEST_F(ConfinedTest, AProgramWithoutVariablesFindsItsHome) {
  if (!has_namespaces() || ::getpwuid(::geteuid()) == nullptr)
    GTEST_SKIP() << "no namespaces, or no such user";
  expect({{"env -i /bin/bash -c 'mkdir -p ~/.cache/app'", true},
          {"test -d $HOME/.cache/app", true},
          {"echo >> /etc/passwd", false}});
}

TEST_F(ConfinedTest, FilesInItsSharedMemoryCountAsItsMemory) {
  if (!has_namespaces()) GTEST_SKIP() << "this host allows no namespaces";
  data_.script("projects/own/app",
               fmt::format("head -c 48M /dev/zero > /dev/shm/table; touch began\n{}", kWaitForGo));
  const TaskId id = add("");
  ASSERT_TRUE(runs(id));
  ASSERT_TRUE(until([&] { return path_exists(slot(id) / "began"); }));
  const Bytes held = memory_of_tree(engine_.status(id)->pid).resident;
  EXPECT_GT(held, mib(48));
  EXPECT_LT(held, mib(96));
}

TEST_F(ConfinedTest, WithoutANamespaceTheHostsFoldersServeButTakeNoLinks) {
  const Path shared = "/dev/shm" / data_.path().filename();
  const std::string enter = fmt::format("mkdir -p {0}/a && cd {0} && ", shared.native());
  test::with_call_refused(SYS_unshare, [&] {
    expect({{enter + "echo > file && ln file a/file", true},
            {enter + "ln -s / link", false},
            {enter + "mkfifo claim", false},
            {"mkdir box && ln -s / box/link && mv box " + shared.native(), false}});
    if (data_.path().parent_path() != "/tmp") return;
    EXPECT_THAT(run_script("exit 1").message, HasSubstr("may have kept it from using /tmp"));
  });
  EXPECT_TRUE(remove_tree(shared));
}

TEST_F(ConfinedTest, ALinkInPlaceOfItsTemporaryFolderOpensNothing) {
  data_.write("gui_rpc_auth.cfg", "x");
  const Outcome ended = run_script(fmt::format(R"(
if [ ! -e again ]; then touch again; mv stoker_var_tmp old; ln -s ../.. stoker_var_tmp; exit 0; fi
cat /var/tmp/gui_rpc_auth.cfg && exit 1
{})",
                                               kFinish));
  EXPECT_EQ(ended.kind, Outcome::Kind::kSucceeded) << ended.message;
}

TEST_F(ConfinedTest, TheOwnersBuildRunsFromItsHomeFolder) {
  const test::Scratch home;
  for (const char* folder : {"bin", "lib"}) ASSERT_TRUE(make_folders(home / folder));
  std::filesystem::copy(STOKER_OUTPUT_DIR "/test-bin/own_build", home / "bin/app");
  std::filesystem::copy(STOKER_OUTPUT_DIR "/test-bin/libown_build_part.so", home / "lib");
  std::filesystem::create_symlink(home / "bin/app", data_ / "projects/own/built");
  std::filesystem::create_symlink(home.write("bin/diary", "private"), data_ / "projects/own/planted");
  job_.confinement->builds = {data_ / "projects/own/built", data_ / "projects/own/planted"};
  job_.files = {{"copy", "../../projects/own/built", SlotFile::Kind::kCopy}};
  const Tries tries{{"../../projects/own/built", true},
                    {"cmp copy ../../projects/own/built", true},
                    {"cat ../../projects/own/planted", false},
                    {"touch " + (home / "bin/new").native(), false}};
  expect(tries);
  test::with_call_refused(SYS_unshare, [&] { expect(tries); });
}

TEST_F(ConfinedTest, TheFirstRefusalIsExplainedAndItsMendWorks) {
  const test::Scratch other;
  const std::string table = std::filesystem::canonical(other.write("in/table", "x"));
  EXPECT_THAT(run_script("LC_ALL=C cat " + table).message,
              HasSubstr("confinement kept it from reading " + table));
  EXPECT_THAT(notices_, testing::Contains(HasSubstr("<read>" + table + "</read>")));
  other.write("out/old", "");
  job_.confinement->opened = {.read = {table, data_.path()}, .write = {other / "out"}};
  expect({{"cat " + table, true},
          {"echo > " + table, false},
          {"echo > " + (other / "out/new").native(), true},
          {"cat ../../db", false}});
  EXPECT_TRUE(path_exists(other / "out/new"));
}

TEST_F(EngineTest, AConfinedTaskHasAProcessToItself) {
  if (!confinement_available()) GTEST_SKIP() << "this kernel has no Landlock";
  Dl_info runtime{};  // A compiler that is not the system's has its own.
  ASSERT_NE(::dladdr(reinterpret_cast<void*>(std::get_terminate()), &runtime), 0);
  job_.confinement =
      Confinement{data_ / "own", {STOKER_OUTPUT_DIR "/test-bin", Path{runtime.dli_fname}.parent_path()}};
  const auto ended = run_two_that_stay();
  EXPECT_NE(ended[0].first, ended[1].first);
  for (const auto& [pid, outcome] : ended) EXPECT_EQ(outcome.kind, Outcome::Kind::kSucceeded);
}

}  // namespace
}  // namespace stoker::client
