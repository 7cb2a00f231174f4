// Access and copies between contexts. The driver itself stages a copy through the host when there is no link.
#include "api/cuda/driver.h"

namespace stoker::api {
namespace {

bool may_be_peers(CUcontext from, CUcontext to) {
  const CUdevice near = device_of(from);
  const CUdevice far = device_of(to);
  int possible = 0;
  if (near != far) STOKER_CALL(cuDeviceCanAccessPeer, &possible, near, far);
  return possible != 0;
}

bool enable_peer(CUcontext from, CUcontext to) {
  if (from == to) return true;
  if (!may_be_peers(from, to)) return false;
  const Pushed current{from};
  const CUresult result = STOKER_DRIVER(cuCtxEnablePeerAccess)(to, 0);
  // Over PCIe a card has at most eight peers. Copies to the rest still work.
  if (result == CUDA_ERROR_TOO_MANY_PEERS || result == CUDA_ERROR_PEER_ACCESS_UNSUPPORTED) return false;
  if (result != CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED)
    check(stoker_cuda_status(result, "cuCtxEnablePeerAccess"));
  return true;
}

void disable_peer(CUcontext from, CUcontext to) {
  if (!may_be_peers(from, to)) return;
  const Pushed current{from};
  const CUresult result = STOKER_DRIVER(cuCtxDisablePeerAccess)(to);
  if (result != CUDA_ERROR_PEER_ACCESS_NOT_ENABLED)
    check(stoker_cuda_status(result, "cuCtxDisablePeerAccess"));
}

CUdeviceptr address(const void* pointer) { return reinterpret_cast<CUdeviceptr>(pointer); }

}  // namespace
}  // namespace stoker::api

stoker_status stoker_cuda_enable_peers(const CUcontext* contexts, size_t count, int* links) {
  using namespace stoker::api;
  return guard([&] {
    require(contexts != nullptr || count == 0, "stoker_cuda_enable_peers() needs the contexts");
    for (size_t pair = 0; pair < count * count; ++pair) {
      const bool linked = enable_peer(contexts[pair / count], contexts[pair % count]);
      if (links != nullptr) links[pair] = linked ? 1 : 0;
    }
  });
}

stoker_status stoker_cuda_disable_peers(const CUcontext* contexts, size_t count) {
  using namespace stoker::api;
  return guard([&] {
    require(contexts != nullptr || count == 0, "stoker_cuda_disable_peers() needs the contexts");
    for (size_t pair = 0; pair < count * count; ++pair)
      disable_peer(contexts[pair / count], contexts[pair % count]);
  });
}

stoker_status stoker_cuda_copy(CUcontext to_context, void* to, CUcontext from_context, const void* from,
                               size_t bytes) {
  using namespace stoker::api;
  return guard([&] {
    const Pushed current{to_context};
    STOKER_CALL(cuMemcpyPeer, address(to), to_context, address(from), from_context, bytes);
    // Despite its name, that call may return before the copy ends.
    stoker::check(stoker_cuda_status(STOKER_DRIVER(cuCtxSynchronize)(), "cuCtxSynchronize"));
  });
}

stoker_status stoker_cuda_copy_async(CUcontext to_context, void* to, CUcontext from_context, const void* from,
                                     size_t bytes, CUstream stream) {
  using namespace stoker::api;
  return guard([&] {
    STOKER_CALL(cuMemcpyPeerAsync, address(to), to_context, address(from), from_context, bytes, stream);
  });
}
