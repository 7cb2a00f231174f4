// What both ends of BOINC's GUI RPC share. `stoker` uses the same protocol, with operations named `stoker_*`.
#pragma once

#include <string>
#include <string_view>

#include "base/files.h"

namespace stoker::client::rpc {

constexpr int kDefaultPort = 31416;
constexpr char kEndOfMessage = '\x03';
constexpr std::string_view kSocketName = "boinc_socket";
constexpr std::string_view kPasswordName = "gui_rpc_auth.cfg";
/// A second password, which only the daemon's own user can read. The first is often shared or empty, and
/// must not be enough to have the daemon run a program.
constexpr std::string_view kOwnerKeyName = "stoker_auth.cfg";

constexpr std::string_view kSuccess = "<success/>\n";
[[nodiscard]] std::string error_reply(std::string_view text);

/// The first line of a password file.
[[nodiscard]] Result<std::string> read_password(const Path& file);

enum class SocketRole { kListen, kConnect };
/// The data directory's Unix socket, however long that directory's path is.
[[nodiscard]] Result<UniqueFd> open_unix_socket(const Path& data_dir, SocketRole role);

}  // namespace stoker::client::rpc
