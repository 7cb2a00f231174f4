// Makes an OpenCL context, and runs the trial kernel in it.
#include <memory>

#include "coproc/probe/icd_calls.h"
#include "coproc/probe/probes.h"
#include "coproc/probe/trial_kernel.h"

namespace stoker::coproc {
namespace {

constexpr const char* kTrialSource = R"(
__kernel void stoker_trial(__global uint* words) {
  __local uint group[32];
  const uint item = get_global_id(0), lane = get_local_id(0);
  uint x = words[item];
  for (uint round = item == 0 ? 70000 : 16; round > 0; --round) x = (x ^ x >> 15) * 2654435761u + round;
  x += (uint)((float)(x & 1023) * 3.0f + 1.0f);
  x ^= mul_hi(x, 2246822519u);
  group[lane] = x;
  barrier(CLK_LOCAL_MEM_FENCE);
  words[item] = x + 3 * group[lane ^ 31];
})";

/// Each must go before the answer does, or an exclusive card would refuse the next probe.
template <class Object>
auto held(Object* object, cl_int (*release)(Object*)) {
  return std::unique_ptr<Object, cl_int (*)(Object*)>{object, release};
}

void run_opencl_kernel(cl_context context, cl_device_id device, Report& report) {
  const cl_icd_dispatch& cl = table_of(device);
  cl_int status = CL_SUCCESS;
  const char* source = kTrialSource;
  const auto program =
      held(cl.clCreateProgramWithSource(context, 1, &source, nullptr, &status), cl.clReleaseProgram);
  if (status == CL_INVALID_OPERATION || !require({"clCreateProgramWithSource", status}, report)) return;
  status = cl.clBuildProgram(program.get(), 1, &device, "", nullptr, nullptr);
  if (status == CL_COMPILER_NOT_AVAILABLE || !require({"clBuildProgram", status}, report)) return;
  const auto kernel = held(cl.clCreateKernel(program.get(), trial::kName, &status), cl.clReleaseKernel);
  if (!require({"clCreateKernel", status}, report)) return;
  const auto queue = held(cl.clCreateCommandQueue(context, device, 0, &status), cl.clReleaseCommandQueue);
  if (!require({"clCreateCommandQueue", status}, report)) return;
  trial::Words words = trial::input();
  const auto buffer = held(cl.clCreateBuffer(context, CL_MEM_READ_WRITE | CL_MEM_COPY_HOST_PTR, sizeof words,
                                             words.data(), &status),
                           cl.clReleaseMemObject);
  cl_mem argument = buffer.get();
  const std::size_t items = trial::kItems;
  const std::size_t group = trial::kGroup;
  if (require({"clCreateBuffer", status}, report) &&
      require({"clSetKernelArg", cl.clSetKernelArg(kernel.get(), 0, sizeof(cl_mem), &argument)}, report) &&
      require({"clEnqueueNDRangeKernel", cl.clEnqueueNDRangeKernel(queue.get(), kernel.get(), 1, nullptr,
                                                                   &items, &group, 0, nullptr, nullptr)},
              report) &&
      require({"clEnqueueReadBuffer", cl.clEnqueueReadBuffer(queue.get(), argument, CL_TRUE, 0, sizeof words,
                                                             words.data(), 0, nullptr, nullptr)},
              report)) {
    report.wrong_words = trial::count_wrong(words);
  }
}

}  // namespace

Report try_opencl(const std::string& library, int platform, int device, bool with_kernel) {
  Report report;
  const auto platforms = platforms_of(Driver{library, report}, report);
  const auto devices = platform < std::ssize(platforms) ? devices_of(platforms[platform], report)
                                                        : std::vector<cl_device_id>{};
  if (!require({"clGetDeviceIDs", device < std::ssize(devices) ? CL_SUCCESS : CL_DEVICE_NOT_FOUND}, report))
    return report;
  const std::array<cl_context_properties, 3> properties{
      CL_CONTEXT_PLATFORM, reinterpret_cast<cl_context_properties>(platforms[platform]), 0};
  cl_int status = CL_SUCCESS;
  const cl_icd_dispatch& cl = table_of(devices[device]);
  const auto context =
      held(cl.clCreateContext(properties.data(), 1, &devices[device], nullptr, nullptr, &status),
           cl.clReleaseContext);
  if (require({"clCreateContext", status}, report) && with_kernel)
    run_opencl_kernel(context.get(), devices[device], report);
  return report;
}

}  // namespace stoker::coproc
