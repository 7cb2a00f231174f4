// libcuda: contexts and memory accounting. cuda_kernel.cpp has the one kernel that runs.
#include <algorithm>
#include <map>
#include <mutex>

#include "cuda_state.h"
#include "occupancy.h"

using namespace simgpu;
using namespace simgpu::cuda;

struct Context {
  int device;
  const Card* card;
  bool legacy;  // made by the unversioned cuCtxCreate, which the _v2 memory calls refuse
  std::unique_ptr<Occupancy> occupancy;
  int primary_references = 0;
  std::map<std::uint64_t, std::uint64_t> allocations{};  // address -> size
};

namespace {

std::recursive_mutex mutex;
std::vector<std::unique_ptr<Context>> contexts;
std::uint64_t next_address = 1 << 20;
thread_local std::vector<Context*> stack;

bool is_live(const Context* context) {
  return std::ranges::count(contexts, context, &std::unique_ptr<Context>::get) != 0;
}

Context* primary_of(int device) {
  for (const auto& context : contexts)
    if (context->device == device && context->primary_references > 0) return context.get();
  return nullptr;
}

int open_context(Context** result, int device, bool legacy) {
  return with_card(device, result, [&](const Card& card) {
    auto occupancy = Occupancy::acquire(card);
    if (!occupancy) return card.compute_mode == ComputeMode::prohibited ? unknown : device_unavailable;
    serve_checkpoint_calls();
    const std::lock_guard lock(mutex);
    contexts.emplace_back(new Context{device, &card, legacy, std::move(occupancy)});
    *result = contexts.back().get();
    return success;
  });
}

int create(Context** result, int device, bool legacy = false) {
  if (const int error = open_context(result, device, legacy)) return error;
  stack.push_back(*result);
  return success;
}

template <class Action>
int with_context(Context* context, Action action) {
  if (const int error = check_initialized()) return error;
  const std::lock_guard lock(mutex);
  return is_live(context) ? static_cast<int>(action(*context)) : invalid_context;
}

Context* current() { return stack.empty() ? nullptr : stack.back(); }

std::uint64_t free_bytes(const Card& card) {
  std::uint64_t used = card.used_bytes();
  for (const auto& context : contexts)
    if (context->card == &card)
      for (const auto& [address, size] : context->allocations) used += size;
  return card.memory_bytes - used;
}

// `Size` is 32 bits wide in the legacy entry points.
template <class Size, class Action>
int with_memory(Action action) {
  return with_context(current(), [&](Context& context) {
    return context.legacy == (sizeof(Size) == 4) ? action(context) : invalid_context;
  });
}

template <class Size>
int memory_info(Size* free, Size* total) {
  return with_memory<Size>([&](Context& context) {
    const std::uint64_t limit = static_cast<Size>(-1);
    if (free) *free = std::min(free_bytes(*context.card), limit);
    if (total) *total = std::min(context.card->memory_bytes, limit);
    return success;
  });
}

template <class Size>
int allocate(Size* address, Size size) {
  return with_memory<Size>([&](Context& context) {
    if (!address || size == 0) return invalid_value;
    if (size > free_bytes(*context.card)) return out_of_memory;
    *address = next_address += 512;
    context.allocations[*address] = size;
    return success;
  });
}

template <class Size>
int release(Size address) {
  return with_memory<Size>(
      [&](Context& context) { return context.allocations.erase(address) ? success : invalid_value; });
}

}  // namespace

std::recursive_mutex& cuda::context_mutex() { return mutex; }

void cuda::leave_cards() {
  for (const auto& context : contexts) context->occupancy.reset();
}

int cuda::return_to_cards() {
  const Rig now = read_rig();
  for (const auto& context : contexts) {
    const Card& card = now.card(context->card->id);
    if (card.used_bytes() + now.context_bytes > card.memory_bytes) return out_of_memory;
    context->occupancy = Occupancy::acquire(card);
    if (!context->occupancy) return device_unavailable;
  }
  return success;
}

SIMGPU_EXPORT int cuCtxCreate(Context** out, unsigned, int device) { return create(out, device, true); }
SIMGPU_EXPORT int cuCtxCreate_v2(Context** out, unsigned, int device) { return create(out, device); }
SIMGPU_EXPORT int cuCtxCreate_v3(Context** out, void*, int, unsigned, int device) {
  return create(out, device);
}
SIMGPU_EXPORT int cuCtxCreate_v4(Context** out, void*, unsigned, int device) { return create(out, device); }

SIMGPU_EXPORT int cuCtxDestroy_v2(Context* context) {
  return with_context(context, [&](Context&) {
    std::erase(stack, context);
    std::erase_if(contexts, [&](const auto& owned) { return owned.get() == context; });
    return success;
  });
}

SIMGPU_EXPORT int cuCtxPushCurrent_v2(Context* context) {
  return with_context(context, [&](Context&) {
    stack.push_back(context);
    return success;
  });
}

SIMGPU_EXPORT int cuCtxPopCurrent_v2(Context** popped) {
  return with_context(current(), [&](Context& context) {
    if (popped) *popped = &context;
    stack.pop_back();
    return success;
  });
}

SIMGPU_EXPORT int cuCtxSetCurrent(Context* context) {
  if (const int error = check_initialized()) return error;
  if (!stack.empty()) stack.pop_back();
  return context ? cuCtxPushCurrent_v2(context) : success;
}

SIMGPU_EXPORT int cuCtxGetCurrent(Context** context) {
  if (const int error = check_initialized()) return error;
  if (!context) return invalid_value;
  *context = current();
  return success;
}

SIMGPU_EXPORT int cuCtxGetDevice(int* device) {
  return with_context(current(), [&](Context& context) {
    return report(context.device, device, [&](const Card&) { return context.device; });
  });
}

SIMGPU_EXPORT int cuCtxSynchronize() {
  return with_context(current(), [](Context&) { return success; });
}

SIMGPU_EXPORT int cuDevicePrimaryCtxRetain(Context** context, int device) {
  if (!context) return invalid_value;
  const std::lock_guard lock(mutex);
  *context = primary_of(device);
  if (const int error = *context ? check_initialized() : open_context(context, device, false)) return error;
  ++(*context)->primary_references;
  return success;
}

SIMGPU_EXPORT int cuDevicePrimaryCtxRelease_v2(int device) {
  const std::lock_guard lock(mutex);
  return with_context(primary_of(device), [](Context& context) {
    return --context.primary_references == 0 ? cuCtxDestroy_v2(&context) : success;
  });
}

SIMGPU_EXPORT int cuDevicePrimaryCtxReset_v2(int device) {
  const std::lock_guard lock(mutex);
  if (Context* context = primary_of(device)) context->allocations.clear();
  const Card* card = nullptr;
  return look_up(device, card);
}

SIMGPU_EXPORT int cuDevicePrimaryCtxSetFlags_v2(int device, unsigned) {
  const Card* card = nullptr;
  return look_up(device, card);
}

SIMGPU_EXPORT int cuDevicePrimaryCtxGetState(int device, unsigned* flags, int* active) {
  const std::lock_guard lock(mutex);
  if (flags) *flags = 0;
  return report(device, active, [&](const Card&) { return primary_of(device) != nullptr; });
}

SIMGPU_EXPORT int cuMemGetInfo(unsigned* free, unsigned* total) { return memory_info(free, total); }
SIMGPU_EXPORT int cuMemGetInfo_v2(std::size_t* free, std::size_t* total) { return memory_info(free, total); }
SIMGPU_EXPORT int cuMemAlloc(unsigned* address, unsigned size) { return allocate(address, size); }
SIMGPU_EXPORT int cuMemAlloc_v2(std::size_t* address, std::size_t size) { return allocate(address, size); }
SIMGPU_EXPORT int cuMemFree(unsigned address) { return release(address); }
SIMGPU_EXPORT int cuMemFree_v2(std::size_t address) { return release(address); }

SIMGPU_ALIAS(cuCtxDestroy, cuCtxDestroy_v2);
SIMGPU_ALIAS(cuCtxPushCurrent, cuCtxPushCurrent_v2);
SIMGPU_ALIAS(cuCtxPopCurrent, cuCtxPopCurrent_v2);
SIMGPU_ALIAS(cuDevicePrimaryCtxRelease, cuDevicePrimaryCtxRelease_v2);
SIMGPU_ALIAS(cuDevicePrimaryCtxReset, cuDevicePrimaryCtxReset_v2);
SIMGPU_ALIAS(cuDevicePrimaryCtxSetFlags, cuDevicePrimaryCtxSetFlags_v2);
