#include "base/units.h"

#include <fmt/chrono.h>

#include <cmath>

namespace stoker {

std::string to_string(Bytes size) {
  const auto count = static_cast<double>(size.count);
  if (size >= gib(1)) return fmt::format("{:.1f} GiB", count / (1 << 30));
  if (size >= mib(1)) return fmt::format("{:.0f} MiB", count / (1 << 20));
  if (size.count >= 1024) return fmt::format("{:.0f} KiB", count / 1024);
  return fmt::format("{} B", size.count);
}

std::string to_string(Seconds span) {
  if (span.count() < 9.95) return fmt::format("{:.1f} s", span.count());
  const auto seconds = std::llround(span.count());
  if (seconds < 60) return fmt::format("{} s", seconds);
  if (seconds < 3600) return fmt::format("{} min {} s", seconds / 60, seconds % 60);
  if (seconds < 86400) return fmt::format("{} h {} min", seconds / 3600, seconds % 3600 / 60);
  return fmt::format("{} d {} h", seconds / 86400, seconds % 86400 / 3600);
}

std::string to_string(Time time) {
  return fmt::format("{:%F %T}", fmt::localtime(static_cast<std::time_t>(to_unix(time))));
}

}  // namespace stoker
