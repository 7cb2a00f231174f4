#include "kernels.h"

namespace nbody {
namespace {

// So many blocks share the sum for one body, which fills a large card with a few thousand bodies.
constexpr unsigned kSlices = 16;

__device__ double3 midway(const Body& body) {
  return {body.position[0] + body.velocity[0] * kStep / 2, body.position[1] + body.velocity[1] * kStep / 2,
          body.position[2] + body.velocity[2] * kStep / 2};
}

__global__ void add_pulls(const Tile* tile, unsigned count, double* pull) {
  __shared__ double3 others[kBlock];
  const unsigned first = tile->begin + blockIdx.x * kBlock;
  if (first >= tile->end) return;  // The grid is fixed in the graph, and fits the largest tile.
  const unsigned i = first + threadIdx.x;
  const double3 own = midway(tile->now[min(i, count - 1)]);
  double3 sum{};
  for (unsigned base = blockIdx.y * kBlock; base < count; base += kSlices * kBlock) {
    __syncthreads();
    others[threadIdx.x] = midway(tile->now[min(base + threadIdx.x, count - 1)]);
    __syncthreads();
    for (unsigned j = 0; j < min(kBlock, count - base); ++j) {
      const double3 to{others[j].x - own.x, others[j].y - own.y, others[j].z - own.z};
      const double near = rsqrt(to.x * to.x + to.y * to.y + to.z * to.z + kSofteningSquared);
      const double strength = near * near * near;
      sum = {sum.x + to.x * strength, sum.y + to.y * strength, sum.z + to.z * strength};
    }
  }
  if (i >= tile->end) return;
  atomicAdd(&pull[3 * i], sum.x);
  atomicAdd(&pull[3 * i + 1], sum.y);
  atomicAdd(&pull[3 * i + 2], sum.z);
}

__global__ void move_bodies(const Tile* tile, unsigned count, const double* pull) {
  const unsigned i = tile->begin + blockIdx.x * kBlock + threadIdx.x;
  if (i >= tile->end) return;
  Body body = tile->now[i];
  for (int k = 0; k < 3; ++k) {
    const double kicked = body.velocity[k] + pull[3 * i + k] * kStep / count;
    body.position[k] += (body.velocity[k] + kicked) * kStep / 2;
    body.velocity[k] = kicked;
  }
  tile->next[i] = body;
}

}  // namespace

cudaError_t launch_step(const Tile* tile, unsigned count, double* pull, cudaStream_t stream) {
  const unsigned blocks = (count + kBlock - 1) / kBlock;
  add_pulls<<<dim3{blocks, kSlices}, kBlock, 0, stream>>>(tile, count, pull);
  move_bodies<<<blocks, kBlock, 0, stream>>>(tile, count, pull);
  return cudaGetLastError();
}

}  // namespace nbody
