/* The OpenCL part of libstoker. See docs/api.md. It uses OpenCL 1.2 and hands out plain OpenCL objects. */
#ifndef STOKER_OPENCL_H
#define STOKER_OPENCL_H

#ifndef CL_TARGET_OPENCL_VERSION
#define CL_TARGET_OPENCL_VERSION 120
#endif
#include <CL/cl.h>

#include "stoker.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Zero is the default for every member but `size`. */
typedef struct stoker_opencl_options {
  size_t size;           /* sizeof(stoker_opencl_options) */
  uint64_t memory_bytes; /* On a card with less than this, opening fails with STOKER_ERROR_MEMORY. */
  cl_command_queue_properties queue_properties;
  int min_version; /* 200 for OpenCL 2.0. */
  int reserved;
} stoker_opencl_options;

typedef struct stoker_opencl {
  cl_platform_id platform;
  cl_device_id device;
  cl_context context;
  cl_command_queue queue;
} stoker_opencl;

/* Finds the task's card number `device`, from 0, and makes a context and a queue on it. A task that has no
 * card gets a CPU device. `options` may be null. */
STOKER_API stoker_status stoker_opencl_open(size_t device, const stoker_opencl_options* options,
                                            stoker_opencl** opened);
STOKER_API void stoker_opencl_close(stoker_opencl* opened);

/* Builds `source` with the compiler's `flags`, which may be null, or loads the binary of an earlier build. On
 * failure the last error holds the compiler's log. The app releases the program. */
STOKER_API stoker_status stoker_opencl_build(const stoker_opencl* opened, const char* source,
                                             const char* flags, cl_program* program);

/* Like clFinish(), but asleep: NVIDIA's spins on a core while it waits. */
STOKER_API stoker_status stoker_opencl_wait(cl_command_queue queue);

/* Turns an OpenCL result into a status and the last error. `what` names the call that gave it. */
STOKER_API stoker_status stoker_opencl_status(cl_int result, const char* what);

#ifdef __cplusplus
}
#endif

#endif
