// C++17 over stoker_cuda.h.
#pragma once

#include <cuda_runtime_api.h>

#include <utility>

#include "stoker.hpp"
#include "stoker_cuda.h"

namespace stoker {
inline namespace v1 {
namespace cuda {

inline void check(CUresult result, const char* what = "a CUDA call") {
  v1::check(stoker_cuda_status(result, what));
}

inline void check(cudaError_t result, const char* what = "a CUDA call") {
  // The runtime has codes that the driver has no words for.
  if (result == cudaSuccess) return;
  throw Exception{stoker_cuda_status(result, what),
                  std::string{what} + " failed: " + cudaGetErrorString(result)};
}

/// A context on one of the task's cards, current on the thread that made it.
class Context {
 public:
  explicit Context(std::size_t device = 0, stoker_cuda_options options = {}) {
    options.size = sizeof options;
    if (options.min_driver_version == 0) options.min_driver_version = CUDA_VERSION / 1000 * 1000;
    CUcontext opened = nullptr;
    v1::check(stoker_cuda_open(device, &options, &opened));
    context_.reset(opened);
  }

  [[nodiscard]] CUcontext get() const { return context_.get(); }

 private:
  std::unique_ptr<CUctx_st, decltype(&stoker_cuda_close)> context_{nullptr, stoker_cuda_close};
};

/// Makes a context current until the end of the scope.
class Current {
 public:
  explicit Current(CUcontext context) { v1::check(stoker_cuda_push(context)); }
  Current(const Current&) = delete;
  Current& operator=(const Current&) = delete;
  ~Current() { stoker_cuda_pop(); }
};

/// Peer access among some contexts, which must outlive it.
class Peers {
 public:
  explicit Peers(std::vector<CUcontext> contexts)
      : contexts_{std::move(contexts)}, links_(contexts_.size() * contexts_.size()) {
    v1::check(stoker_cuda_enable_peers(contexts_.data(), contexts_.size(), links_.data()));
  }
  Peers(const Peers&) = delete;
  Peers& operator=(const Peers&) = delete;
  ~Peers() { stoker_cuda_disable_peers(contexts_.data(), contexts_.size()); }

  /// Whether kernels in context `from` may use the memory of context `to`.
  [[nodiscard]] bool linked(std::size_t from, std::size_t to) const {
    return links_.at(from * contexts_.size() + to) != 0;
  }

 private:
  std::vector<CUcontext> contexts_;
  std::vector<int> links_;
};

template <class Item>
using Memory = std::unique_ptr<Item, decltype(&cudaFree)>;

/// `count` items of video memory in the current context, uninitialised.
template <class Item>
[[nodiscard]] Memory<Item> allocate(std::size_t count) {
  void* memory = nullptr;
  check(cudaMalloc(&memory, count * sizeof(Item)), "allocating video memory");
  return {static_cast<Item*>(memory), cudaFree};
}

using RdmaBuffer = std::unique_ptr<stoker_rdma_buffer, decltype(&stoker_cuda_rdma_destroy)>;

[[nodiscard]] inline RdmaBuffer allocate_for_rdma(CUcontext context, std::size_t bytes) {
  stoker_rdma_buffer* buffer = nullptr;
  v1::check(stoker_cuda_rdma_create(context, bytes, &buffer));
  return {buffer, stoker_cuda_rdma_destroy};
}

}  // namespace cuda
}  // namespace v1
}  // namespace stoker
