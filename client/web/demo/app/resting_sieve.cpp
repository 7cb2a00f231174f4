// The demo's app is the example `primes`, with a sieve that needs no driver. It rests most of the time, so
// that the tasks of several daemons leave a laptop usable.
#include <algorithm>
#include <chrono>
#include <ctime>
#include <thread>

#include "api/examples/primes/sieve.h"

namespace primes {
namespace {

constexpr int kRestPerWork = 30;
using Span = std::chrono::duration<double>;
constexpr Span kShortestRest{0.2};
constexpr Span kLongestRest{1};  // The client must be obeyed soon.

class RestingSieve : public Sieve {
 public:
  explicit RestingSieve(const std::vector<Divisor>& divisors) {
    for (const Divisor& divisor : divisors) primes_.push_back(divisor.prime);
  }

  std::uint32_t count(std::uint64_t begin, std::uint64_t end) override {
    const std::clock_t began = std::clock();
    std::vector<char> is_prime(end - begin, 1);
    for (const std::uint64_t prime : primes_) {
      // 2k + 1 is a multiple of the prime where k leaves the remainder prime / 2.
      const std::uint64_t first = begin + (prime / 2 + prime - begin % prime) % prime;
      for (std::uint64_t k = std::max(first, prime * prime / 2); k < end; k += prime) is_prime[k - begin] = 0;
    }
    const auto found = static_cast<std::uint32_t>(std::count(is_prime.begin(), is_prime.end(), 1));
    const Span worked{static_cast<double>(std::clock() - began) / CLOCKS_PER_SEC};
    std::this_thread::sleep_for(std::clamp(kRestPerWork * worked, kShortestRest, kLongestRest));
    return found;
  }

 private:
  std::vector<std::uint64_t> primes_{3, 5, 7, 11, 13, 17, 19, 23, 29, 31};
};

}  // namespace

std::unique_ptr<Sieve> make_sieve(const std::vector<Divisor>& divisors) {
  return std::make_unique<RestingSieve>(divisors);
}

}  // namespace primes
