#include "client/host/survey.h"

#include <algorithm>

#include "client/runner/task_cards.h"
#include "coproc/fingerprint.h"

namespace stoker::client {

Result<Survey> take_survey(const coproc::ProbeOptions& options) {
  Survey survey{.fingerprint = coproc::host_fingerprint(options.environment)};
  const coproc::Sightings sightings = coproc::gather(options);
  // The probe that looks at the host loads no driver. If the dynamic linker ends it, it lacks a library
  // itself.
  if (sightings.from(coproc::Source::kHost).detail == "exit status 127") {
    return fail(
        Error{fmt::format("cannot start {}: a library that it needs is missing", options.program.native()),
              Shortage::kOwnProgram});
  }
  for (const auto& report : sightings.reports) {
    if (report.shortage != Shortage::kNone) return fail(Error{report.detail, report.shortage});
    const auto trouble = coproc::diagnose(report, sightings);
    if (!trouble) continue;
    survey.failing.push_back(report.library);
    survey.causes.push_back(trouble->cause);
  }
  std::ranges::sort(survey.failing);
  survey.inventory = coproc::reconcile(sightings);
  keep_to_enclosing_task(survey.inventory.devices);
  return survey;
}

}  // namespace stoker::client
