// What only a real NVIDIA card and its driver can show.
#include <gtest/gtest.h>

#include <chrono>
#include <ctime>
#include <filesystem>
#include <numeric>
#include <stoker_cuda.hpp>
#include <stoker_opencl.hpp>

cudaError_t launch_spin(long long cycles);

namespace {

namespace cuda = stoker::cuda;
namespace opencl = stoker::opencl;

template <class Wait>
double share_of_a_core(const char* name, Wait wait) {
  const auto start = std::chrono::steady_clock::now();
  const std::clock_t cpu = std::clock();
  wait();
  const double seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  const double share = static_cast<double>(std::clock() - cpu) / CLOCKS_PER_SEC / seconds;
  std::printf("%s: %.2f%% of a core over %.2f s\n", name, 100 * share, seconds);
  return share;
}

double cuda_waiting_share(const char* name, stoker_cuda_options options) {
  const cuda::Context context{0, options};
  cuda::check(launch_spin(1));
  cuda::check(cudaDeviceSynchronize());
  return share_of_a_core(name, [] {
    for (int i = 0; i < 10; ++i) {
      cuda::check(launch_spin(200'000'000));
      cuda::check(cudaDeviceSynchronize());
    }
  });
}

TEST(Waiting, InCudaBurnsNoCoreUnlessAskedTo) {
  EXPECT_LT(cuda_waiting_share("primary context", {}), 0.05);
  EXPECT_LT(cuda_waiting_share("own context", {.own_context = 1}), 0.05);
  EXPECT_GT(cuda_waiting_share("own context, spinning", {.own_context = 1, .spin = 1}), 0.5);
}

TEST(Waiting, InOpenClBurnsNoCore) {
  const opencl::Context card;
  const auto program = card.build(
      "kernel void spin(global float* x, int n) { float y = *x; while (n--) y = y * y + 0.1f; *x = y; }");
  const auto kernel = opencl::make_kernel(program.get(), "spin");
  const float zero = 0;
  const auto value = card.allocate(sizeof zero, &zero);
  const auto spin = [&](int rounds, auto wait) {
    const std::size_t one = 1;
    opencl::set_arguments(kernel.get(), value.get(), rounds);
    for (int i = 0; i < 10; ++i) {
      opencl::check(
          clEnqueueNDRangeKernel(card->queue, kernel.get(), 1, nullptr, &one, &one, 0, nullptr, nullptr));
      wait();
    }
  };
  spin(1, [&] { card.wait(); });
  EXPECT_LT(share_of_a_core("stoker_opencl_wait", [&] { spin(40'000'000, [&] { card.wait(); }); }), 0.05);
  share_of_a_core("clFinish", [&] { spin(40'000'000, [&] { clFinish(card->queue); }); });
}

TEST(Copies, ArriveInAnotherContext) {
  std::vector<int> sent(1 << 22);
  std::iota(sent.begin(), sent.end(), 7);
  const std::size_t bytes = sent.size() * sizeof(int);
  const cuda::Context near;
  const auto there_and_back = cuda::allocate<int>(2 * sent.size());
  int* back = there_and_back.get() + sent.size();
  cuda::check(cudaMemcpy(there_and_back.get(), sent.data(), bytes, cudaMemcpyDefault));
  const cuda::Context far{stoker_device_count() - 1, {.own_context = 1}};
  const auto visitor = cuda::allocate<int>(sent.size());
  const cuda::Peers peers{{near.get(), far.get()}};
  EXPECT_NE(near.get(), far.get());

  stoker::check(stoker_cuda_copy(far.get(), visitor.get(), near.get(), there_and_back.get(), bytes));
  stoker::check(stoker_cuda_copy_async(near.get(), back, far.get(), visitor.get(), bytes, nullptr));
  cuda::check(cudaDeviceSynchronize());
  const cuda::Current current{near.get()};
  std::vector<int> received(sent.size());
  cuda::check(cudaMemcpy(received.data(), back, bytes, cudaMemcpyDefault));
  EXPECT_TRUE(received == sent);
}

TEST(GpuDirect, ExportsADmaBuf) {
  const cuda::Context context;
  const auto buffer = cuda::allocate_for_rdma(context.get(), 3'000'000);
  const auto file =
      std::filesystem::read_symlink("/proc/self/fd/" + std::to_string(buffer->dma_buf_fd)).string();
  std::printf("%zu bytes as %s; adapter '%s'\n", buffer->bytes, file.c_str(), buffer->adapter);
  EXPECT_NE(file.find("dmabuf"), std::string::npos);
  EXPECT_EQ(lseek(buffer->dma_buf_fd, 0, SEEK_END), static_cast<off_t>(buffer->bytes));
  EXPECT_EQ(cudaMemset(buffer->pointer, 1, buffer->bytes), cudaSuccess);
}

TEST(Opening, SaysWhatIsLacking) {
  CUcontext context = nullptr;
  const stoker_cuda_options greedy{.size = sizeof greedy, .memory_bytes = std::uint64_t{1} << 40};
  EXPECT_EQ(stoker_cuda_open(0, &greedy, &context), STOKER_ERROR_MEMORY);
  std::puts(stoker_last_error());
  const stoker_cuda_options futuristic{.size = sizeof futuristic, .min_driver_version = 99000};
  EXPECT_EQ(stoker_cuda_open(0, &futuristic, &context), STOKER_ERROR_DRIVER);
  std::puts(stoker_last_error());
  const stoker_device& card = *stoker_device_at(0);
  std::printf("%s %s %s, %.1f TFLOPS, node %d, %zu CPUs\n", card.name, card.uuid, card.pci,
              card.peak_fp32_flops / 1e12, card.numa_node, card.cpu_count);
}

}  // namespace

int main(int argc, char** argv) {
  stoker_check(stoker_start(&argc, argv));
  testing::InitGoogleTest(&argc, argv);
  stoker_finish(RUN_ALL_TESTS());
}
