#include "coproc/survey.h"

#include <algorithm>
#include <array>

#include "base/text.h"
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

/// One for each device that the ICD may show: the owner's own, if there is such a list.
std::vector<std::string> masks_to_try(const Report& icd, const Variables& environment) {
  std::vector<std::string> masks;
  const auto has_gpu = [](const Listing& platform) {
    return std::ranges::count(platform.devices, DeviceKind::kGpu, &Sighting::kind) > 0;
  };
  if (icd.icd_files.empty() || std::ranges::count_if(icd.listings, has_gpu) < 2) return masks;
  const auto own = environment.find(kAffinityMask);
  if (own != environment.end() && !own->second.empty() && own->second != "default") {
    for (const std::string_view mask : split(own->second, ',')) masks.emplace_back(mask);
    return masks;
  }
  for (const Listing& platform : icd.listings) {
    for (std::size_t i = 0; i < platform.devices.size(); ++i) masks.push_back(std::to_string(masks.size()));
  }
  return masks;
}

void note_mask(Report& icd, const std::string& mask, const Sighting& shown) {
  for (Listing& platform : icd.listings) {
    for (Sighting& seen : platform.devices) {
      if (!seen.affinity_mask.empty() || seen.name != shown.name || seen.pci != shown.pci ||
          seen.uuid != shown.uuid)
        continue;
      seen.affinity_mask = mask;
      seen.masked_index = shown.index;
      return;
    }
  }
}

/// Intel's ICD has a platform for each family of GPU. The mask counts in another order than they do, which
/// has changed between releases, so the driver is asked what each number leaves.
void find_masks(Report& icd, const ProbeOptions& options) {
  std::vector<std::vector<std::string>> requests;
  for (const std::string& mask : masks_to_try(icd, options.environment))
    requests.push_back({"opencl", icd.library, mask});
  if (requests.empty()) return;
  const std::vector<Report> answers = run_probes(options, requests);
  for (std::size_t i = 0; i < answers.size(); ++i) {
    if (answers[i].shortage != Shortage::kNone) {
      icd = {.source = icd.source,
             .library = icd.library,
             .icd_files = icd.icd_files,
             .outcome = answers[i].outcome,
             .detail = answers[i].detail,
             .shortage = answers[i].shortage};
      return;
    }
    if (answers[i].listings.size() != 1) continue;
    for (const Sighting& shown : answers[i].listings.front().devices)
      note_mask(icd, requests[i].back(), shown);
  }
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
    find_masks(sightings.reports[i], options);
  }
  const auto filter = options.environment.find("CUDA_VISIBLE_DEVICES");
  if (filter != options.environment.end()) sightings.cuda_visible_devices = filter->second;
  return sightings;
}

}  // namespace stoker::coproc
