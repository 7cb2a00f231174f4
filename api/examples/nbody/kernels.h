#pragma once

#include <cuda_runtime_api.h>

#include "physics.h"

namespace nbody {

constexpr unsigned kBlock = 128;

/// What differs from one launch of the graph to the next. The kernels read it from video memory.
struct Tile {
  const Body* now;
  Body* next;
  unsigned begin, end;
};

/// Steps the tile's bodies. `pull` holds three zeros for each of the `count` bodies.
cudaError_t launch_step(const Tile* tile, unsigned count, double* pull, cudaStream_t stream);

}  // namespace nbody
