// Which daemons the page shows, and how each is reached.
#pragma once

#include <variant>

#include "client/rpc/caller.h"
#include "client/web/options/web_flags.h"

namespace stoker::client::web {

/// How long a page's request may wait for a host, unless it is an order. A browser has six connections to a
/// server, and those that wait for one host hold up the news of all.
constexpr Seconds kLongestLook{8};

struct Address {
  std::string name;  ///< What the page calls the host. No two have the same.
  std::variant<Path, rpc::RemoteHost> place;

  /// The data directory, or "rig1:31417".
  [[nodiscard]] std::string where() const;
  /// Reads the password afresh, so that one which is put right needs no restart.
  [[nodiscard]] Result<rpc::Caller> connect(Seconds silence = rpc::kLongestSilence) const;
};

/// The one element of the reply.
[[nodiscard]] Result<xml::Element> ask(rpc::Caller& daemon, std::string_view operation);

[[nodiscard]] Result<std::vector<Address>> find_addresses(const WebFlags& flags);

}  // namespace stoker::client::web
