// Just enough of NVIDIA's driver to keep peer access. Cards 0 and 1 are linked, and so are 2 and 3.
#pragma once

#include <cuda.h>

#include <set>
#include <utility>
#include <vector>

struct CUctx_st {
  CUdevice device;
};

struct FakeDriver {
  std::vector<CUcontext> stack;
  std::set<std::pair<CUcontext, CUcontext>> enabled;
};

FakeDriver& fake_driver();
