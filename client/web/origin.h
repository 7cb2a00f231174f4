// What a request's headers tell of where it comes from.
#pragma once

#include "client/web/http/message.h"

namespace stoker::client::web {

/// Whether a browser says that it sends this for another site's page.
[[nodiscard]] bool is_from_another_site(const Request& request);

/// Whether it was addressed to loopback, and passed no proxy. A site can make its own name stand for
/// 127.0.0.1, and the browser then takes this server for a part of that site; only the name gives it away.
[[nodiscard]] bool is_addressed_to_loopback(const Request& request);

}  // namespace stoker::client::web
