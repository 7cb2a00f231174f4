#include "card.h"

namespace nbody {

namespace cuda = stoker::cuda;

Card::Card(std::size_t device, bool own_context, const Bodies& bodies, std::uint64_t step)
    : count_{bodies.size()},
      context_{device, {.memory_bytes = 3 * count_ * sizeof(Body), .own_context = own_context ? 1 : 0}} {
  void* pinned = nullptr;
  cuda::check(cudaMallocHost(&pinned, sizeof(Tile)));
  host_tile_.reset(static_cast<Tile*>(pinned));
  cudaStream_t stream = nullptr;
  cuda::check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  stream_.reset(stream);
  cuda::check(
      cudaMemcpyAsync(generation(step), bodies.data(), count_ * sizeof(Body), cudaMemcpyDefault, stream));
  cuda::check(cudaStreamSynchronize(stream));
  record_graph();
}

// The members are freed in this context, on whichever thread. Closing it pops it again.
Card::~Card() { stoker_cuda_push(context()); }

// Four nodes: a memcpy, a memset and two kernels.
void Card::record_graph() {
  cudaStream_t stream = stream_.get();
  cuda::check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeThreadLocal));
  cuda::check(cudaMemcpyAsync(tile_.get(), host_tile_.get(), sizeof(Tile), cudaMemcpyHostToDevice, stream));
  cuda::check(cudaMemsetAsync(pull_.get(), 0, 3 * count_ * sizeof(double), stream));
  cuda::check(launch_step(tile_.get(), count_, pull_.get(), stream), "recording the kernels");
  cudaGraph_t recorded = nullptr;
  cuda::check(cudaStreamEndCapture(stream, &recorded));
  const Owned<cudaGraph_t, cudaGraphDestroy> owned{recorded};
  cudaGraphExec_t graph = nullptr;
  cuda::check(cudaGraphInstantiateWithFlags(&graph, recorded, 0));
  graph_.reset(graph);
}

void Card::step_tile(std::uint64_t step, unsigned begin, unsigned end, const Cards& cards) {
  *host_tile_ = {generation(step), generation(step + 1), begin, end};
  cuda::check(cudaGraphLaunch(graph_.get(), stream_.get()), "launching the graph");
  for (const auto& other : cards) {
    if (other.get() == this) continue;
    stoker::check(stoker_cuda_copy_async(other->context(), other->generation(step + 1) + begin, context(),
                                         generation(step + 1) + begin, (end - begin) * sizeof(Body),
                                         stream_.get()));
  }
  cuda::check(cudaStreamSynchronize(stream_.get()), "a step");
  bodies_stepped_ += end - begin;
}

Bodies Card::download(std::uint64_t step) const {
  const cuda::Current current{context()};
  Bodies bodies(count_);
  cuda::check(cudaMemcpy(bodies.data(), generation(step), count_ * sizeof(Body), cudaMemcpyDeviceToHost));
  return bodies;
}

}  // namespace nbody
