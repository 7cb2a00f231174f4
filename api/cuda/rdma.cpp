// GPUDirect RDMA buffers, exported as dma-bufs. The older way, through the nvidia-peermem module, needs
// nothing from a library. Whether a card can do it is asked of the driver, never looked up in a list of
// models.
#include <unistd.h>

#include "api/cuda/driver.h"

namespace stoker::api {
namespace {

// Smaller allocations share a page of the card's, and the export would then show a neighbour's memory.
constexpr std::size_t kCardPage = std::size_t{2} << 20;

void require_rdma(CUdevice device) {
  if (device_attribute(device, CU_DEVICE_ATTRIBUTE_GPU_DIRECT_RDMA_SUPPORTED) == 0) {
    throw Exception{STOKER_ERROR_UNSUPPORTED, "the driver says that this card has no GPUDirect RDMA"};
  }
  if (device_attribute(device, CU_DEVICE_ATTRIBUTE_DMA_BUF_SUPPORTED) == 0) {
    throw Exception{STOKER_ERROR_UNSUPPORTED,
                    "this card has GPUDirect RDMA, but the driver cannot export a dma-buf; that needs "
                    "NVIDIA's open kernel module and Linux 5.12 or later"};
  }
}

const char* adapter_near(CUdevice device) {
  for (std::size_t index = 0; index < stoker_device_count(); ++index) {
    const stoker_device& card = *stoker_device_at(index);
    CUdevice listed = 0;
    if (STOKER_DRIVER(cuDeviceGet)(&listed, card.cuda_ordinal) == CUDA_SUCCESS && listed == device) {
      return card.rdma_adapter;
    }
  }
  return "";
}

}  // namespace
}  // namespace stoker::api

stoker_status stoker_cuda_rdma_create(CUcontext context, size_t bytes, stoker_rdma_buffer** buffer) {
  using namespace stoker::api;
  return guard([&] {
    require(buffer != nullptr && bytes > 0 && bytes < SIZE_MAX - kCardPage,
            "stoker_cuda_rdma_create() needs a size and somewhere to put the buffer");
    const CUdevice device = device_of(context);
    require_rdma(device);
    const size_t rounded = (bytes + kCardPage - 1) / kCardPage * kCardPage;
    std::unique_ptr<stoker_rdma_buffer, decltype(&stoker_cuda_rdma_destroy)> made{
        new stoker_rdma_buffer{context, nullptr, rounded, adapter_near(device), -1},
        stoker_cuda_rdma_destroy};

    const Pushed current{context};
    CUdeviceptr memory = 0;
    STOKER_CALL(cuMemAlloc, &memory, rounded);
    made->pointer = reinterpret_cast<void*>(memory);
    // Otherwise a copy that CUDA calls finished may not yet be visible to the adapter.
    const unsigned on = 1;
    STOKER_CALL(cuPointerSetAttribute, &on, CU_POINTER_ATTRIBUTE_SYNC_MEMOPS, memory);
    STOKER_CALL(cuMemGetHandleForAddressRange, &made->dma_buf_fd, memory, rounded,
                CU_MEM_RANGE_HANDLE_TYPE_DMA_BUF_FD, 0);
    *buffer = made.release();
  });
}

stoker_status stoker_cuda_rdma_destroy(stoker_rdma_buffer* buffer) {
  using namespace stoker::api;
  const std::unique_ptr<stoker_rdma_buffer> owned{buffer};
  if (buffer == nullptr || buffer->pointer == nullptr) return STOKER_OK;
  if (buffer->dma_buf_fd >= 0) close(buffer->dma_buf_fd);
  return guard([&] {
    const Pushed current{buffer->context};
    STOKER_CALL(cuMemFree, reinterpret_cast<CUdeviceptr>(buffer->pointer));
  });
}
