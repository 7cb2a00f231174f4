#include <algorithm>
#include <bit>
#include <stoker_opencl.hpp>

#include "sieve.h"

namespace primes {
namespace {

namespace opencl = stoker::opencl;

constexpr const char* kSource =
#include "sieve.cl.inc"
    ;

// OpenCL promises 32 KiB of local memory, of which the kernel needs a little for itself.
constexpr std::size_t kWords = 7680;

std::size_t threads_for(cl_device_id device) {
  cl_device_type type = 0;
  std::size_t most = 0;
  opencl::check(clGetDeviceInfo(device, CL_DEVICE_TYPE, sizeof type, &type, nullptr));
  opencl::check(clGetDeviceInfo(device, CL_DEVICE_MAX_WORK_GROUP_SIZE, sizeof most, &most, nullptr));
  return (type & CL_DEVICE_TYPE_CPU) != 0 || most < 32 ? 1 : std::min<std::size_t>(std::bit_floor(most), 256);
}

class OpenClSieve : public Sieve {
 public:
  explicit OpenClSieve(const std::vector<Divisor>& divisors)
      : divisor_count_(divisors.size()),
        divisors_{card_.allocate(divisors.size() * sizeof divisors[0], divisors.data())} {}

  std::uint32_t count(std::uint64_t begin, std::uint64_t end) override {
    const std::size_t work = (end - begin + kWords * 32 - 1) / (kWords * 32) * threads_;
    cl_command_queue queue = card_->queue;
    cl_uint total = 0;
    opencl::set_arguments(kernel_.get(), begin, end, divisors_.get(), divisor_count_, total_.get());
    opencl::check(
        clEnqueueWriteBuffer(queue, total_.get(), CL_TRUE, 0, sizeof total, &total, 0, nullptr, nullptr));
    opencl::check(
        clEnqueueNDRangeKernel(queue, kernel_.get(), 1, nullptr, &work, &threads_, 0, nullptr, nullptr),
        "the launch");
    card_.wait();
    opencl::check(
        clEnqueueReadBuffer(queue, total_.get(), CL_TRUE, 0, sizeof total, &total, 0, nullptr, nullptr));
    return total;
  }

 private:
  opencl::Context card_;
  std::size_t threads_ = threads_for(card_->device);
  opencl::Owned<cl_program> program_ =
      card_.build(kSource, "-DWORDS=" + std::to_string(kWords) + " -DTHREADS=" + std::to_string(threads_));
  opencl::Owned<cl_kernel> kernel_ = opencl::make_kernel(program_.get(), "sieve");
  cl_uint divisor_count_;
  opencl::Owned<cl_mem> divisors_;
  opencl::Owned<cl_mem> total_ = card_.allocate(sizeof(cl_uint));
};

}  // namespace

std::unique_ptr<Sieve> make_sieve(const std::vector<Divisor>& divisors) {
  return std::make_unique<OpenClSieve>(divisors);
}

}  // namespace primes
