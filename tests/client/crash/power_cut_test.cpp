// Cuts the power at each step of a batch that replaces a good result: the process dies, and every file that
// it has not synced is emptied. The store keeps all its commits, which is the worst case, since it may then
// vouch for what was lost.
#include <sys/stat.h>

#include <csignal>

#include "tests/client/batch/desk.h"

namespace stoker::test {
namespace {

void empty_unsynced_files(const Desk& desk) {
  for (const auto& entry : std::filesystem::recursive_directory_iterator{desk / "r"}) {
    struct stat status {};
    ASSERT_EQ(::lstat(entry.path().c_str(), &status), 0);
    if (!S_ISREG(status.st_mode) || entry.path().filename().native().starts_with("stoker.db")) continue;
    const std::string syncs = desk.read("syncs");
    if (std::ranges::count(split(syncs, '\n'), fmt::format("{} {}", status.st_ino, status.st_size)) == 0)
      std::filesystem::resize_file(entry.path(), 0);
  }
}

/// Returns whether the batch lived long enough to reach the point.
bool cut_power_during(const Words& command, int point) {
  Desk desk;
  desk.hide_cards();
  desk.script("app", R"(cat "$1" > "$2/out"; mkdir -p "$2/more"; cat "$1" > "$2/more/out")");
  const auto run_until_step = [&](int last) {
    Environment watched = desk.environment;
    watched.insert({{"LD_PRELOAD", STOKER_OUTPUT_DIR "/test-bin/libcrash_at.so"},
                    {"CRASH_AT", std::to_string(last)},
                    {"SYNCS_TO", desk / "syncs"},
                    {"ASAN_OPTIONS", "verify_asan_link_order=0"}});
    return run(Words{kStoker} + command, watched, desk.path()).status;
  };
  const auto result = [&] {
    const std::string folder = command.front() == "run" ? "r/a/" : "r/n=1/";
    return desk.read(folder + "out") + " " + desk.read(folder + "more/out");
  };

  desk.write("a", "old");
  EXPECT_EQ(run_until_step(-1), 0);
  desk.write("a", "newer");
  const bool died = run_until_step(point) == 128 + SIGKILL;
  EXPECT_TRUE(desk.await_no_task());
  empty_unsynced_files(desk);
  EXPECT_THAT(result(), died ? testing::AnyOfArray(Words{"old old", "newer newer"})
                             : testing::AnyOfArray(Words{"newer newer"}));

  const Finished again = desk.stoker(command);
  EXPECT_EQ(again.status, 0) << again.out << again.err;
  EXPECT_EQ(result(), "newer newer") << again.out;
  return died;
}

void cut_at_each_step(const Words& command) {
  int point = 1;
  for (; !testing::Test::HasFailure(); ++point) {
    SCOPED_TRACE(fmt::format("cut before step {}", point));
    if (!cut_power_during(command, point)) break;
  }
  EXPECT_GT(point, 20) << "the batch took suspiciously few steps";
}

TEST(PowerCut, ARunKeepsAGoodResultUntilItsReplacementIsOnTheDisk) {
  cut_at_each_step({"run", "--out", "r", "app", "a", "--", "in", "."});
}

TEST(PowerCut, ASweepKeepsAGoodResultUntilItsReplacementIsOnTheDisk) {
  cut_at_each_step({"sweep", "--class", "cpu", "--out", "r", "--set", "n=1", "--", "./app", "a", "{out}"});
}

}  // namespace
}  // namespace stoker::test
