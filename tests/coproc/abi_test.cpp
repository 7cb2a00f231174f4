// Holds the probe's own declarations against NVIDIA's headers, where those are installed.
#include <gtest/gtest.h>

#include <type_traits>
#include <vector>

#include "coproc/probe/cuda_abi.h"
#include "coproc/probe/nvml_abi.h"

#if __has_include(<cuda.h>)
#include <cuda.h>
#include <cudaTypedefs.h>
#endif
#if __has_include(<nvml.h>)
#define NVML_NO_UNVERSIONED_FUNC_DEFS
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
#include <nvml.h>
#endif

namespace stoker::coproc {
namespace {

/// The size of a value, with 1000 more for each pointer on the way to it. An opaque struct has none.
template <class T>
std::size_t abi_shape() {
  if constexpr (std::is_pointer_v<T>) {
    return 1000 + abi_shape<std::remove_pointer_t<T>>();
  } else if constexpr (requires {
                         requires std::is_object_v<T>;
                         sizeof(T);
                       }) {
    return sizeof(T);
  } else {
    return 0;
  }
}

template <class Returned, class... Arguments>
std::vector<std::size_t> call_shape(Returned (* /*function*/)(Arguments...)) {
  return {abi_shape<Returned>(), abi_shape<Arguments>()...};
}

#define SAME_TYPE(ours, theirs) \
  EXPECT_EQ(call_shape(std::add_pointer_t<ours>{}), call_shape(static_cast<theirs>(nullptr)))
#define SAME_CALL(api, name) SAME_TYPE(api::name, decltype(&::name))
#define SAME_NUMBER(ours, theirs) EXPECT_EQ(static_cast<long>(ours), static_cast<long>(theirs))

TEST(Abi, AgreesWithCudaHeader) {
#if defined(CUDA_VERSION) && CUDA_VERSION >= 11070
  SAME_CALL(cuda, cuInit);
  SAME_CALL(cuda, cuDriverGetVersion);
  SAME_CALL(cuda, cuDeviceGetCount);
  SAME_CALL(cuda, cuDeviceGet);
  SAME_CALL(cuda, cuDeviceGetName);
  SAME_CALL(cuda, cuDeviceGetUuid_v2);
  SAME_CALL(cuda, cuDeviceGetPCIBusId);
  SAME_CALL(cuda, cuDeviceTotalMem_v2);
  SAME_CALL(cuda, cuDeviceGetAttribute);
  SAME_CALL(cuda, cuDeviceCanAccessPeer);
  SAME_CALL(cuda, cuDeviceGetP2PAttribute);
  SAME_CALL(cuda, cuCtxDestroy_v2);
  SAME_TYPE(cuda::cuCtxCreate_v2, PFN_cuCtxCreate_v3020);
  SAME_TYPE(cuda::cuDeviceGetUuid, PFN_cuDeviceGetUuid_v9020);
  SAME_CALL(cuda, cuGetErrorString);
  SAME_TYPE(cuda::cuCtxSynchronize, PFN_cuCtxSynchronize_v2000);
  SAME_CALL(cuda, cuModuleLoadData);
  SAME_CALL(cuda, cuModuleGetFunction);
  SAME_CALL(cuda, cuMemAlloc_v2);
  SAME_CALL(cuda, cuMemcpyHtoD_v2);
  SAME_CALL(cuda, cuMemcpyDtoH_v2);
  SAME_CALL(cuda, cuLaunchKernel);
#if CUDA_VERSION >= 12080
  SAME_CALL(cuda, cuCheckpointProcessGetState);
  SAME_TYPE(cuda::CheckpointStep<cuda::LockArguments>, decltype(&cuCheckpointProcessLock));
  SAME_TYPE(cuda::CheckpointStep<cuda::NoArguments>, decltype(&cuCheckpointProcessCheckpoint));
  SAME_TYPE(cuda::CheckpointStep<cuda::NoArguments>, decltype(&cuCheckpointProcessRestore));
  SAME_TYPE(cuda::CheckpointStep<cuda::NoArguments>, decltype(&cuCheckpointProcessUnlock));
  SAME_NUMBER(cuda::kLocked, CU_PROCESS_STATE_LOCKED);
  SAME_NUMBER(cuda::kCheckpointed, CU_PROCESS_STATE_CHECKPOINTED);
  SAME_NUMBER(cuda::kFailed, CU_PROCESS_STATE_FAILED);
#endif
  SAME_NUMBER(cuda::kOutOfMemory, CUDA_ERROR_OUT_OF_MEMORY);
  SAME_NUMBER(cuda::kNotInitialized, CUDA_ERROR_NOT_INITIALIZED);
  SAME_NUMBER(cuda::kNotSupported, CUDA_ERROR_NOT_SUPPORTED);
  SAME_NUMBER(cuda::kSuccess, CUDA_SUCCESS);
  SAME_NUMBER(cuda::kStubLibrary, CUDA_ERROR_STUB_LIBRARY);
  SAME_NUMBER(cuda::kDeviceUnavailable, CUDA_ERROR_DEVICE_UNAVAILABLE);
  SAME_NUMBER(cuda::kNoDevice, CUDA_ERROR_NO_DEVICE);
  SAME_NUMBER(cuda::kNotPermitted, CUDA_ERROR_NOT_PERMITTED);
  SAME_NUMBER(cuda::kSystemNotReady, CUDA_ERROR_SYSTEM_NOT_READY);
  SAME_NUMBER(cuda::kSystemDriverMismatch, CUDA_ERROR_SYSTEM_DRIVER_MISMATCH);
  SAME_NUMBER(cuda::kCompatNotSupportedOnDevice, CUDA_ERROR_COMPAT_NOT_SUPPORTED_ON_DEVICE);
  SAME_NUMBER(cuda::kPerformanceRank, CU_DEVICE_P2P_ATTRIBUTE_PERFORMANCE_RANK);
  SAME_NUMBER(cuda::kNativeAtomics, CU_DEVICE_P2P_ATTRIBUTE_NATIVE_ATOMIC_SUPPORTED);
  SAME_NUMBER(cuda::kProhibited, CU_COMPUTEMODE_PROHIBITED);
  SAME_NUMBER(cuda::kExclusiveProcess, CU_COMPUTEMODE_EXCLUSIVE_PROCESS);
  SAME_NUMBER(cuda::kClockKhz, CU_DEVICE_ATTRIBUTE_CLOCK_RATE);
  SAME_NUMBER(cuda::kMultiprocessors, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
  SAME_NUMBER(cuda::kKernelTimeout, CU_DEVICE_ATTRIBUTE_KERNEL_EXEC_TIMEOUT);
  SAME_NUMBER(cuda::kIntegrated, CU_DEVICE_ATTRIBUTE_INTEGRATED);
  SAME_NUMBER(cuda::kCanMapHostMemory, CU_DEVICE_ATTRIBUTE_CAN_MAP_HOST_MEMORY);
  SAME_NUMBER(cuda::kComputeMode, CU_DEVICE_ATTRIBUTE_COMPUTE_MODE);
  SAME_NUMBER(cuda::kCopyEngines, CU_DEVICE_ATTRIBUTE_ASYNC_ENGINE_COUNT);
  SAME_NUMBER(cuda::kCapabilityMajor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR);
  SAME_NUMBER(cuda::kCapabilityMinor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
  SAME_NUMBER(cuda::kSingleToDoubleRatio, CU_DEVICE_ATTRIBUTE_SINGLE_TO_DOUBLE_PRECISION_PERF_RATIO);
  SAME_NUMBER(cuda::kPageableMemoryAccess, CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS);
  SAME_NUMBER(cuda::kRdmaWithVmm, CU_DEVICE_ATTRIBUTE_GPU_DIRECT_RDMA_WITH_CUDA_VMM_SUPPORTED);
  SAME_NUMBER(cuda::kRdma, CU_DEVICE_ATTRIBUTE_GPU_DIRECT_RDMA_SUPPORTED);
  SAME_NUMBER(cuda::kDmaBuf, CU_DEVICE_ATTRIBUTE_DMA_BUF_SUPPORTED);
#else
  GTEST_SKIP() << "cuda.h is not installed";
#endif
}

TEST(Abi, AgreesWithNvmlHeader) {
#if defined(NVML_API_VERSION) && NVML_API_VERSION >= 12
  SAME_CALL(nvml, nvmlInit_v2);
  SAME_CALL(nvml, nvmlSystemGetDriverVersion);
  SAME_CALL(nvml, nvmlDeviceGetCount_v2);
  SAME_CALL(nvml, nvmlDeviceGetHandleByIndex_v2);
  SAME_CALL(nvml, nvmlDeviceGetHandleByUUID);
  SAME_CALL(nvml, nvmlDeviceGetName);
  SAME_CALL(nvml, nvmlDeviceGetUUID);
  SAME_CALL(nvml, nvmlDeviceGetPciInfo_v3);
  SAME_CALL(nvml, nvmlDeviceGetMemoryInfo);
  SAME_CALL(nvml, nvmlDeviceGetMemoryInfo_v2);
  SAME_CALL(nvml, nvmlDeviceGetComputeMode);
  SAME_CALL(nvml, nvmlDeviceGetDisplayActive);
  SAME_CALL(nvml, nvmlDeviceGetCudaComputeCapability);
  SAME_CALL(nvml, nvmlDeviceGetNumGpuCores);
  SAME_CALL(nvml, nvmlDeviceGetMaxClockInfo);
  SAME_CALL(nvml, nvmlDeviceGetMigMode);
  SAME_CALL(nvml, nvmlDeviceGetMaxMigDeviceCount);
  SAME_CALL(nvml, nvmlDeviceGetMigDeviceHandleByIndex);
  SAME_CALL(nvml, nvmlDeviceGetDeviceHandleFromMigDeviceHandle);
  SAME_CALL(nvml, nvmlDeviceGetAttributes_v2);
  SAME_CALL(nvml, nvmlDeviceGetNvLinkState);
  SAME_CALL(nvml, nvmlDeviceGetNvLinkRemotePciInfo_v2);
  SAME_CALL(nvml, nvmlDeviceGetTemperature);
  SAME_CALL(nvml, nvmlDeviceGetPowerUsage);
  SAME_CALL(nvml, nvmlDeviceGetTotalEnergyConsumption);
  SAME_CALL(nvml, nvmlDeviceGetUtilizationRates);
  SAME_CALL(nvml, nvmlDeviceGetComputeRunningProcesses_v3);
  SAME_CALL(nvml, nvmlDeviceGetGraphicsRunningProcesses_v3);
  SAME_CALL(nvml, nvmlDeviceGetMPSComputeRunningProcesses_v3);
  SAME_CALL(nvml, nvmlDeviceGetFieldValues);
  SAME_NUMBER(offsetof(nvml::FieldValue, field), offsetof(nvmlFieldValue_t, fieldId));
  SAME_NUMBER(offsetof(nvml::FieldValue, status), offsetof(nvmlFieldValue_t, nvmlReturn));
  SAME_NUMBER(offsetof(nvml::FieldValue, value), offsetof(nvmlFieldValue_t, value));
  SAME_CALL(nvml, nvmlEventSetCreate);
  SAME_CALL(nvml, nvmlDeviceGetSupportedEventTypes);
  SAME_CALL(nvml, nvmlDeviceRegisterEvents);
  SAME_CALL(nvml, nvmlEventSetWait_v2);
  SAME_NUMBER(offsetof(nvml::Event, type), offsetof(nvmlEventData_t, eventType));
  SAME_NUMBER(offsetof(nvml::Event, xid), offsetof(nvmlEventData_t, eventData));
  SAME_NUMBER(nvml::kDoubleBitError, nvmlEventTypeDoubleBitEccError);
  SAME_NUMBER(nvml::kXid, nvmlEventTypeXidCriticalError);
#if NVML_API_VERSION >= 13
  SAME_NUMBER(nvml::kUnavailable, nvmlEventTypeGpuUnavailableError);
  SAME_NUMBER(nvml::kSingleBitStorm, nvmlEventTypeSingleBitEccErrorStorm);
  SAME_NUMBER(nvml::kRetirementFailure, nvmlEventTypeDramRetirementFailure);
  SAME_NUMBER(nvml::kNonFatalPoison, nvmlEventTypeNonFatalPoisonError);
  SAME_NUMBER(nvml::kFatalPoison, nvmlEventTypeFatalPoisonError);
  SAME_NUMBER(nvml::kRecoveryAction, nvmlEventTypeGpuRecoveryAction);
  SAME_NUMBER(nvml::kRecoveryActionField, NVML_FI_DEV_GET_GPU_RECOVERY_ACTION);
  SAME_NUMBER(nvml::kNoRecovery, NVML_GPU_RECOVERY_ACTION_NONE);
  SAME_NUMBER(nvml::kReset, NVML_GPU_RECOVERY_ACTION_GPU_RESET);
  SAME_NUMBER(nvml::kReboot, NVML_GPU_RECOVERY_ACTION_NODE_REBOOT);
  SAME_NUMBER(nvml::kDrainPeers, NVML_GPU_RECOVERY_ACTION_DRAIN_P2P);
  SAME_NUMBER(nvml::kDrainAndReset, NVML_GPU_RECOVERY_ACTION_DRAIN_AND_RESET);
#endif
  SAME_NUMBER(nvml::kTimeout, NVML_ERROR_TIMEOUT);
  SAME_NUMBER(nvml::kCardIsLost, NVML_ERROR_GPU_IS_LOST);
  SAME_NUMBER(nvml::kResetRequired, NVML_ERROR_RESET_REQUIRED);
  SAME_NUMBER(nvml::kSuccess, NVML_SUCCESS);
  SAME_NUMBER(nvml::kNoPermission, NVML_ERROR_NO_PERMISSION);
  SAME_NUMBER(nvml::kInsufficientSize, NVML_ERROR_INSUFFICIENT_SIZE);
  SAME_NUMBER(nvml::kDriverNotLoaded, NVML_ERROR_DRIVER_NOT_LOADED);
  SAME_NUMBER(nvml::kOperatingSystem, NVML_ERROR_OPERATING_SYSTEM);
  SAME_NUMBER(nvml::kVersionMismatch, NVML_ERROR_LIB_RM_VERSION_MISMATCH);
  SAME_NUMBER(nvml::kSmClock, NVML_CLOCK_SM);
  SAME_NUMBER(nvml::kGpuSensor, NVML_TEMPERATURE_GPU);
  SAME_NUMBER(nvml::MemoryV2{}.version, nvmlMemory_v2);
  SAME_NUMBER(cuda::kProhibited, NVML_COMPUTEMODE_PROHIBITED);
  SAME_NUMBER(cuda::kExclusiveProcess, NVML_COMPUTEMODE_EXCLUSIVE_PROCESS);
  SAME_NUMBER(offsetof(nvml::PciInfo, bus_id), offsetof(nvmlPciInfo_t, busId));
  SAME_NUMBER(offsetof(nvml::MemoryV2, free), offsetof(nvmlMemory_v2_t, free));
  SAME_NUMBER(offsetof(nvml::MemoryV2, reserved), offsetof(nvmlMemory_v2_t, reserved));
  SAME_NUMBER(offsetof(nvml::Process, memory), offsetof(nvmlProcessInfo_t, usedGpuMemory));
  SAME_NUMBER(sizeof(nvml::ProcessV1), sizeof(nvmlProcessInfo_v1_t));
#else
  GTEST_SKIP() << "nvml.h is not installed";
#endif
}

}  // namespace
}  // namespace stoker::coproc
