#include <gmock/gmock.h>

#include <csignal>
#include <cstdint>
#include <random>
#include <thread>

#include "tests/api/slot.h"

namespace stoker::test {
namespace {

constexpr const char* kPrimes = STOKER_OUTPUT_DIR "/examples/primes/primes_opencl";

/// The output, or what the app said.
std::string count_primes(const std::string& input) {
  const Scratch folder;
  folder.write("in", input);
  const Finished app = run({kPrimes}, pocl_environment(), folder.path());
  return app.status == 0 ? folder.read("out") : app.err;
}

TEST(Primes, AgreesWithTrialDivisionAtTheEdges) {
  const auto is_prime = [](std::uint64_t n) {
    for (std::uint64_t d = 2; d * d <= n; ++d) {
      if (n % d == 0) return false;
    }
    return n >= 2;
  };
  const std::vector<std::pair<std::uint64_t, std::uint64_t>> ranges{{0, 0},
                                                                    {2, 3},
                                                                    {3, 37},
                                                                    {31, 38},
                                                                    {36, 37},
                                                                    {1367, 1370},
                                                                    {67'519'000, 67'519'090},
                                                                    {4'294'967'000, 4'294'968'001}};
  for (const auto& [low, high] : ranges) {
    int want = 0;
    for (std::uint64_t n = low; n < high; ++n) want += is_prime(n) ? 1 : 0;
    EXPECT_EQ(count_primes(fmt::format("{} {}", low, high)), fmt::format("{}\n", want)) << low;
  }
}

TEST(Primes, ReadsItsInputAsPeopleSaveItOrSaysWhyNot) {
  using namespace std::string_literals;
  const std::vector<std::pair<std::string, std::string>> cases{
      {"\xEF\xBB\xBF 0\t100\r\n\r\n", "25\n"},
      {"", "too few numbers"},
      {"0 1e9", "'1e9' is not a whole number"},
      {"-5 10", "'-5' is not a whole number"},
      {"0 10 20", "'20' is one word too many"},
      {"10 0", "LOW is above HIGH"},
      {"0 1000000000000001", "at most"},
      {"0 99999999999999999999", "too large"},
      {"0\0 \0009\0"s, "UTF-16"},
  };
  for (const auto& [input, want] : cases) EXPECT_THAT(count_primes(input), testing::HasSubstr(want));
}

TEST(Primes, GivesNoCountThroughADriverThatComputesWrongly) {
  const Scratch folder;
  folder.write("in", "0 100");
  Environment environment = pocl_environment();
  environment["XDG_CACHE_HOME"] = folder / "cache";  // The shared one has the sound kernel, and must keep it.
  environment["POCL_EXTRA_BUILD_FLAGS"] = "-Dget_group_id=get_local_id";
  const Finished app = run({kPrimes}, environment, folder.path());
  EXPECT_NE(app.status, 0);
  EXPECT_THAT(app.err, testing::HasSubstr("computes wrongly"));
  EXPECT_FALSE(std::filesystem::exists(folder / "out"));
}

TEST(Primes, CarriesOnWhenItCannotCheckpoint) {
  Slot slot{Slot::kBoinc, "<checkpoint_period>0.000001</checkpoint_period>"};
  slot.write("in", "0 100000000\n");
  slot.write("stoker_checkpoint.new/in the way", "");
  slot.start({kPrimes}, pocl_environment());
  EXPECT_THAT(slot.app().wait().err, testing::HasSubstr("carrying on without this checkpoint"));
  EXPECT_EQ(slot.read("out"), "5761455\n");
}

TEST(Primes, KilledAtRandomMomentsGivesTheSameCount) {
  Slot slot{Slot::kWithGate, "<checkpoint_period>0.000001</checkpoint_period>"};
  slot.write("in", "0 4000000000\n");
  std::mt19937 random{6};
  int kills = 0;
  std::string log;
  while (!slot.has("boinc_finish_called")) {
    slot.start({kPrimes}, pocl_environment());
    ASSERT_EQ(slot.from_gate(), "acquire") << slot.app().output();
    slot.to_gate("go");
    if (kills++ < 8) {
      // The first kill comes after a checkpoint, and the others whenever they do.
      if (kills == 1) slot.from_gate();
      std::this_thread::sleep_for(std::chrono::microseconds{random() % 40'000});
      slot.app().signal(SIGKILL);
    }
    while (!slot.from_gate().empty()) continue;
    log += slot.app().wait().err;
  }
  EXPECT_EQ(slot.read("out"), "189961812\n");
  EXPECT_THAT(log, testing::HasSubstr("Resuming at"));
  EXPECT_THAT(log, testing::Not(testing::HasSubstr("damaged")));
}

}  // namespace
}  // namespace stoker::test
