#pragma once

#include <cuda_runtime_api.h>

#include "sieve.h"

namespace primes {

/// Loads the kernel, which CUDA would otherwise do at the first launch, on the task's time.
cudaError_t load_sieve();
cudaError_t launch_sieve(std::uint64_t begin, std::uint64_t end, const Divisor* divisors,
                         std::uint32_t divisor_count, std::uint32_t* total);

}  // namespace primes
