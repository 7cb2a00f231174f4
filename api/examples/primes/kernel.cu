// sieve.cl, in CUDA's words.
#include <sys/types.h>

#include "kernel.h"

#define WORDS 11264  // 44 KiB: near the most that a block has without asking.
#define THREADS 512
#define KERNEL static __global__
#define FUNCTION static __device__ __forceinline__
#define GLOBAL
#define LOCAL __shared__
#define LOCAL_POINTER
#define THREAD threadIdx.x
#define GROUP blockIdx.x
#define BARRIER __syncthreads
#define atomic_add atomicAdd
#define atomic_or atomicOr
#define mul_hi __umul64hi
#define popcount __popc
#include "sieve.cl"

namespace primes {

cudaError_t load_sieve() {
  cudaFuncAttributes attributes;
  return cudaFuncGetAttributes(&attributes, sieve);
}

cudaError_t launch_sieve(std::uint64_t begin, std::uint64_t end, const Divisor* divisors,
                         std::uint32_t divisor_count, std::uint32_t* total) {
  sieve<<<(end - begin + BITS - 1) / BITS, THREADS>>>(
      begin, end, reinterpret_cast<const ::Divisor*>(divisors), divisor_count, total);
  return cudaGetLastError();
}

}  // namespace primes
