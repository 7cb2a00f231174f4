// Reads what an app writes: rootless fragments and lines of text, never whole XML.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/units.h"

namespace stoker::client {

/// A message on the status channel. What is absent or senseless is left out.
struct AppStatus {
  std::optional<Seconds> cpu_time;
  std::optional<Seconds> checkpoint_cpu_time;  ///< That it changes is the only sign of a checkpoint.
  std::optional<double> fraction_done;
};
[[nodiscard]] AppStatus parse_app_status(std::string_view text);

/// The content of `boinc_temporary_exit`.
struct TemporaryExit {
  Seconds delay{};
  std::string reason;
  bool operator==(const TemporaryExit&) const = default;
};
[[nodiscard]] std::optional<TemporaryExit> parse_temporary_exit(std::string_view text);

/// Whether `text` holds the line that BOINC's library writes, in that process, before its two-second sleep.
[[nodiscard]] bool announces_finish(std::string_view text, int pid);

}  // namespace stoker::client
