// The input and output templates of a packed app.
#pragma once

#include "client/pack/manifest.h"

namespace stoker::client::pack {

// A wrapped app's one input and one output, as files/launcher.sh knows them.
constexpr std::string_view kTaskFileName = "task";
constexpr std::string_view kArchiveName = "result.tar";

/// `disk` is what a task may take in all.
[[nodiscard]] std::string input_template(const Manifest& manifest, Bytes disk, Seconds deadline);

/// `outputs` are the files that an app without the wrapper writes.
[[nodiscard]] std::string output_template(const Manifest& manifest, std::vector<std::string> outputs,
                                          Bytes disk);

}  // namespace stoker::client::pack
