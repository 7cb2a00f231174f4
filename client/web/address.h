// Which daemons the page shows, and how each is reached.
#pragma once

#include <variant>

#include "client/rpc/caller.h"
#include "client/web/options/web_flags.h"

namespace stoker::client::web {

struct Address {
  std::string name;  ///< What the page calls the host. No two have the same.
  std::variant<Path, rpc::RemoteHost> place;

  /// The data directory, or "rig1:31417".
  [[nodiscard]] std::string where() const;
  /// Reads the password afresh, so that one which is put right needs no restart.
  [[nodiscard]] Result<rpc::Caller> connect() const;
};

/// The one element of the reply.
[[nodiscard]] Result<xml::Element> ask(rpc::Caller& daemon, std::string_view operation);

[[nodiscard]] Result<std::vector<Address>> find_addresses(const WebFlags& flags);

}  // namespace stoker::client::web
