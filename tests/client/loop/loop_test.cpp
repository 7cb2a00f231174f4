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

TEST(Loop, TimersOnTheBeatComeDueTogether) {
  test::FakeClock clock;
  Loop loop{clock};
  std::string fired;
  Timer slow{loop, [&] { fired += "slow "; }};
  Timer quick{loop, [&] { fired += "quick "; }};
  clock.advance(Seconds{0.25});
  slow.start_on_beat(Seconds{10});
  clock.advance(Seconds{8.5});
  quick.start_on_beat(Seconds{1});
  clock.advance(Seconds{1.125});
  loop.poll();
  EXPECT_EQ(fired, "");
  clock.advance(Seconds{0.125});
  loop.poll();
  EXPECT_EQ(fired, "slow quick ");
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
