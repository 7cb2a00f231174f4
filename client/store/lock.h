#pragma once

#include "base/files.h"

namespace stoker::client {

/// Makes the data directory if need be, and takes the lock that BOINC's client takes too. It lasts while the
/// descriptor is open, and is not inherited by fork().
[[nodiscard]] Result<UniqueFd> lock_data_dir(const Path& data_dir);

}  // namespace stoker::client
