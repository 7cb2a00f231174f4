#include "tests/api/peers/driver/driver.h"

FakeDriver& fake_driver() {
  static FakeDriver driver;
  return driver;
}

CUresult cuCtxPushCurrent(CUcontext ctx) {
  fake_driver().stack.push_back(ctx);
  return CUDA_SUCCESS;
}

CUresult cuCtxPopCurrent(CUcontext* pctx) {
  *pctx = fake_driver().stack.back();
  fake_driver().stack.pop_back();
  return CUDA_SUCCESS;
}

CUresult cuCtxGetDevice(CUdevice* device) {
  *device = fake_driver().stack.back()->device;
  return CUDA_SUCCESS;
}

CUresult cuDeviceCanAccessPeer(int* canAccessPeer, CUdevice dev, CUdevice peerDev) {
  *canAccessPeer = (dev ^ peerDev) == 1 ? 1 : 0;
  return CUDA_SUCCESS;
}

CUresult cuCtxEnablePeerAccess(CUcontext peerContext, unsigned /*Flags*/) {
  CUcontext current = fake_driver().stack.back();
  if ((current->device ^ peerContext->device) != 1) return CUDA_ERROR_INVALID_DEVICE;
  const bool added = fake_driver().enabled.emplace(current, peerContext).second;
  return added ? CUDA_SUCCESS : CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED;
}

CUresult cuCtxDisablePeerAccess(CUcontext peerContext) {
  const bool removed = fake_driver().enabled.erase({fake_driver().stack.back(), peerContext}) > 0;
  return removed ? CUDA_SUCCESS : CUDA_ERROR_PEER_ACCESS_NOT_ENABLED;
}
