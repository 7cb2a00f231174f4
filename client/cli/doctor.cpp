#include "client/cli/doctor.h"

#include <array>
#include <memory>
#include <nlohmann/json.hpp>

#include "base/text.h"
#include "client/cli/device_report.h"
#include "coproc/doctor.h"
#include "coproc/trials.h"

namespace stoker::client {
namespace {

struct DoctorFlags {
  SightingFlags source;
  bool json = false;
  std::string cuda;
};

struct Examination {
  coproc::Inventory inventory;
  std::vector<coproc::RouteTrial> contexts;
  std::vector<coproc::Trouble> problems;
};

Result<int> runtime_to_fit(const std::string& text) {
  if (text.empty()) return coproc::built_cuda_runtime();
  const auto parts = split(text, '.');
  const auto major = parse_integer(parts.front()).value_or(0);
  const auto minor = parts.size() > 1 ? parse_integer(parts[1]).value_or(-1) : 0;
  if (major < 1 || major > 99 || minor < 0 || minor > 99)
    return fail("--cuda takes a version such as 12.4, not \"{}\"", text);
  return static_cast<int>(1000 * major + 10 * minor);
}

const char* context_outcome(const coproc::RouteTrial& trial) {
  return trial.made ? "ok" : trial.trouble ? "failed" : "busy";
}

const char* kernel_outcome(const coproc::RouteTrial& trial) {
  return std::array{"not_run", "right", "wrong", "failed"}.at(raw(trial.kernel));
}

void print_examination_json(const Examination& found) {
  constexpr std::array kCauses{"no_device",          "no_permission", "driver_too_old", "version_mismatch",
                               "no_kernel_driver",   "not_ready",     "bad_library",    "driver_fault",
                               "icd_not_registered", "unusable",      "no_context",     "kernel_failed",
                               "wrong_result"};
  auto problems = nlohmann::ordered_json::array();
  for (const auto& trouble : found.problems) {
    problems.push_back(
        {{"cause", kCauses.at(raw(trouble.cause))}, {"problem", trouble.problem}, {"mend", trouble.mend}});
  }
  auto contexts = nlohmann::ordered_json::array();
  for (const auto& trial : found.contexts) {
    contexts.push_back({{"device", to_string(trial.device)},
                        {"driver", trial.driver},
                        {"result", context_outcome(trial)},
                        {"kernel", kernel_outcome(trial)}});
  }
  const nlohmann::ordered_json document{{"problems", problems}, {"contexts", contexts}};
  fmt::print("{}\n", document.dump(2, ' ', false, nlohmann::ordered_json::error_handler_t::replace));
}

void print_examination(const Examination& found) {
  fmt::print("{}", device_table(found.inventory.devices));
  std::vector<std::vector<std::string>> rows{{"ID", "THROUGH", "CONTEXT", "KERNEL"}};
  for (const auto& device : found.inventory.devices) {
    for (const auto& trial : found.contexts) {
      if (trial.device == device.id)
        rows.push_back({to_string(device.id), trial.driver, context_outcome(trial),
                        replace_all(kernel_outcome(trial), "_", " ")});
    }
  }
  if (rows.size() > 1) fmt::print("\n{}", format_table(rows));
  for (const auto& trouble : found.problems)
    fmt::print("\nproblem: {}\n   mend: {}\n", trouble.problem, trouble.mend);
  if (found.problems.empty()) fmt::print("\nAll is well.\n");
}

Result<int> examine_host(const DoctorFlags& flags) {
  const auto runtime = runtime_to_fit(flags.cuda);
  STOKER_TRY(runtime);
  const auto sightings = flags.source.obtain(coproc::Depth::kThorough);
  STOKER_TRY(sightings);
  Examination found{.inventory = coproc::reconcile(*sightings),
                    .problems = coproc::examine(*sightings, *runtime)};
  if (flags.source.from.empty())
    found.contexts = coproc::try_routes(flags.source.probe_options(), found.inventory.devices);
  for (const auto& trial : found.contexts) {
    if (trial.trouble) found.problems.push_back(*trial.trouble);
  }
  flags.json ? print_examination_json(found) : print_examination(found);
  return found.problems.empty() ? 0 : 1;
}

}  // namespace

Command doctor_command() {
  auto flags = std::make_shared<DoctorFlags>();
  std::vector<Option> options = flags->source.options();
  options.insert(options.begin(),
                 {{"--json", &flags->json, "Print the findings as JSON"},
                  {"--cuda", &flags->cuda,
                   "The CUDA runtime that the driver must fit (default: Stoker's own)", "VERSION"}});
  return {.name = "doctor",
          .help = "Explain why a GPU is missing or unusable, and check a kernel on each card",
          .options = options,
          .run = [flags] { return examine_host(*flags); },
          .footer = "The exit status is 1 if there is a problem."};
}

}  // namespace stoker::client
