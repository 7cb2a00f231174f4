// Turns a task into a job for `submit_batch`.
#pragma once

#include "client/submission/job_api.h"
#include "client/submission/luggage.h"

namespace stoker::client::submission {

struct MadeJob {
  std::string xml;               ///< The `job` element.
  std::vector<InputFile> files;  ///< These must be on the server first.
};

class JobMaker {
 public:
  /// `folder` is where the user stands.
  JobMaker(const BatchRequest& request, const ServerApp& app, const Path& folder)
      : request_(request), app_(app), finder_(request, folder) {}

  /// An error if something of the task cannot travel.
  [[nodiscard]] Result<MadeJob> make(const LocalTask& row, const std::string& name);

  [[nodiscard]] const LuggageFinder& finder() const { return finder_; }

 private:
  const BatchRequest& request_;
  const ServerApp& app_;
  LuggageFinder finder_;
};

}  // namespace stoker::client::submission
