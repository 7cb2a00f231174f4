// An app that opens its cards. `cuda` and `opencl` print which simulated card each one really is; the other
// modes run real kernels.
#include <dlfcn.h>
#include <sched.h>

#include <array>
#include <atomic>
#include <numeric>
#include <stoker_opencl.hpp>
#include <thread>
#include <utility>

#ifdef HAVE_CUDA
#include <stoker_cuda.h>
#endif

namespace {

namespace opencl = stoker::opencl;

void show_opencl_cards(std::uint64_t memory) {
  constexpr cl_device_info kSimulatedId = 0x7A01;
  for (std::size_t i = 0; i < std::max<std::size_t>(stoker_device_count(), 1); ++i) {
    const opencl::Context card{i, {.memory_bytes = memory}};
    std::array<char, 64> id{};
    opencl::check(clGetDeviceInfo(card->device, kSimulatedId, id.size(), id.data(), nullptr));
    std::printf("%s ", id.data());
  }
}

#ifdef HAVE_CUDA
void show_cuda_cards(std::uint64_t memory, bool rdma) {
  for (std::size_t i = 0; i < std::max<std::size_t>(stoker_device_count(), 1); ++i) {
    const stoker_cuda_options options{.size = sizeof options, .memory_bytes = memory};
    CUcontext context = nullptr;
    stoker::check(stoker_cuda_open(i, &options, &context));
    void* driver = dlopen("libcuda.so.1", RTLD_NOW);
    int current = -1;
    std::array<char, 64> id{};
    reinterpret_cast<int (*)(int*)>(dlsym(driver, "cuCtxGetDevice"))(&current);
    reinterpret_cast<int (*)(char*, int, int)>(dlsym(driver, "simgpuCardId"))(id.data(), id.size(), current);
    std::printf("%s ", id.data());
    stoker_rdma_buffer* buffer = nullptr;
    if (rdma) stoker::check(stoker_cuda_rdma_create(context, 1, &buffer));
    stoker::check(stoker_cuda_close(context));
  }
}
#endif

struct Squarer {
  explicit Squarer(std::size_t device) : card{device} {}

  void square(std::uint64_t begin, std::uint64_t end, cl_ulong* all) const {
    const std::size_t count = end - begin;
    const std::size_t one = 1;
    const auto tile = card.allocate(count * sizeof *all, all + begin);
    opencl::set_arguments(kernel.get(), tile.get());
    opencl::check(
        clEnqueueNDRangeKernel(card->queue, kernel.get(), 1, nullptr, &count, &one, 0, nullptr, nullptr));
    opencl::check(clEnqueueReadBuffer(card->queue, tile.get(), CL_FALSE, 0, count * sizeof *all, all + begin,
                                      0, nullptr, nullptr));
    card.wait();
  }

  opencl::Context card;
  opencl::Owned<cl_program> program =
      card.build("kernel void square(global ulong* x) { x[get_global_id(0)] *= x[get_global_id(0)]; }");
  opencl::Owned<cl_kernel> kernel = opencl::make_kernel(program.get(), "square");
};

// Each number is squared in place, so a tile that is skipped or done twice spoils the sum.
void sum_squares_in_pool() {
  stoker::Pool pool;
  std::vector<std::optional<Squarer>> cards(pool.size());
  pool.each([&](std::size_t i) { cards[i].emplace(i); });
  std::vector<cl_ulong> numbers(100'001);
  std::iota(numbers.begin(), numbers.end(), 0);
  std::vector<char> worked(pool.size());
  std::atomic<std::size_t> working = 0;
  const stoker::Lease lease;
  pool.run(0, numbers.size(), 64, [&](std::size_t i, std::uint64_t begin, std::uint64_t end) {
    // Nobody runs ahead until all have a tile, so each device is seen at work however loaded the host is.
    if (std::exchange(worked[i], 1) == 0) ++working;
    while (working < pool.size()) std::this_thread::yield();
    cards[i]->square(begin, end, numbers.data());
  });
  const bool distinct = cards.front()->card->device != cards.back()->card->device;
  std::printf("%lu on %s\n", std::reduce(numbers.begin(), numbers.end()),
              distinct ? "two devices" : "one device");
}

void show_workers_cpus() {
  stoker::Pool{}.each([](std::size_t) {
    cpu_set_t cpus;
    sched_getaffinity(0, sizeof cpus, &cpus);
    for (int cpu = 0; cpu < CPU_SETSIZE; ++cpu) {
      if (CPU_ISSET(cpu, &cpus)) std::printf("%d ", cpu);
    }
  });
}

}  // namespace

int main(int argc, char** argv) {
  stoker::run(argc, argv, [](const stoker::Arguments& arguments) {
    const std::string& mode = arguments.at(0);
    const auto memory = [&] { return arguments.size() > 1 ? std::stoull(arguments[1]) << 30 : 0; };
    if (mode == "opencl") show_opencl_cards(memory());
    if (mode == "pool") sum_squares_in_pool();
    if (mode == "pinning") show_workers_cpus();
    if (mode == "build") (void)opencl::Context{}.build(arguments.at(1));
#ifdef HAVE_CUDA
    if (mode == "cuda" || mode == "rdma") show_cuda_cards(memory(), mode == "rdma");
#endif
  });
}
