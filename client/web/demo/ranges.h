// The demo's program, and its units of work.
#pragma once

#include <fmt/format.h>

namespace stoker::client::web {

/// In libexec/stoker.
constexpr const char* kDemoProgram = "stoker-demo-primes";

/// The input with which `primes` counts the nth range.
[[nodiscard]] inline std::string demo_range(std::int64_t number) {
  constexpr std::int64_t kWidth = 300'000'000;
  return fmt::format("{} {}\n", number * kWidth, (number + 1) * kWidth);
}

}  // namespace stoker::client::web
