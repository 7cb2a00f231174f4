// Opening, closing and switching contexts.
#include <map>
#include <mutex>

#include "api/cuda/driver.h"
#include "api/cuda/find.h"
#include "api/support/identity.h"

// cuda.h gives cuCtxCreate different arguments from one toolkit to the next, but every driver has this one.
extern "C" CUresult cuCtxCreate_v2(CUcontext* context, unsigned flags, CUdevice device);  // NOLINT

namespace stoker::api {
namespace {

// A primary context is given back through its device, and an own one is destroyed.
struct OpenContexts {
  std::mutex mutex;
  std::multimap<CUcontext, std::optional<CUdevice>> primary_of;
};

OpenContexts& open_contexts() {
  static auto& contexts =
      *new OpenContexts;  // An app's static Context is closed after statics like this die.
  return contexts;
}

CUcontext make_context(CUdevice device, const stoker_cuda_options& options) {
  const unsigned flags = options.spin != 0 ? CU_CTX_SCHED_SPIN : CU_CTX_SCHED_BLOCKING_SYNC;
  CUcontext context = nullptr;
  if (options.own_context != 0) {
    STOKER_CALL(cuCtxCreate_v2, &context, flags, device);
    check(stoker_cuda_pop());
  } else {
    STOKER_CALL(cuDevicePrimaryCtxSetFlags, device, flags);
    STOKER_CALL(cuDevicePrimaryCtxRetain, &context, device);
  }
  const std::lock_guard lock{open_contexts().mutex};
  open_contexts().primary_of.emplace(context,
                                     options.own_context != 0 ? std::nullopt : std::optional{device});
  return context;
}

void check_free_memory(CUcontext context, const stoker_device& card, std::uint64_t needed) {
  const Pushed current{context};
  std::size_t available = 0;
  std::size_t total = 0;
  STOKER_CALL(cuMemGetInfo, &available, &total);
  require_memory(card, available, needed);
}

}  // namespace
}  // namespace stoker::api

stoker_status stoker_cuda_open(size_t device, const stoker_cuda_options* options, CUcontext* context) {
  using namespace stoker::api;
  return guard([&] {
    require(context != nullptr, "stoker_cuda_open() needs somewhere to put the context");
    const stoker_cuda_options wanted = read_sized(options);
    std::unique_ptr<CUctx_st, decltype(&stoker_cuda_close)> made{
        make_context(find_cuda_device(device, wanted), wanted), stoker_cuda_close};
    if (wanted.memory_bytes > 0)
      check_free_memory(made.get(), *stoker_device_at(device), wanted.memory_bytes);
    STOKER_CALL(cuCtxSetCurrent, made.get());
    *context = made.release();
  });
}

stoker_status stoker_cuda_close(CUcontext context) {
  using namespace stoker::api;
  return guard([&] {
    std::unique_lock lock{open_contexts().mutex};
    const auto entry = open_contexts().primary_of.extract(context);
    const bool last = !open_contexts().primary_of.contains(context);
    lock.unlock();
    require(!entry.empty(), "this context is not one that stoker_cuda_open() made, or is closed");
    CUcontext current = nullptr;
    STOKER_CALL(cuCtxGetCurrent, &current);
    if (last && current == context) STOKER_CALL(cuCtxSetCurrent, nullptr);
    if (entry.mapped()) {
      STOKER_CALL(cuDevicePrimaryCtxRelease, *entry.mapped());
    } else {
      STOKER_CALL(cuCtxDestroy, context);
    }
  });
}

stoker_status stoker_cuda_push(CUcontext context) {
  return stoker::api::guard([&] { STOKER_CALL(cuCtxPushCurrent, context); });
}

stoker_status stoker_cuda_pop() {
  return stoker::api::guard([] {
    CUcontext popped = nullptr;
    STOKER_CALL(cuCtxPopCurrent, &popped);
  });
}
