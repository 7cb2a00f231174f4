// What main.cpp needs from a card. cuda.cpp and opencl.cpp each provide it.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

namespace primes {

/// Laid out as in sieve.cl.
struct alignas(16) Divisor {
  std::uint64_t inverse;  ///< 2^64 / prime
  std::uint32_t prime;
};

class Sieve {
 public:
  virtual ~Sieve() = default;
  /// Counts the primes 2k + 1 for k in [begin, end). The kernel knows no prime below 32.
  [[nodiscard]] virtual std::uint32_t count(std::uint64_t begin, std::uint64_t end) = 0;
};

/// Does all that can be done before the card is the task's. `divisors` are the primes from 37 on.
[[nodiscard]] std::unique_ptr<Sieve> make_sieve(const std::vector<Divisor>& divisors);

}  // namespace primes
