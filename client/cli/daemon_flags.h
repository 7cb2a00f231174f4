// Which daemon a command talks to: the one in a data directory, or the one on another host.
#pragma once

#include "client/rpc/caller.h"
#include "client/settings/options/command.h"

namespace stoker::client {

struct DaemonFlags {
  std::string dir;
  std::string host;
  std::string password_file;

  /// `own`, then `--dir`, `--host` and `--password-file`.
  [[nodiscard]] std::vector<Option> options(std::vector<Option> own = {});
  /// `patience` is for a daemon that is starting. By default one on this host gets a second.
  [[nodiscard]] Result<rpc::Caller> connect(std::optional<Seconds> patience = {}) const;
  /// Whether the daemon's files are out of this command's reach.
  [[nodiscard]] bool is_remote() const { return !host.empty(); }

  /// With its password, which is asked for only once however often a command connects.
  mutable std::optional<rpc::RemoteHost> resolved;
};

/// Moves `--dir`, `--host` and `--password-file` behind the command's name, and refuses a command
/// that has no `--host`, or an empty one: it would act on this machine in place of the one that was meant.
[[nodiscard]] Result<std::vector<std::string>> place_host_flags(const Command& program,
                                                                std::vector<std::string> arguments);

}  // namespace stoker::client
