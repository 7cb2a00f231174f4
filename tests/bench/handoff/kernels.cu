#include "kernels.h"

__device__ float sink;

__global__ void busy(long rounds) {
  float a = threadIdx.x;
  float b = blockIdx.x;
  for (long round = 0; round < rounds; ++round) {
    a = a * 0.999f + b;
    b = b * 0.5f + 1.0f;
  }
  if (a == -1.0f) sink = a;
}

void launch_busy_kernel(long rounds) { busy<<<2048, 256>>>(rounds); }

const void* busy_kernel() { return reinterpret_cast<const void*>(busy); }
