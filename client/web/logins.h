// Who has given the page's password. A login is a token that the page sends in a header. A cookie was turned
// down: browsers send it to every port of a host, and along with requests that other sites make.
#pragma once

#include <map>
#include <mutex>
#include <string>

#include "base/files.h"
#include "base/units.h"

namespace stoker::client::web {

/// The first line of `file`, which is made with a random one if it is missing.
[[nodiscard]] Result<std::string> load_page_password(const Path& file);

class Logins {
 public:
  enum class Refusal { kWrong, kTooManyTries };

  explicit Logins(std::string password) : password_(std::move(password)) {}

  /// The new token. `peer` is the address that the guess comes from.
  [[nodiscard]] tl::expected<std::string, Refusal> log_in(const std::string& guess, const std::string& peer,
                                                          Instant now);
  void log_out(const std::string& token);
  [[nodiscard]] bool knows(const std::string& token, Instant now) const;

 private:
  const std::string password_;
  mutable std::mutex mutex_;
  std::map<std::string, Instant>
      expiries_;  ///< By the token's digest, so that a look-up's time tells nothing.
  std::map<std::string, Instant> forgiven_;  ///< When each peer's wrong guesses will all be forgotten.
};

}  // namespace stoker::client::web
