// Does one job as a BOINC client and the wrapper would, with the files of a pack.
#pragma once

#include <map>

#include "tests/support/command.h"

namespace stoker::test {

struct JobEnd {
  int status = 0;
  std::string report;                          ///< As a client sends it in `stderr_out`.
  std::map<std::size_t, std::string> outputs;  ///< By their index in the template.
};

/// `inputs` go by their names in the slot. The job gets card 1, if its class has one.
[[nodiscard]] JobEnd do_job(const Path& pack, const std::string& app, const std::string& command_line,
                            const std::map<std::string, std::string>& inputs);

}  // namespace stoker::test
