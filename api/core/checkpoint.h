// The file `stoker_checkpoint`: the app's bytes, and the record of its outputs. They share one file so that
// one rename replaces both. Without a record it is the app's bytes alone, sealed.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "api/support/files.h"

namespace stoker::api {

struct Checkpoint {
  std::string state;
  std::string outputs;  ///< See Outputs.
};

[[nodiscard]] Path checkpoint_file(const Path& folder);

void write_checkpoint(const Path& folder, std::string_view state, std::string_view outputs);

/// Nothing if there is none, or if it is damaged.
[[nodiscard]] std::optional<Checkpoint> read_checkpoint(const Path& folder);

}  // namespace stoker::api
