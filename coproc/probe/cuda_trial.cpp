// Makes a CUDA context, and runs the trial kernel in it. The driver compiles the PTX for whatever card it
// has, so that neither the build nor the host needs a toolkit.
#include "coproc/probe/cuda_abi.h"
#include "coproc/probe/probes.h"
#include "coproc/probe/trial_kernel.h"

namespace stoker::coproc {
namespace {

constexpr const char* kTrialPtx = R"(
.version 6.0
.target sm_30
.address_size 64

.visible .entry stoker_trial(.param .u64 words) {
  .shared .align 4 .b8 group[128];
  .reg .u32 %item, %lane, %x, %round, %t, %base;
  .reg .u64 %word, %offset;
  .reg .f32 %real;
  .reg .pred %p;

  mov.u32 %lane, %tid.x;
  mov.u32 %t, %ctaid.x;
  mad.lo.u32 %item, %t, 32, %lane;
  ld.param.u64 %word, [words];
  cvta.to.global.u64 %word, %word;
  mul.wide.u32 %offset, %item, 4;
  add.u64 %word, %word, %offset;
  ld.global.u32 %x, [%word];

  setp.eq.u32 %p, %item, 0;
  selp.u32 %round, 70000, 16, %p;
again:
  shr.u32 %t, %x, 15;
  xor.b32 %x, %x, %t;
  mad.lo.u32 %x, %x, 0x9e3779b1, %round;
  sub.u32 %round, %round, 1;
  setp.ne.u32 %p, %round, 0;
  @%p bra again;

  and.b32 %t, %x, 1023;
  cvt.rn.f32.u32 %real, %t;
  fma.rn.f32 %real, %real, 0f40400000, 0f3F800000;
  cvt.rzi.u32.f32 %t, %real;
  add.u32 %x, %x, %t;
  mul.hi.u32 %t, %x, 0x85ebca77;
  xor.b32 %x, %x, %t;

  mov.u32 %base, group;
  mad.lo.u32 %t, %lane, 4, %base;
  st.shared.u32 [%t], %x;
  bar.sync 0;
  xor.b32 %t, %lane, 31;
  mad.lo.u32 %t, %t, 4, %base;
  ld.shared.u32 %t, [%t];
  mad.lo.u32 %x, %t, 3, %x;
  st.global.u32 [%word], %x;
  ret;
}
)";

void run_cuda_kernel(const Driver& driver, Report& report) {
  if (driver.find<cuda::cuModuleLoadData>("cuModuleLoadData") == nullptr) return;
  cuda::Module* module = nullptr;
  cuda::Function* kernel = nullptr;
  cuda::Address buffer = 0;
  std::array<void*, 1> arguments{&buffer};
  trial::Words words = trial::input();
  if (require(STOKER_CALL(driver, cuda, cuModuleLoadData, &module, kTrialPtx), report) &&
      require(STOKER_CALL(driver, cuda, cuModuleGetFunction, &kernel, module, trial::kName), report) &&
      require(STOKER_CALL(driver, cuda, cuMemAlloc_v2, &buffer, sizeof words), report) &&
      require(STOKER_CALL(driver, cuda, cuMemcpyHtoD_v2, buffer, words.data(), sizeof words), report) &&
      require(STOKER_CALL(driver, cuda, cuLaunchKernel, kernel, trial::kItems / trial::kGroup, 1U, 1U,
                          trial::kGroup, 1U, 1U, 0U, nullptr, arguments.data(), nullptr),
              report) &&
      require(STOKER_CALL(driver, cuda, cuCtxSynchronize), report) &&
      require(STOKER_CALL(driver, cuda, cuMemcpyDtoH_v2, words.data(), buffer, sizeof words), report)) {
    report.wrong_words = trial::count_wrong(words);
  }
}

}  // namespace

Report try_cuda(int ordinal, bool with_kernel) {
  Report report;
  const Driver driver{"libcuda.so.1", report};
  int device = 0;
  cuda::Context* context = nullptr;
  if (require(STOKER_CALL(driver, cuda, cuInit, 0U), report) &&
      require(STOKER_CALL(driver, cuda, cuDeviceGet, &device, ordinal), report) &&
      require(STOKER_CALL(driver, cuda, cuCtxCreate_v2, &context, 0U, device), report)) {
    if (with_kernel) run_cuda_kernel(driver, report);
    STOKER_CALL(driver, cuda, cuCtxDestroy_v2, context);
  }
  return report;
}

}  // namespace stoker::coproc
