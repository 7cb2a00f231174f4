// Puts a test, and each program that it starts, under a cap on memory and on CPU time. The clock on the wall
// was turned down, since it would fail on a busy machine.
#pragma once

#include <gmock/gmock.h>
#include <sys/resource.h>

#include <ctime>

#include "base/units.h"

namespace stoker::test {

using testing::HasSubstr;
using testing::Not;

#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
constexpr bool kSanitized = true;
#else
constexpr bool kSanitized = false;
#endif

class Cap {
 public:
  Cap(decltype(RLIMIT_CPU) resource, rlim_t most) : resource_(resource) {
    ::getrlimit(resource, &before_);
    const rlimit lowered{std::min(most, before_.rlim_cur), before_.rlim_max};
    EXPECT_EQ(::setrlimit(resource, &lowered), 0);
  }
  Cap(const Cap&) = delete;
  Cap& operator=(const Cap&) = delete;
  ~Cap() { ::setrlimit(resource_, &before_); }

 private:
  decltype(RLIMIT_CPU) resource_;
  rlimit before_{};
};

class Capped : public testing::Test {
 protected:
  Capped() {
    if (kSanitized) std::puts("Memory is not capped: a sanitizer maps terabytes for its own books.");
  }

 private:
  Cap memory_{RLIMIT_DATA, kSanitized ? RLIM_INFINITY : static_cast<rlim_t>(mib(512).count)};
  Cap time_{RLIMIT_CPU, static_cast<rlim_t>(std::clock() / CLOCKS_PER_SEC + (kSanitized ? 60 : 20))};
};

inline std::string repeated(std::string_view text, std::size_t times) {
  std::string all;
  for (std::size_t n = 0; n < times; ++n) all += text;
  return all;
}

}  // namespace stoker::test
