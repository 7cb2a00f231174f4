#include "client/runner/memory_gauge.h"

#include <gtest/gtest.h>
#include <unistd.h>

#include "tests/support/fake_clock.h"

namespace stoker::client {
namespace {

TEST(MemoryGauge, AnswersAllOfOneTurnTogetherEachWithItsOwnFigure) {
  constexpr int kNoProcess = 1 << 30;
  Loop loop;
  MemoryGauge gauge{loop};
  std::vector<Bytes> found;
  for (const int pid : {kNoProcess, ::getpid(), kNoProcess})
    gauge.measure(pid, [&](TreeMemory memory) { found.push_back(memory.resident); });
  ASSERT_TRUE(test::run_until(loop, [&] { return !found.empty(); }));
  ASSERT_EQ(found.size(), 3U);
  EXPECT_EQ(found[0], Bytes{});
  EXPECT_GT(found[1], Bytes{});
  EXPECT_EQ(found[2], Bytes{});
}

}  // namespace
}  // namespace stoker::client
