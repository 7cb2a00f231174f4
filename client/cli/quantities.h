// Times and sizes as people type them. A bare number is refused, since each tool means another unit by it.
#pragma once

#include "base/result.h"
#include "base/units.h"

namespace stoker::client {

/// "90s", "1.5h", "1 h 30 min". `flag` is for the message.
[[nodiscard]] Result<Seconds> read_duration(std::string_view flag, std::string_view typed);

/// "512M", "1.5 GB", "8GiB". Every unit is a power of 1024, as on a card's box.
[[nodiscard]] Result<Bytes> read_size(std::string_view flag, std::string_view typed);

}  // namespace stoker::client
