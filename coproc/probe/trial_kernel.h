// The kernel that `stoker doctor` runs, and what it must come to. It is written here in C++, and again in
// OpenCL C and PTX beside the code that runs those.
//
// Adding two vectors was turned down: drivers that compute wrongly get that right. This has a long loop,
// which llvmpipe cuts off after 65,535 rounds, wide and floating-point products, and memory shared across a
// barrier.
#pragma once

#include <array>
#include <cstdint>

namespace stoker::coproc::trial {

constexpr const char* kName = "stoker_trial";
constexpr unsigned kGroup = 32;
constexpr unsigned kItems = 4 * kGroup;
using Words = std::array<std::uint32_t, kItems>;

[[nodiscard]] inline Words input() {
  Words words{};
  for (unsigned item = 0; item < kItems; ++item) words[item] = 0x9e3779b9U * (item + 1);
  return words;
}

[[nodiscard]] inline Words result_of(Words words) {
  for (unsigned item = 0; item < kItems; ++item) {
    std::uint32_t& x = words[item];
    for (std::uint32_t round = item == 0 ? 70000 : 16; round > 0; --round)
      x = (x ^ x >> 15) * 2654435761U + round;
    x += (x & 1023) * 3 + 1;  // The kernels do this in floating point, where it is exact.
    x ^= static_cast<std::uint32_t>(std::uint64_t{x} * 2246822519U >> 32);
  }
  Words result{};
  for (unsigned item = 0; item < kItems; ++item) result[item] = words[item] + 3 * words[item ^ (kGroup - 1)];
  return result;
}

[[nodiscard]] inline int count_wrong(const Words& found) {
  const Words right = result_of(input());
  int wrong = 0;
  for (unsigned item = 0; item < kItems; ++item) wrong += found[item] != right[item] ? 1 : 0;
  return wrong;
}

}  // namespace stoker::coproc::trial
