// BOINC's code signing: RSA over the hex text of an MD5, with PKCS #1 padding and no DigestInfo.
#pragma once

#include <string>
#include <string_view>

#include "base/result.h"

namespace stoker::client::protocol {

/// `key` and `signature` are in BOINC's hex text.
[[nodiscard]] bool signature_matches(std::string_view key, std::string_view signature, std::string_view md5);

/// The key to hold after a reply has `offered` one. The first is trusted; a later one must be signed by the
/// one that is `held`.
[[nodiscard]] Result<std::string> next_key(std::string_view held, std::string_view offered,
                                           std::string_view signature);

}  // namespace stoker::client::protocol
