#include "client/protocol/backoff.h"

#include <algorithm>
#include <cmath>
#include <random>

namespace stoker::client::protocol {
namespace {

Seconds doubled(Seconds base, int times, Seconds cap) {
  std::random_device dice;
  return std::min(cap, base * std::exp2(times)) * std::uniform_real_distribution{0.5, 1.0}(dice);
}

}  // namespace

Seconds scheduler_backoff(int failures) { return doubled(Seconds{60}, failures, std::chrono::hours{4}); }

Seconds manager_backoff(int failures) { return doubled(Seconds{300}, failures, std::chrono::days{1}); }

Seconds transfer_backoff(int failures) { return doubled(Seconds{120}, failures, std::chrono::hours{6}); }

}  // namespace stoker::client::protocol
