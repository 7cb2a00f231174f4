// Times and sizes as people type them. A bare number is refused, since each tool means another unit by it.
#pragma once

#include "base/result.h"
#include "base/units.h"

namespace stoker::client {

/// "90s", "1.5h", "1 h 30 min". `flag` is for the message.
[[nodiscard]] Result<Seconds> read_duration(std::string_view flag, std::string_view typed);

/// "512M", "1.5 GB", "8GiB". Every unit is a power of 1024, as on a card's box.
[[nodiscard]] Result<Bytes> read_size(std::string_view flag, std::string_view typed);

/// A day, or a moment, which begins and ends at once.
struct Period {
  Time from;
  Time to;
};

/// "12h" before `now`, "today", "yesterday", "2026-01-31" or "2026-01-31 22:00", in the local time zone.
[[nodiscard]] Result<Period> read_period(std::string_view flag, std::string_view typed, Time now);

/// "640 J", "12.5 Wh", "3.20 kWh".
[[nodiscard]] std::string energy_in_words(double joules);

}  // namespace stoker::client
