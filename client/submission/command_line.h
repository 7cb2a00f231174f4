// The arguments of an app that has no launcher, as one line for BOINC.
#pragma once

#include <span>
#include <string>

#include "base/result.h"

namespace stoker::client::submission {

/// What a client splits into exactly these words, after the server has put it in double quotes, XML and SQL,
/// escaping nothing. An error if there is no such line.
[[nodiscard]] Result<std::string> boinc_command_line(std::span<const std::string> words);

}  // namespace stoker::client::submission
