// Real batches and a real daemon on one host's simulated cards.
#include <csignal>

#include "client/claims/board.h"
#include "client/runner/confinement.h"
#include "tests/client/batch/desk.h"

namespace stoker::test {
namespace {

using testing::AllOf;

/// Called as `NAME ORDINAL`. Logs the card that it has opened, and stays until there is a file NAME.go.
constexpr const char* kCardUser = R"(import ctypes, os, sys, time
here, name, ordinal = os.path.dirname(__file__), sys.argv[1], int(sys.argv[2])
cuda, card = ctypes.CDLL("libcuda.so.1"), ctypes.create_string_buffer(64)
assert cuda.cuInit(0) == 0 and cuda.simgpuCardId(card, 64, ordinal) == 0
assert cuda.cuCtxCreate_v2(ctypes.byref(ctypes.c_void_p()), 0, ordinal) == 0
with open(here + "/log", "a") as log:
    log.write(f"{name} on {card.value.decode()}\n")
while cuda.cuCtxSynchronize() == 0 and not os.path.exists(f"{here}/{name}.go") and os.path.exists(here):
    time.sleep(0.02)
)";

class SharedHost : public testing::Test {
 protected:
  void TearDown() override {
    for (const char* name : {"a", "b", "c"}) desk.write(fmt::format("{}.go", name), "");
    if (!daemon) return;
    daemon->signal(SIGTERM);
    daemon->wait();
  }

  /// They are called "one" and "two". `first` adds to the first.
  void use_cards(int count, std::string_view first = "") {
    Words cards;
    for (int index = 0; index < count; ++index) {
      cards.push_back(fmt::format(R"({{"id": "{}", "vendor": "nvidia", "name": "RTX 4090",
        "pci": "0000:0{}:00.0", "memory_bytes": 8589934592, "compute_units": 128, "lanes_per_unit": 128,
        "clock_mhz": 2520, "compute_capability": "8.9"{}}})",
                                  index == 0 ? "one" : "two", index + 1, index == 0 ? first : ""));
    }
    desk.use_rig(fmt::format(R"({{"nvidia": {{"context_bytes": 67108864}}, "platforms": [], "cards": [{}]}})",
                             join(cards, ",")));
    desk.environment["STOKER_CLAIMS_DIR"] = desk / "claims";
    desk.environment["STOKER_DIR"] = desk / "data";
    ASSERT_TRUE(make_folders(desk / "data"));
    desk.write("user.py", kCardUser);
    desk.script("app", python() + R"sh( "$(cat in)" "$2")sh");
  }
  [[nodiscard]] std::string python() const { return "exec python3 -S " + (desk / "user.py").native(); }

  /// Of one task, whose input is `name`.
  [[nodiscard]] Command batch(const std::string& name, const std::string& program = "app") const {
    return desk.start({kStoker, "run", "--class", "cuda", "--out", "r" + name, program, name});
  }
  /// With the task `a`.
  void start_daemon(const std::string& program = "app") {
    daemon.emplace(Words{kStokerd, "--dir", "data", "--gui_rpc_unix_domain", "--skip_cpu_benchmarks"},
                   desk.environment, desk.path());
    ASSERT_TRUE(says(*daemon, "RTX 4090"));
    ASSERT_EQ(desk.stoker({"submit", "--class", "cuda", "--out", "ra", program, "a"}).status, 0);
  }
  [[nodiscard]] static testing::AssertionResult says(const Command& command, std::string_view text) {
    const bool said = eventually([&] { return command.output().find(text) != std::string::npos; });
    return testing::AssertionResult{said} << command.output();
  }

  Desk desk{{"a", "b", "c"}};
  std::optional<Command> daemon;
};

TEST(ClaimsBoard, AReaderWhoMissedAGapStillSeesTheNewClaim) {
  const Scratch folder;
  client::Loop loop;
  const Log quiet{[](const LogEntry&) {}};
  const std::vector<coproc::Device> cards(1);
  client::claims::Board owner{loop, folder / "claims", quiet, [] {}};
  client::claims::Board rival{loop, folder / "claims", quiet, [] {}};
  owner.set_cards(cards);
  rival.set_cards(cards);
  for (int round = 0; round < 2; ++round) {
    owner.post({{cards[0].id, client::claims::Role::kClaim}});
    EXPECT_EQ(rival.read().size(), 1U) << round;
    owner.post({});
  }
}

TEST_F(SharedHost, ASecondBatchTakesTheOtherCardAndAThirdWaitsForOne) {
  use_cards(2);
  const Command first = batch("a");
  ASSERT_TRUE(desk.await("a on one"));
  Command second = batch("b");
  ASSERT_TRUE(desk.await("b on two"));
  const Command third = batch("c");
  EXPECT_TRUE(says(third, fmt::format("0000:02:00.0 is held by another batch (process {})", second.pid())));
  EXPECT_THAT(desk.read("log"), Not(HasSubstr("c on")));
  desk.write("b.go", "");
  EXPECT_EQ(second.wait().status, 0);
  EXPECT_TRUE(desk.await("c on two"));
}

TEST_F(SharedHost, ABatchPrefersACardThatNoOtherProgramLoads) {
  use_cards(2, R"(, "utilization_percent": 80)");
  desk.write("a.go", "");
  EXPECT_EQ(batch("a").wait().status, 0);
  EXPECT_EQ(desk.read("log"), "a on two\n");
}

TEST_F(SharedHost, ABatchKeepsToCudaVisibleDevicesAlsoWhenItIsolates) {
  use_cards(2);
  desk.environment["CUDA_VISIBLE_DEVICES"] = "1";
  for (const char* name : {"a.go", "b.go"}) desk.write(name, "");
  EXPECT_EQ(desk.run({"--class", "cuda", "--isolate", "app", "a", "b"}).status, 0);
  EXPECT_EQ(desk.read("log"), "a on two\nb on two\n");
  desk.environment["CUDA_VISIBLE_DEVICES"] = "";
  EXPECT_THAT(desk.run({"--class", "cuda", "app", "c"}).err, HasSubstr("CUDA_VISIBLE_DEVICES"));
}

TEST_F(SharedHost, AProgramThatAlwaysTakesDeviceZeroEndsUpOnItsOwnCard) {
  use_cards(2);
  desk.script("zero", python() + R"sh( "$(cat in)" 0)sh");
  Command run = desk.start({kStoker, "run", "--class", "cuda", "--out", "r", "zero", "a", "b"});
  ASSERT_TRUE(desk.await("a on one") && desk.await("b on two")) << run.output();
  for (const char* name : {"a.go", "b.go"}) desk.write(name, "");
  EXPECT_THAT(run.wait().out, AllOf(HasSubstr("It starts again"), HasSubstr("2 done, 0 failed")));

  desk.write("log", "");
  EXPECT_EQ(desk.run({"--class", "cuda", "--isolate", "--again", "zero", "a", "b"}).status, 0);
  EXPECT_EQ(desk.logged("b on two"), 1);
  EXPECT_EQ(desk.logged("b on one"), 0);
}

TEST_F(SharedHost, ADaemonParksItsTaskForABatchAndRestoresItWhenTheBatchIsKilled) {
  use_cards(1);
  desk.environment["STOKER_TUNE"] = "1";
  start_daemon();
  ASSERT_TRUE(desk.await("a on one"));
  // As systemd does when a user's last session ends. The daemon may have its notice back before the folder
  // goes.
  ASSERT_FALSE(list_folder(desk / "claims").empty());
  (void)remove_tree(desk / "claims");
  ASSERT_TRUE(eventually([&] { return !list_folder(desk / "claims").empty(); }));
  const Command own = batch("b");
  ASSERT_TRUE(desk.await("b on one"));
  const std::string reason = fmt::format("left to a batch (process {})", own.pid());
  EXPECT_THAT(desk.stoker({"why", "a"}).out, AllOf(HasSubstr("parked, with"), HasSubstr(reason)));
  EXPECT_THAT(desk.stoker({"status"}).out, HasSubstr(reason));
  own.signal(SIGKILL);
  ASSERT_TRUE(says(*daemon, "restored, and goes on"));
  EXPECT_EQ(desk.logged("a on one"), 1);
}

TEST_F(SharedHost, ADaemonStopsATaskThatItCannotParkBeforeTheBatchStarts) {
  use_cards(1, R"(, "compute_mode": "exclusive_process")");
  desk.script("deaf", "trap '' TERM; " + python() + " a 0");
  start_daemon("deaf");
  ASSERT_TRUE(desk.await("a on one"));
  desk.write("b.go", "");
  const Finished own = batch("b").wait();
  EXPECT_EQ(own.status, 0) << own.out << own.err;
  EXPECT_TRUE(eventually([&] { return desk.logged("a on one") == 2; }));
}

// A batch that listed the folder a moment before must still find what it saw there.
TEST_F(SharedHost, ADaemonKeepsItsFirstNoticeUntilItHasLeftTheCard) {
  use_cards(1);
  // The task notes the notices at its last moment on the card.
  desk.script("noting", fmt::format(R"sh(cd {}; trap 'ls claims > seen.new; mv seen.new seen; exit' TERM
echo begun >> log; while [ ! -e a.go ]; do sleep 0.02; done)sh",
                                    desk.path().native()));
  start_daemon("noting");
  ASSERT_TRUE(desk.await("begun"));
  std::vector<Path> before;
  ASSERT_TRUE(eventually([&] {
    before = list_folder(desk / "claims");
    return before.size() == 1 && before.front().filename().native().starts_with("use_");
  }));
  const Command own = batch("b");
  ASSERT_TRUE(desk.await_file("seen"));
  EXPECT_THAT(desk.read("seen"), AllOf(HasSubstr(before.front().filename().native()), HasSubstr("leaving_")));
}

TEST_F(SharedHost, ABatchWithinATaskRunsOnThatTasksCard) {
  use_cards(1);
  desk.write("b.go", "");
  const std::string inner =
      fmt::format("cd {} && {} run --class cuda --again --out inner app b", desk.path().native(), kStoker);
  desk.script("outer", inner);
  desk.script("forgetful", "unset STOKER_TASK_CARDS; " + inner);
  EXPECT_EQ(batch("b", "outer").wait().status, 0);
  EXPECT_EQ(batch("c", "forgetful").wait().status, 0);
  start_daemon("outer");
  ASSERT_TRUE(desk.await_file("ra/a/stdout.txt"));
  EXPECT_EQ(desk.logged("b on one"), 3);
  EXPECT_THAT(daemon->output(), Not(HasSubstr("left to a batch")));
}

TEST_F(SharedHost, ABatchWithinATaskIsRefusedMoreCardsThanThatHas) {
  use_cards(2);
  desk.script("outer", fmt::format("{} run --gpus 2 --out inner true", kStoker));
  EXPECT_THAT(batch("a", "outer").wait().out, HasSubstr("1 failed"));
  EXPECT_THAT(desk.read("ra/a/stderr.txt"), HasSubstr("no device of this host can run"));
}

TEST_F(SharedHost, AConfinedAppCannotClaimACard) {
  if (!client::confinement_available()) GTEST_SKIP() << "this kernel has no Landlock";
  use_cards(1);
  desk.script("greedy", R"(mkfifo "$STOKER_CLAIMS_DIR/claim" || echo refused)");
  EXPECT_EQ(desk.run({"--class", "cuda", "--confine", "greedy", "a"}).status, 0);
  EXPECT_EQ(desk.read("r/a/stdout.txt"), "refused\n");
}

TEST_F(SharedHost, WithoutAFolderForClaimsABatchSaysSoAndRuns) {
  use_cards(1);
  desk.environment["STOKER_CLAIMS_DIR"] = desk / "a/claims";
  desk.write("a.go", "");
  EXPECT_THAT(batch("a").wait().out, AllOf(HasSubstr("set STOKER_CLAIMS_DIR"), HasSubstr("1 done")));
}

}  // namespace
}  // namespace stoker::test
