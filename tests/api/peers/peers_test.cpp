#include <gmock/gmock.h>
#include <stoker_cuda.h>

#include <array>

#include "tests/api/peers/driver/driver.h"

namespace {

TEST(AppPeers, AreEnabledWhereCardsAreLinkedAndDisabledAgain) {
  CUctx_st a{0};
  CUctx_st b{1};
  CUctx_st lone{2};
  const std::array<CUcontext, 3> contexts{&a, &lone, &b};
  std::array<int, 9> links{};
  for (int twice = 0; twice < 2; ++twice) {
    ASSERT_EQ(stoker_cuda_enable_peers(contexts.data(), 3, links.data()), STOKER_OK) << stoker_last_error();
    EXPECT_THAT(links, testing::ElementsAre(1, 0, 1, 0, 1, 0, 1, 0, 1));
    EXPECT_THAT(fake_driver().enabled, testing::UnorderedElementsAre(std::pair{&a, &b}, std::pair{&b, &a}));
  }
  for (int twice = 0; twice < 2; ++twice) EXPECT_EQ(stoker_cuda_disable_peers(contexts.data(), 3), STOKER_OK);
  EXPECT_TRUE(fake_driver().enabled.empty());
  EXPECT_TRUE(fake_driver().stack.empty());
}

TEST(AppDriver, AMissingEntryPointMeansItIsTooOld) {
  EXPECT_EQ(stoker_cuda_copy_async(nullptr, nullptr, nullptr, nullptr, 0, nullptr), STOKER_ERROR_DRIVER);
  EXPECT_THAT(stoker_last_error(), testing::HasSubstr("too old to have cuMemcpyPeerAsync"));
}

}  // namespace
