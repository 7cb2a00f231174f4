// What PROGRAM stands for: one executable, or a folder whose `app.xml` lists versions.
#pragma once

#include <span>

#include "client/batch/request.h"
#include "sched/plan_class.h"

namespace stoker::client {

struct LocalVersion {
  Path program;
  sched::PlanClass plan_class;
};

struct LocalApp {
  std::string name;
  std::vector<LocalVersion> versions;
};

/// Reads the files that the request names, and reports the mistakes in them.
[[nodiscard]] Result<LocalApp> read_local_app(const BatchRequest& request);

/// The mistakes in an `app.xml`.
[[nodiscard]] std::vector<Diagnostic> check_app_file(const Path& file);

}  // namespace stoker::client
