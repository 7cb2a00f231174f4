#include <stoker_cuda.hpp>

#include "kernel.h"
#include "sieve.h"

namespace primes {
namespace {

namespace cuda = stoker::cuda;

class CudaSieve : public Sieve {
 public:
  explicit CudaSieve(const std::vector<Divisor>& divisors)
      : divisor_count_(divisors.size()), divisors_{cuda::allocate<Divisor>(divisors.size())} {
    cuda::check(cudaMemcpy(divisors_.get(), divisors.data(), divisors.size() * sizeof divisors[0],
                           cudaMemcpyHostToDevice));
    cuda::check(load_sieve(), "loading the kernel");
  }

  std::uint32_t count(std::uint64_t begin, std::uint64_t end) override {
    std::uint32_t total = 0;
    cuda::check(cudaMemsetAsync(total_.get(), 0, sizeof total));
    cuda::check(launch_sieve(begin, end, divisors_.get(), divisor_count_, total_.get()), "the launch");
    cuda::check(cudaDeviceSynchronize(), "the kernel");
    cuda::check(cudaMemcpy(&total, total_.get(), sizeof total, cudaMemcpyDeviceToHost));
    return total;
  }

 private:
  cuda::Context context_;
  std::uint32_t divisor_count_;
  cuda::Memory<Divisor> divisors_;
  cuda::Memory<std::uint32_t> total_ = cuda::allocate<std::uint32_t>(1);
};

}  // namespace

std::unique_ptr<Sieve> make_sieve(const std::vector<Divisor>& divisors) {
  return std::make_unique<CudaSieve>(divisors);
}

}  // namespace primes
