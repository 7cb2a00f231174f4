#include <fcntl.h>
#include <gtest/gtest.h>

#include <array>

#include "client/loop/watch.h"
#include "tests/support/fake_clock.h"

namespace stoker::client {
namespace {

TEST(Loop, TimersFollowTheClock) {
  test::FakeClock clock;
  Loop loop{clock};
  std::string fired;
  Timer late{loop, [&] { fired += "late "; }};
  Timer stopped{loop, [&] { fired += "stopped "; }};
  std::optional<Timer> early;
  early.emplace(loop, [&] {
    early.reset();
    fired += "early ";
  });
  late.start(Seconds{3600});
  early->start(Seconds{60});
  stopped.start();
  stopped.stop();
  loop.poll();
  EXPECT_EQ(fired, "");
  clock.advance(Seconds{3600});
  loop.poll();
  EXPECT_EQ(fired, "early late ");
}

TEST(Loop, ATimerThatRestartsItselfStarvesNoDescriptor) {
  Loop loop;
  std::array<int, 2> ends{};
  ASSERT_EQ(::pipe2(ends.data(), O_CLOEXEC), 0);
  const UniqueFd reader{ends[0]};
  UniqueFd writer{ends[1]};
  Timer busy{loop, [&] { busy.start(); }};
  busy.start();
  Watch watch;
  watch = watch_fd(loop, reader.get(), {.read = true}, [&](Readiness) {
    watch.reset();
    loop.stop();
  });
  loop.in_background([] { return 7; },
                     [&](int seven) {
                       EXPECT_EQ(seven, 7);
                       writer.reset();
                     });
  loop.run();
  EXPECT_FALSE(watch);
}

}  // namespace
}  // namespace stoker::client
