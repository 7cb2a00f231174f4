// gzip from one open file to another, a block at a time.
#pragma once

#include "base/units.h"

namespace stoker::client {

enum class GzipStatus { kDone, kBadData, kCannotWrite };

/// More than `limit` bytes of output count as bad data, unless that is 0.
[[nodiscard]] GzipStatus gunzip(int from, int to, Bytes limit);

[[nodiscard]] GzipStatus gzip(int from, int to);

}  // namespace stoker::client
