// A task as pack/files/launcher.sh reads it. Arguments go in this file and not on the command line, which a
// server, a client and the wrapper would each split or expand once more.
#pragma once

#include "client/submission/luggage.h"

namespace stoker::client::submission {

struct TaskFile {
  std::string text;
  std::vector<InputFile> given;  ///< The slot must have these as `given_0`, `given_1` and so on.
};

[[nodiscard]] TaskFile write_task_file(const BatchRequest& request, const LocalTask& row,
                                       const Luggage& luggage, std::string_view job);

}  // namespace stoker::client::submission
