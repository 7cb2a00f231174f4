#include "client/runner/own_builds.h"

#include <gmock/gmock.h>

#include "tests/support/scratch.h"

namespace stoker::client {
namespace {

std::vector<Path> found_below(const test::Scratch& home, const std::vector<Path>& builds) {
  std::vector<Path> found;
  for (const BuildPart& part : parts_of_builds(builds)) {
    const Path name = part.real.lexically_relative(std::filesystem::canonical(home.path()));
    if (*name.begin() != ".." && std::ranges::count(found, name) == 0) found.push_back(name);
  }
  return found;
}

TEST(OwnBuilds, AProgramBringsTheLibrariesOnItsRunPathAndNoData) {
  const test::Scratch home;
  for (const char* folder : {"bin", "lib", "project"}) ASSERT_TRUE(make_folders(home / folder));
  std::filesystem::copy(STOKER_OUTPUT_DIR "/test-bin/own_build", home / "bin/app");
  for (const char* name : {"lib/libown_build_part.so", "lib/libunrelated.so"})
    std::filesystem::copy(STOKER_OUTPUT_DIR "/test-bin/libown_build_part.so", home / name);
  home.write("lib/libc.so.6", "a secret under a library's name");
  std::filesystem::create_symlink(home / "bin/app", home / "project/app");
  std::filesystem::create_symlink(home.write("diary", "private"), home / "project/data");
  std::filesystem::create_symlink(home.path(), home / "project/folder");
  std::filesystem::create_symlink("loop", home / "project/loop");
  EXPECT_THAT(found_below(home, list_folder(home / "project")),
              testing::UnorderedElementsAre("bin/app", "lib/libown_build_part.so"));
}

TEST(OwnBuilds, AScriptBringsItsInterpreterAndItsVirtualEnvironment) {
  const test::Scratch home;
  home.script("venv/bin/python", "");
  for (const char* name : {"venv/pyvenv.cfg", "venv/lib/module.py", "venv/keys"}) home.write(name, "x");
  const Path script = home.write("job", fmt::format("#! {} -u\n", (home / "venv/bin/python").native()));
  for (const Path& file : {script, home / "venv/bin/python"})
    std::filesystem::permissions(file, std::filesystem::perms::others_read,
                                 std::filesystem::perm_options::add);
  EXPECT_THAT(found_below(home, {script}), testing::UnorderedElementsAre("job", "venv/bin/python", "venv/bin",
                                                                         "venv/lib", "venv/pyvenv.cfg"));
  std::filesystem::permissions(script, std::filesystem::perms::owner_all);
  EXPECT_THAT(found_below(home, {script}), testing::IsEmpty());
}

TEST(OwnBuilds, ACutOffProgramBringsOnlyItself) {
  const test::Scratch home;
  const std::string whole = read_file(STOKER_OUTPUT_DIR "/test-bin/own_build").value();
  for (const std::size_t size : {20, 64, 200, 1000})
    EXPECT_THAT(found_below(home, {home.write("app", whole.substr(0, size))}), testing::ElementsAre("app"));
}

}  // namespace
}  // namespace stoker::client
