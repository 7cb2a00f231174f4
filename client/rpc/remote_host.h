// A daemon that is reached over TCP, and where its password is kept.
//
// A password is never an argument, since every user can read those. A file that lists hosts and passwords was
// turned down too: a folder of copies of each host's `gui_rpc_auth.cfg` has no syntax to get wrong.
#pragma once

#include <optional>
#include <string>

#include "base/files.h"
#include "base/units.h"
#include "client/rpc/wire.h"

namespace stoker::client::rpc {

constexpr const char* kPasswordVariable = "STOKER_RPC_PASSWORD";

struct RemoteHost {
  std::string name;
  int port = kDefaultPort;
  std::optional<std::string> password;
};

/// "rig1", "rig1:31417" or "[::1]:31417".
[[nodiscard]] Result<RemoteHost> parse_host(std::string_view typed);
/// The same form, without the usual port.
[[nodiscard]] std::string to_string(const RemoteHost& host);

/// Where this user keeps the host's password: `~/.config/stoker/passwords/HOST`, however that is spelt.
[[nodiscard]] Path password_file_of(const RemoteHost& host);
/// From `given_file` unless that is empty, else from the environment, else from password_file_of().
[[nodiscard]] Result<std::optional<std::string>> find_password(const RemoteHost& host,
                                                               const Path& given_file);

/// Each call on a blocking socket then fails after `most`. Zero is no limit.
void limit_waits(const UniqueFd& socket, Seconds most);
/// A blocking socket. Connecting may take `patience` for each address.
[[nodiscard]] Result<UniqueFd> open_tcp_socket(const RemoteHost& host, Seconds patience);

}  // namespace stoker::client::rpc
