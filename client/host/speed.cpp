#include "client/host/speed.h"

#include <cstdint>
#include <ctime>

namespace stoker::client {
namespace {

double thread_seconds() {
  timespec now{};
  ::clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return static_cast<double>(now.tv_sec) + static_cast<double>(now.tv_nsec) / 1e9;
}

/// Four chains of multiply and add, about as much parallelism as ordinary scalar code has.
template <class Number>
double operations_per_second(Number factor, Number term) {
  constexpr int kRound = 1'000'000;
  volatile Number hidden = factor;  // Keeps the compiler from working the answer out.
  const Number by = hidden;
  Number a = 1, b = 2, c = 3, d = 4;
  double operations = 0;
  const double began = thread_seconds();
  while (thread_seconds() - began < 0.16) {
    for (int i = 0; i < kRound; ++i) {
      a = a * by + term;
      b = b * by + term;
      c = c * by + term;
      d = d * by + term;
    }
    operations += 8.0 * kRound;
  }
  hidden = a + b + c + d;
  return operations / (thread_seconds() - began);
}

}  // namespace

CpuSpeed measure_cpu_speed() {
  return {.flops = operations_per_second(0.999, 0.001),
          .integer_ops = operations_per_second<std::uint32_t>(69069, 1)};
}

}  // namespace stoker::client
