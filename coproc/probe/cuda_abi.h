// The few parts of libcuda that the probe uses. Including cuda.h was turned down, so that a build without
// the toolkit still finds NVIDIA cards. Where the toolkit is there, a test holds these against cuda.h.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace stoker::coproc::cuda {

enum Status : int {
  kSuccess = 0,
  kOutOfMemory = 2,
  kNotInitialized = 3,
  kStubLibrary = 34,
  kInsufficientDriver = 35,
  kCallRequiresNewerDriver = 36,
  kDeviceUnavailable = 46,
  kNoDevice = 100,
  kNotPermitted = 800,
  kNotSupported = 801,
  kSystemNotReady = 802,
  kSystemDriverMismatch = 803,
  kCompatNotSupportedOnDevice = 804,
};

enum Attribute : int {
  kClockKhz = 13,
  kMultiprocessors = 16,
  kKernelTimeout = 17,
  kIntegrated = 18,
  kCanMapHostMemory = 19,
  kComputeMode = 20,
  kCopyEngines = 40,
  kCapabilityMajor = 75,
  kCapabilityMinor = 76,
  kSingleToDoubleRatio = 87,
  kPageableMemoryAccess = 88,
  kRdmaWithVmm = 110,
  kRdma = 116,
  kDmaBuf = 124,
};

enum PeerAttribute : int { kPerformanceRank = 1, kNativeAtomics = 3 };

/// NVML has the same numbers.
enum Mode : int { kProhibited = 2, kExclusiveProcess = 3 };

enum ProcessState : int { kRunning = 0, kLocked = 1, kCheckpointed = 2, kFailed = 3 };

struct NoArguments {
  std::array<std::uint64_t, 8> reserved{};
};
struct LockArguments {
  unsigned timeout_ms = 0;
  unsigned padding = 0;
  std::array<std::uint64_t, 7> reserved{};
};
/// cuCheckpointProcessLock, and those that end in Checkpoint, Restore and Unlock.
template <class Arguments>
using CheckpointStep = Status(int pid, Arguments* arguments);

using Uuid = std::array<unsigned char, 16>;
using Address = unsigned long long;
struct Context;
struct Module;
struct Function;
struct Stream;

// Each is named after the symbol that it is the type of.
using cuInit = Status(unsigned flags);
using cuDriverGetVersion = Status(int* version);
using cuDeviceGetCount = Status(int* count);
using cuDeviceGet = Status(int* device, int ordinal);
using cuDeviceGetName = Status(char* name, int size, int device);
using cuDeviceGetUuid = Status(Uuid* uuid, int device);
using cuDeviceGetUuid_v2 = Status(Uuid* uuid, int device);
using cuDeviceGetPCIBusId = Status(char* text, int size, int device);
using cuDeviceTotalMem_v2 = Status(std::size_t* bytes, int device);
using cuDeviceGetAttribute = Status(int* value, Attribute attribute, int device);
using cuDeviceCanAccessPeer = Status(int* can_access, int device, int peer);
using cuDeviceGetP2PAttribute = Status(int* value, PeerAttribute attribute, int source, int target);
using cuCtxCreate_v2 = Status(Context** context, unsigned flags, int device);
using cuCtxDestroy_v2 = Status(Context* context);
using cuCtxSynchronize = Status();
using cuModuleLoadData = Status(Module** module, const void* image);
using cuModuleGetFunction = Status(Function** function, Module* module, const char* name);
using cuMemAlloc_v2 = Status(Address* address, std::size_t size);
using cuMemcpyHtoD_v2 = Status(Address to, const void* from, std::size_t size);
using cuMemcpyDtoH_v2 = Status(void* to, Address from, std::size_t size);
using cuLaunchKernel = Status(Function* function, unsigned blocks_x, unsigned blocks_y, unsigned blocks_z,
                              unsigned threads_x, unsigned threads_y, unsigned threads_z,
                              unsigned shared_bytes, Stream* stream, void** arguments, void** extra);
using cuGetErrorString = Status(Status error, const char** text);
using cuCheckpointProcessGetState = Status(int pid, ProcessState* state);

}  // namespace stoker::coproc::cuda
