// Text that passes between a server and an app: its arguments going in, its stderr coming out.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace stoker::client::protocol {

/// BOINC's splitting, which is not a shell's: a quote groups only at the start of a word, and a backslash is
/// an ordinary character.
[[nodiscard]] std::vector<std::string> split_command_line(std::string_view line);

/// Whether an app built with this version of BOINC's library expects `--device`.
[[nodiscard]] bool expects_device_flag(std::string_view api_version);

/// No more of an app's stderr than this can be reported.
constexpr std::size_t kStderrLimit = 63 * 1024;

/// The content of a report's `stderr_out`: the client's reason, and the end (or the start) of what the app
/// wrote. Always short enough for the server, and safe to send unescaped.
[[nodiscard]] std::string format_stderr(std::string_view message, std::string_view app_text,
                                        bool keep_start = false);

/// Adds to the reason in a text from format_stderr().
[[nodiscard]] std::string add_reason(std::string stderr_out, std::string_view message);

/// One file's part of a reason, in the form that projects search for.
[[nodiscard]] std::string file_error(std::string_view name, int code, std::string_view why);

}  // namespace stoker::client::protocol
