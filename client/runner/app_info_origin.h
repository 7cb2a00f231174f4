// Tells whether a server's app may have written its project's `app_info.xml`, to pose as one of the owner's
// own builds and reach the programs in the owner's home.
//
// Landlock cannot close one name in an open folder. But no app can set back the time of a file's last change,
// so the times at which such apps run are noted, beside the slots.
#pragma once

#include "client/runner/launch.h"

namespace stoker::client {

/// Before a process starts. Does nothing unless it is a server's app, and confined.
[[nodiscard]] Result<> note_servers_app(const Launch& launch, const Path& data_dir);
/// Once the slot has no process any more.
void note_end_of_app(int slot, const Path& data_dir);

/// Whether the file was last changed while one of those ran.
[[nodiscard]] bool app_may_have_written_app_info(const Path& project_dir, const Path& data_dir);

}  // namespace stoker::client
