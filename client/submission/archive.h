// Unpacks the tar archive in which a wrapped task's files come back. A host has made it, so nothing in it is
// trusted: libarchive reads it, and what may be written is decided here.
#pragma once

#include "base/files.h"

namespace stoker::client::submission {

/// `folder` must be new. It is an error if a name leads out of it. Links that could, devices and pipes are
/// left out, and their names are returned. Of a file's mode, only whether it is executable is kept.
[[nodiscard]] Result<std::vector<std::string>> unpack_archive(const Path& archive, const Path& folder);

}  // namespace stoker::client::submission
