#include <gmock/gmock.h>
#include <sched.h>

#include <algorithm>
#include <array>
#include <stoker.hpp>

#include "api/core/tiles.h"
#include "tests/api/slot.h"

namespace stoker::test {
namespace {

struct Dealt {
  std::vector<double> items;  ///< By worker.
  double seconds = 0;
};

// Plays a run on a pretended clock: whoever is free first draws next.
Dealt deal(api::TileDealer& dealer, const std::vector<double>& speeds, api::Tile range, std::uint64_t grain) {
  Dealt dealt{std::vector<double>(speeds.size())};
  std::vector<double> free_at(speeds.size());
  std::vector<std::optional<api::Tile>> in_hand(speeds.size());
  dealer.start(range, grain);
  for (std::uint64_t next = range.begin; next < range.end;) {
    const std::size_t i = std::ranges::min_element(free_at) - free_at.begin();
    const auto size = [&] { return static_cast<double>(in_hand[i]->end - in_hand[i]->begin); };
    if (in_hand[i]) dealer.record(i, *in_hand[i], size() / speeds[i]);
    in_hand[i] = dealer.draw(i);
    EXPECT_EQ(in_hand[i].value().begin, next);
    next = in_hand[i]->end;
    EXPECT_TRUE(next == range.end || (next < range.end && (next - range.begin) % grain == 0));
    dealt.items[i] += size();
    free_at[i] += size() / speeds[i];
  }
  EXPECT_FALSE(dealer.draw(0));
  dealt.seconds = std::ranges::max(free_at);
  return dealt;
}

TEST(Tiles, GoInProportionToSpeedAndCardsFinishTogether) {
  for (const std::vector<double>& speeds :
       {std::vector{1.0}, {1.0, 1.0}, {12.0, 1.0}, {1.0, 5.0, 5.0, 20.0}}) {
    api::TileDealer dealer{speeds.size()};
    double total = 0;
    for (const double speed : speeds) total += speed;
    for (int run = 0; run < 2; ++run) {
      const Dealt dealt = deal(dealer, speeds, {1000, 1'001'003}, 64);
      EXPECT_LT(dealt.seconds, 1.01e6 / total);
      for (std::size_t i = 0; i < speeds.size(); ++i)
        EXPECT_NEAR(dealt.items[i] / 1e6, speeds[i] / total, 0.01);
    }
  }
}

TEST(Tiles, CoverTheEdgesOfTheNumbers) {
  api::TileDealer dealer{2};
  EXPECT_EQ(deal(dealer, {1, 1}, {5, 5}, 8).seconds, 0);
  EXPECT_EQ(deal(dealer, {1, 1}, {5, 8}, UINT64_MAX).seconds, 3);
  EXPECT_GT(deal(dealer, {1, 1}, {0, UINT64_MAX}, 1).seconds, 9e18);
}

TEST(AppPool, RunsRealKernelsOnTwoPoclDevices) {
  Environment environment = pocl_environment();
  environment["POCL_DEVICES"] = "pthread pthread";
  const Finished app =
      run({API_CARDS, "pool", "--device", "0", "--device", "1"}, environment, Scratch{}.path());
  EXPECT_EQ(app.out, "333338333350000 on two devices\n") << app.err;
}

TEST(AppPool, PinsEachThreadNearItsCard) {
  const std::string here = std::to_string(sched_getcpu());
  Slot slot{Slot::kBoinc, "<stoker_device><cpus>" + here + ",1023</cpus></stoker_device>"};
  slot.start({API_CARDS, "pinning"});
  EXPECT_EQ(slot.app().wait().out, here + " ");
}

// A process can start only one task, so the cases that run in this one share it. It has two cards.
class AppPoolInProcess : public testing::Test {
 protected:
  void SetUp() override {
    if (stoker_device_count() > 0) return;
    std::array<std::string, 3> words{"test", "--device=0", "--device=1"};
    std::array<char*, 4> argv{words[0].data(), words[1].data(), words[2].data()};
    int argc = 3;
    check(stoker_start(&argc, argv.data()));
  }
};

TEST_F(AppPoolInProcess, AWorkersExceptionReachesTheCallerAndThePoolLivesOn) {
  Pool pool;
  const auto throws_at_seven = [](std::size_t, std::uint64_t begin, std::uint64_t end) {
    if (begin <= 7 && 7 < end) throw std::out_of_range{"seven"};
  };
  EXPECT_THAT([&] { pool.run(0, 1000, 1, throws_at_seven); },
              testing::ThrowsMessage<std::out_of_range>("seven"));
  std::array<int, 2> calls{};
  pool.each([&](std::size_t device) { ++calls.at(device); });
  EXPECT_THAT(calls, testing::Each(1));
  EXPECT_THROW(pool.each([&](std::size_t) { pool.each([](std::size_t) {}); }), Exception);
  EXPECT_THROW(pool.run(0, 1, 0, throws_at_seven), Exception);
}

TEST_F(AppPoolInProcess, AWorkersStatusAndMessageReachACallerInC) {
  stoker_pool* pool = nullptr;
  ASSERT_EQ(stoker_pool_create(&pool), STOKER_OK);
  const stoker_device_fn second_fails = [](void*, std::size_t device) -> stoker_status {
    return device == 1 ? stoker_set_error(STOKER_ERROR_MEMORY, "no room") : STOKER_OK;
  };
  EXPECT_EQ(stoker_pool_each(pool, second_fails, nullptr), STOKER_ERROR_MEMORY);
  EXPECT_STREQ(stoker_last_error(), "card 1: no room");
  stoker_pool_destroy(pool);
}

}  // namespace
}  // namespace stoker::test
