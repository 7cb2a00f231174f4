// libFuzzer's way in. STOKER_FUZZ_TARGET names the target.
#include <algorithm>
#include <cstdint>

#include "tests/fuzz/targets/targets.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace stoker::fuzz;
  static const char* const name = std::getenv("STOKER_FUZZ_TARGET");
  static const Target* const target =
      std::ranges::find(kTargets, std::string_view{name == nullptr ? "" : name}, &Target::name);
  promise(target != std::end(kTargets), "STOKER_FUZZ_TARGET names a folder of tests/fuzz/corpus");
  target->check({reinterpret_cast<const char*>(data), size});
  return 0;
}
