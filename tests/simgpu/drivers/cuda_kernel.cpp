// libcuda: the kernel of `stoker doctor`. Its PTX is not read: the kernel is known by name, and so is its
// result.
#include <cstring>
#include <map>

#include "../../../coproc/probe/trial_kernel.h"
#include "cuda_state.h"

using namespace simgpu;
using namespace simgpu::cuda;
namespace trial = stoker::coproc::trial;

SIMGPU_EXPORT int cuCtxGetDevice(int* device);

namespace {

std::map<std::uint64_t, trial::Words> stored_words;  // by address

}  // namespace

SIMGPU_EXPORT int cuModuleLoadData(const void** module, const void* image) {
  *module = image;
  return check_initialized();
}

SIMGPU_EXPORT int cuModuleGetFunction(const void** function, const void* module, const char* name) {
  *function = module;
  const bool known =
      std::strcmp(name, trial::kName) == 0 && std::strstr(static_cast<const char*>(module), name);
  return known ? success : not_found;
}

SIMGPU_EXPORT int cuMemcpyHtoD_v2(std::uint64_t to, const void* from, std::size_t size) {
  if (size != sizeof(trial::Words)) return invalid_value;
  std::memcpy(stored_words[to].data(), from, size);
  return success;
}

SIMGPU_EXPORT int cuMemcpyDtoH_v2(void* to, std::uint64_t from, std::size_t size) {
  if (size != sizeof(trial::Words)) return invalid_value;
  std::memcpy(to, stored_words[from].data(), size);
  return success;
}

SIMGPU_EXPORT int cuLaunchKernel(const void*, unsigned blocks, unsigned, unsigned, unsigned threads, unsigned,
                                 unsigned, unsigned, void*, void** arguments, void**) {
  int device = 0;
  if (const int error = cuCtxGetDevice(&device)) return error;
  if (const int error = rig().cuda_fault.strike(Stage::launch)) return error;
  if (threads != trial::kGroup || blocks * threads != trial::kItems) return invalid_value;
  return with_card(device, arguments, [&](const Card& card) {
    trial::Words& words = stored_words[*static_cast<std::uint64_t*>(arguments[0])];
    words = trial::result_of(words);
    if (card.miscomputes) words.back() ^= 1;
    return success;
  });
}
