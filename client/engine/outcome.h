#pragma once

#include <string>

#include "base/units.h"

namespace stoker::client {

/// How a task ended for good.
struct Outcome {
  enum class Kind { kSucceeded, kFailed, kAborted };
  Kind kind = Kind::kSucceeded;
  /// As BOINC reports it: the exit code, the wait status after a signal, or a code of its own.
  int exit_status = 0;
  std::string message;  ///< "exit status 3", "killed by SIGSEGV", ...; on success, only a warning.
  std::string ran_on;   ///< The cards, in words.
  Seconds run_time{};
  Seconds cpu_time{};
  Bytes peak_memory;
};

}  // namespace stoker::client
