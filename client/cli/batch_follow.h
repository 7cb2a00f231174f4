// The commands that stay with a named batch, or with one of its tasks, until it ends.
#pragma once

#include "base/xml/element.h"
#include "client/settings/options/command.h"

namespace stoker::client {

/// Takes the answer to `stoker_batch_edits`, and returns the exit status.
[[nodiscard]] int tell_of_edits(const xml::Element& look);

[[nodiscard]] Command batch_wait_command();
[[nodiscard]] Command batch_watch_command();
[[nodiscard]] Command batch_output_command();

}  // namespace stoker::client
