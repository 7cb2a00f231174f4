/* The CUDA part of libstoker. See docs/api.md.
 *
 * It hands out plain CUcontexts, not wrappers, so that streams, graphs and NVIDIA's libraries work on them.
 * It opens the driver at run time: linked to it, an app on a host with none would die before it could say so.
 */
#ifndef STOKER_CUDA_H
#define STOKER_CUDA_H

#include <cuda.h>

#include "stoker.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Zero is the default for every member but `size`. */
typedef struct stoker_cuda_options {
  size_t size;            /* sizeof(stoker_cuda_options) */
  uint64_t memory_bytes;  /* With less than this free, opening fails with STOKER_ERROR_MEMORY. */
  int min_driver_version; /* 12040 for CUDA 12.4. By default, the major version that built this library. */
  int own_context;        /* A new context, rather than the primary one that the runtime API shares. */
  int spin;               /* Wait for the card by spinning: some microseconds sooner, for a whole core. */
  int reserved;
} stoker_cuda_options;

/* Finds the task's card number `device`, from 0, builds a context on it, and makes that current on this
 * thread. `options` may be null. */
STOKER_API stoker_status stoker_cuda_open(size_t device, const stoker_cuda_options* options,
                                          CUcontext* context);
STOKER_API stoker_status stoker_cuda_close(CUcontext context);

STOKER_API stoker_status stoker_cuda_push(CUcontext context);
STOKER_API stoker_status stoker_cuda_pop(void);

/* Turns a CUresult or a cudaError_t into a status and the last error. `what` names the call that gave it. */
STOKER_API stoker_status stoker_cuda_status(int result, const char* what);

/* Lets kernels in each context use the memory of the others, wherever the cards are linked. If `links` is not
 * null it receives count * count flags: links[a * count + b] says whether context a reaches b's memory. */
STOKER_API stoker_status stoker_cuda_enable_peers(const CUcontext* contexts, size_t count, int* links);
STOKER_API stoker_status stoker_cuda_disable_peers(const CUcontext* contexts, size_t count);

/* Copies between contexts: directly if they are peers, else through the host. The first returns when the
 * bytes have arrived; the second queues the copy on `stream`. */
STOKER_API stoker_status stoker_cuda_copy(CUcontext to_context, void* to, CUcontext from_context,
                                          const void* from, size_t bytes);
STOKER_API stoker_status stoker_cuda_copy_async(CUcontext to_context, void* to, CUcontext from_context,
                                                const void* from, size_t bytes, CUstream stream);

/* Video memory that a network adapter can read and write directly. */
typedef struct stoker_rdma_buffer {
  CUcontext context;
  void* pointer;       /* On the card. */
  size_t bytes;        /* What was asked for, rounded up to the card's pages. */
  const char* adapter; /* The nearest RDMA adapter, or an empty string if the host has none. */
  int dma_buf_fd;      /* For ibv_reg_dmabuf_mr(). The buffer owns it. */
} stoker_rdma_buffer;

/* STOKER_ERROR_UNSUPPORTED, with the cause, where the card or its driver cannot do it. */
STOKER_API stoker_status stoker_cuda_rdma_create(CUcontext context, size_t bytes,
                                                 stoker_rdma_buffer** buffer);
STOKER_API stoker_status stoker_cuda_rdma_destroy(stoker_rdma_buffer* buffer);

#ifdef __cplusplus
}
#endif

#endif
