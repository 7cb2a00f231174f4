#include "coproc/survey.h"

#include <algorithm>
#include <array>

#include "coproc/icd.h"

namespace stoker::coproc {
namespace {

constexpr std::array kWellKnownIcds{
    "libnvidia-opencl.so.1",
    "libamdocl64.so",
    "/opt/rocm/lib/libamdocl64.so",
    "libRusticlOpenCL.so.1",
    "/usr/lib/x86_64-linux-gnu/intel-opencl/libigdrcl.so",
    "/usr/lib64/intel-opencl/libigdrcl.so",
};

std::vector<std::string> probe_arguments(const Report& question) {
  constexpr std::array kVerbs{"cuda", "nvml", "opencl", "loader", "host"};
  return {kVerbs.at(raw(question.source)), question.library};
}

std::vector<Report> questions_for(const Variables& environment, Depth depth) {
  std::vector<Report> questions{{.source = Source::kCuda, .library = "libcuda.so.1"},
                                {.source = Source::kNvml, .library = "libnvidia-ml.so.1"},
                                {.source = Source::kHost}};
  const std::vector<Icd> icds = registered_icds(environment);
  for (const Icd& icd : icds) {
    questions.push_back({.source = Source::kOpenCl, .library = icd.library, .icd_files = icd.files});
  }
  // With a single registration there is no order to ask about, and the driver need not start twice.
  const bool several = icds.size() > 1 || (icds.size() == 1 && icds.front().files.size() > 1);
  if (several || depth == Depth::kThorough) {
    questions.push_back({.source = Source::kLoader, .library = "libOpenCL.so.1"});
  }
  for (const char* library : kWellKnownIcds) {
    if (depth == Depth::kThorough && std::ranges::count(icds, library, &Icd::library) == 0) {
      questions.push_back({.source = Source::kOpenCl, .library = library});
    }
  }
  return questions;
}

}  // namespace

Sightings gather(const ProbeOptions& options, Depth depth) {
  const std::vector<Report> questions = questions_for(options.environment, depth);
  std::vector<std::vector<std::string>> requests(questions.size());
  std::ranges::transform(questions, requests.begin(), probe_arguments);

  Sightings sightings{.reports = run_probes(options, requests)};
  for (std::size_t i = 0; i < questions.size(); ++i) {
    sightings.reports[i].source = questions[i].source;
    sightings.reports[i].library = questions[i].library;
    sightings.reports[i].icd_files = questions[i].icd_files;
  }
  const auto filter = options.environment.find("CUDA_VISIBLE_DEVICES");
  if (filter != options.environment.end()) sightings.cuda_visible_devices = filter->second;
  return sightings;
}

}  // namespace stoker::coproc
