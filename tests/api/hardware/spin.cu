#include <cuda_runtime_api.h>

__global__ void spin(long long cycles) {
  for (const long long start = clock64(); clock64() - start < cycles;) {
  }
}

cudaError_t launch_spin(long long cycles) {
  spin<<<1, 1>>>(cycles);
  return cudaGetLastError();
}
