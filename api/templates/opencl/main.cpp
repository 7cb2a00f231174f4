// Estimates pi by throwing darts. The file `in` holds the number of rounds, and `out` gets the estimate.
#include <sstream>
#include <stoker_opencl.hpp>

namespace opencl = stoker::opencl;

constexpr std::size_t kThreads = 1 << 14;
constexpr cl_uint kDartsEach = 64;  // In a round.

constexpr const char* kSource = R"(
kernel void throw_darts(ulong round, uint darts, global uint* hits) {
  const ulong first = (round * get_global_size(0) + get_global_id(0)) * darts;
  uint inside = 0;
  for (ulong dart = first; dart < first + darts; ++dart) {
    const ulong x = dart * 0xc13fa9a902a6328fUL >> 33;
    const ulong y = dart * 0x91e10da5c79e7b1dUL >> 33;
    inside += x * x + y * y < 1UL << 62;
  }
  atomic_add(hits, inside);
})";

struct State {
  cl_ulong round, hits;
};

int main(int argc, char** argv) {
  stoker::run(argc, argv, [] {
    long long rounds = 0;
    std::istringstream in{stoker::read_input("in", "1000")};
    if (!(in >> rounds) || rounds < 1 || !(in >> std::ws).eof()) {
      throw std::runtime_error{"in: write the number of rounds in plain ASCII digits, such as 1000"};
    }
    State state = stoker::load_checkpoint<State>().value_or(State{});
    const opencl::Context card;  // The one that this task was given.
    const auto program = card.build(kSource);
    const auto kernel = opencl::make_kernel(program.get(), "throw_darts");
    const auto counter = card.allocate(sizeof(cl_uint));

    const stoker::Lease lease;  // All that comes before may overlap the previous task's kernels.
    while (state.round < cl_ulong(rounds)) {
      cl_uint hits = 0;
      opencl::set_arguments(kernel.get(), state.round++, kDartsEach, counter.get());
      opencl::check(clEnqueueWriteBuffer(card->queue, counter.get(), CL_TRUE, 0, sizeof hits, &hits, 0,
                                         nullptr, nullptr));
      opencl::check(clEnqueueNDRangeKernel(card->queue, kernel.get(), 1, nullptr, &kThreads, nullptr, 0,
                                           nullptr, nullptr),
                    "the launch");
      card.wait();
      opencl::check(clEnqueueReadBuffer(card->queue, counter.get(), CL_TRUE, 0, sizeof hits, &hits, 0,
                                        nullptr, nullptr));
      state.hits += hits;
      if (stoker::safe_point(1.0 * state.round / rounds)) stoker::save_checkpoint(state);
    }
    stoker::write_output("out",
                         std::to_string(4.0 * state.hits / kThreads / kDartsEach / state.round) + "\n");
  });
}
