// The app of the hand-off benchmark. Usage: bench_kernels KERNELS ROUNDS
// It prints CLOCK_MONOTONIC before its first kernel and after its last.
#include <chrono>
#include <stoker_cuda.hpp>

#include "kernels.h"

namespace {

double now() {
  return std::chrono::duration<double>{std::chrono::steady_clock::now().time_since_epoch()}.count();
}

}  // namespace

int main(int argc, char** argv) {
  stoker::run(argc, argv, [](const stoker::Arguments& arguments) {
    const long kernels = std::stol(arguments.at(0));
    const long rounds = std::stol(arguments.at(1));
    const stoker::cuda::Context context;
    cudaFuncAttributes attributes{};
    stoker::cuda::check(cudaFuncGetAttributes(&attributes, busy_kernel()), "loading the kernel");

    const stoker::Lease lease;
    const double began = now();
    for (long kernel = 0; kernel < kernels; ++kernel) launch_busy_kernel(rounds);
    stoker::cuda::check(cudaDeviceSynchronize());
    std::printf("%.6f %.6f\n", began, now());
  });
}
