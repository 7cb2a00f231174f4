// All that the page may ask of a daemon. Passing on any operation was turned down: the server holds the
// hosts' passwords, and some operations tell secrets or run programs.
#pragma once

#include <functional>

#include "client/rpc/caller.h"
#include "client/web/http/message.h"

namespace stoker::client::web {

enum class Need {
  kWatching,
  kLogin,     ///< It tells what the daemon keeps from other users of its machine.
  kSteering,  ///< It changes something, so it also must be posted.
};

struct Relay {
  std::string_view name;
  Need need;
  /// Returns the reply for the page.
  std::function<Result<std::string>(rpc::Caller&, const Pairs& arguments)> run;
};

/// Null if there is none of that name.
[[nodiscard]] const Relay* find_relay(std::string_view name);

}  // namespace stoker::client::web
