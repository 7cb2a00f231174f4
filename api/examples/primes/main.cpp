// Counts the primes in a range. The file `in` holds "LOW HIGH", and `out` gets the number of primes p with
// LOW <= p < HIGH.
#include <chrono>
#include <cmath>
#include <stoker.hpp>

#include "../common/numbers.h"
#include "sieve.h"

namespace primes {
namespace {

constexpr std::uint64_t kHighest = 1'000'000'000'000'000;
constexpr std::uint64_t kFirstSieved = 32;

// Holds only numbers, so either version can resume what the other began.
struct State {
  std::uint64_t low, high, next, count;
};

std::vector<Divisor> primes_between(std::uint64_t low, std::uint64_t high) {
  std::vector<bool> composite(high);
  std::vector<Divisor> found;
  for (std::uint64_t n = 2; n < high; ++n) {
    if (composite[n]) continue;
    if (n >= low) found.push_back({UINT64_MAX / n, static_cast<std::uint32_t>(n)});
    for (std::uint64_t multiple = n * n; multiple < high; multiple += n) composite[multiple] = true;
  }
  return found;
}

State first_state() {
  const auto [low, high] = examples::read_numbers<2>("LOW and HIGH", "0 1000000000");
  if (low > high) throw std::runtime_error{"in: LOW is above HIGH; write the lower number first"};
  if (high > kHighest) throw std::runtime_error{"in: HIGH may be at most " + std::to_string(kHighest)};
  const auto saved = stoker::load_checkpoint<State>();
  if (saved && saved->low == low && saved->high == high) {
    std::fprintf(stderr, "Resuming at %s\n", std::to_string(saved->next).c_str());
    return *saved;
  }
  return {low, high, std::max(low, kFirstSieved), primes_between(low, std::min(high, kFirstSieved)).size()};
}

struct Known {
  std::uint64_t low, high, count;
};

// The end of the task's own range, where the kernel has most to do, as the CPU counts it.
Known count_on_cpu(const State& state, const std::vector<Divisor>& divisors) {
  const std::uint64_t high = std::max(state.high, state.next);
  const std::uint64_t low = high - std::min<std::uint64_t>(high - state.next, 1 << 19);
  std::vector<char> composite(high / 2 - low / 2);
  const auto strike = [&](std::uint64_t p) {
    for (std::uint64_t n = std::max(p, ((low + p - 1) / p) | 1) * p; n < high; n += 2 * p)
      composite[n / 2 - low / 2] = 1;
  };
  for (const Divisor& small : primes_between(3, kFirstSieved)) strike(small.prime);
  for (const Divisor& divisor : divisors) strike(divisor.prime);
  return {low, high, static_cast<std::uint64_t>(std::ranges::count(composite, 0))};
}

// Some drivers compute wrongly without any error, and a wrong count looks like a right one.
void check_sieve(Sieve& sieve, const Known& known) {
  const std::uint64_t count = known.low / 2 < known.high / 2 ? sieve.count(known.low / 2, known.high / 2) : 0;
  if (count == known.count) return;
  throw std::runtime_error{"this device or its driver computes wrongly: it finds " + std::to_string(count) +
                           " primes from " + std::to_string(known.low) + " to " + std::to_string(known.high) +
                           ", and there are " + std::to_string(known.count) +
                           "; `stoker doctor` checks each driver"};
}

// Long enough to fill the card, short enough to obey the client soon. The count must fit 32 bits.
std::uint64_t next_batch(std::uint64_t batch, std::chrono::duration<double> took) {
  constexpr double kSeconds = 0.1;
  const double scaled = static_cast<double>(batch) * std::min(kSeconds / took.count(), 16.0);
  return static_cast<std::uint64_t>(std::clamp(scaled, 0x1p22, 0x1p35));
}

void count_primes() {
  State state = first_state();
  // 82,025 primes lie below 2^20, and 11 of them below 32.
  constexpr Known kPublished{kFirstSieved, 1 << 20, 82'025 - 11};
  const auto root =
      static_cast<std::uint64_t>(std::sqrt(static_cast<double>(std::max(state.high, kPublished.high))));
  const std::vector<Divisor> divisors = primes_between(kFirstSieved, root + 1);
  const Known own = count_on_cpu(state, divisors);
  const auto sieve = make_sieve(divisors);

  const stoker::Lease lease;
  for (const Known& known : {kPublished, own}) check_sieve(*sieve, known);
  for (std::uint64_t batch = 1 << 24; state.next < state.high;) {
    const std::uint64_t end = std::min(state.high, state.next + batch);
    const auto start = std::chrono::steady_clock::now();
    if (state.next / 2 < end / 2) state.count += sieve->count(state.next / 2, end / 2);
    batch = next_batch(batch, std::chrono::steady_clock::now() - start);
    state.next = end;
    const double done = static_cast<double>(end - state.low) / static_cast<double>(state.high - state.low);
    if (end < state.high && stoker::safe_point(done)) stoker::save_checkpoint(state);
  }
  stoker_release();
  stoker::write_output("out", std::to_string(state.count) + "\n");
}

}  // namespace
}  // namespace primes

int main(int argc, char** argv) {
  stoker::run(argc, argv, [](const stoker::Arguments& arguments) {
    if (!arguments.empty()) {
      throw std::runtime_error{
          "the only argument is --device N; the range goes in the file 'in' as: LOW HIGH"};
    }
    primes::count_primes();
  });
}
