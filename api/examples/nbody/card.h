// One card's copy of all the bodies, and the graph that steps a tile of them. There are two generations: a
// step reads one and writes the other, so cards can copy their tiles to each other while still at work.
#pragma once

#include <array>
#include <cstdint>
#include <stoker_cuda.hpp>

#include "kernels.h"

namespace nbody {

class Card;
using Cards = std::vector<std::unique_ptr<Card>>;

/// Made and used on the pool's thread for its card.
class Card {
 public:
  /// `bodies` are as they stand before `step`.
  Card(std::size_t device, bool own_context, const Bodies& bodies, std::uint64_t step);
  Card(const Card&) = delete;
  Card& operator=(const Card&) = delete;
  ~Card();

  [[nodiscard]] CUcontext context() const { return context_.get(); }
  [[nodiscard]] std::uint64_t bodies_stepped() const { return bodies_stepped_; }

  /// Steps the bodies [begin, end) and gives the result to each of the other `cards`.
  void step_tile(std::uint64_t step, unsigned begin, unsigned end, const Cards& cards);
  /// The bodies as they stand before `step`. Any thread may call this.
  [[nodiscard]] Bodies download(std::uint64_t step) const;

 private:
  template <class Handle, auto destroy>
  using Owned =
      std::unique_ptr<std::remove_pointer_t<Handle>, std::integral_constant<decltype(destroy), destroy>>;

  [[nodiscard]] Body* generation(std::uint64_t step) const { return bodies_.get() + step % 2 * count_; }
  void record_graph();

  const std::size_t count_;
  stoker::cuda::Context context_;
  stoker::cuda::Memory<Body> bodies_ = stoker::cuda::allocate<Body>(2 * count_);
  stoker::cuda::Memory<double> pull_ = stoker::cuda::allocate<double>(3 * count_);
  stoker::cuda::Memory<Tile> tile_ = stoker::cuda::allocate<Tile>(1);
  Owned<Tile*, cudaFreeHost> host_tile_;
  Owned<cudaStream_t, cudaStreamDestroy> stream_;
  Owned<cudaGraphExec_t, cudaGraphExecDestroy> graph_;
  std::uint64_t bodies_stepped_ = 0;
};

}  // namespace nbody
