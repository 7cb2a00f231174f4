// Estimates pi by throwing darts. The file `in` holds the number of rounds, and `out` gets the estimate.
#include <sstream>
#include <stoker_cuda.hpp>

using Count = unsigned long long;
constexpr Count kDarts = 1 << 24;  // A round.

__global__ void throw_darts(Count round, Count* hits) {
  const Count dart = round * kDarts + blockIdx.x * blockDim.x + threadIdx.x;
  const double x = dart * 0xc13fa9a902a6328f * 0x1p-64;
  const double y = dart * 0x91e10da5c79e7b1d * 0x1p-64;
  const int inside = __syncthreads_count(x * x + y * y < 1);
  if (threadIdx.x == 0) atomicAdd(hits, inside);
}

struct State {
  Count round, hits;
};

int main(int argc, char** argv) {
  stoker::run(argc, argv, [] {
    long long rounds = 0;
    std::istringstream in{stoker::read_input("in", "1000")};
    if (!(in >> rounds) || rounds < 1 || !(in >> std::ws).eof()) {
      throw std::runtime_error{"in: write the number of rounds in plain ASCII digits, such as 1000"};
    }
    State state = stoker::load_checkpoint<State>().value_or(State{});
    const stoker::cuda::Context context;  // On the card that this task was given.
    const auto hits = stoker::cuda::allocate<Count>(1);
    stoker::cuda::check(cudaMemcpy(hits.get(), &state.hits, sizeof(Count), cudaMemcpyDefault));

    const stoker::Lease lease;  // All that comes before may overlap the previous task's kernels.
    while (state.round < Count(rounds)) {
      throw_darts<<<kDarts / 256, 256>>>(state.round++, hits.get());
      stoker::cuda::check(cudaGetLastError(), "the launch");
      stoker::cuda::check(cudaMemcpy(&state.hits, hits.get(), sizeof(Count), cudaMemcpyDefault));
      if (stoker::safe_point(1.0 * state.round / rounds)) stoker::save_checkpoint(state);
    }
    stoker::write_output("out", std::to_string(4.0 * state.hits / kDarts / state.round) + "\n");
  });
}
