// An account manager that says what a test tells it to, in the layout of Science United's replies.
#pragma once

#include <deque>

#include "base/xml/element.h"
#include "tests/fakes/signing_key.h"
#include "tests/fakes/web_server.h"

namespace stoker::test {

class FakeManager {
 public:
  static constexpr const char* kLogin = "Ann@Example.org";
  static constexpr const char* kPassword = "secret";
  static constexpr const char* kHash = "327f8bcd9f637af48b3c283500126d86";   ///< As BOINC's client makes it.
  static constexpr const char* kToken = "0f1e2d3c4b5a69788796a5b4c3d2e1f0";  ///< It accepts this too.

  explicit FakeManager(client::Loop& loop);

  [[nodiscard]] std::string url() const { return server.url("am/"); }

  // Each returns a part of a reply.
  [[nodiscard]] std::string signed_account(const std::string& project, std::string_view extras = "",
                                           std::string_view account_key = "key") const;
  [[nodiscard]] static std::string account(const std::string& project, std::string_view extras = "");
  /// A whole reply, with this on top of the usual.
  [[nodiscard]] std::string reply(std::string_view text) const;

  /// What the latest request says of a project; empty if it does not list it.
  [[nodiscard]] xml::Element heard_of(const std::string& project) const;

  SigningKey key;
  std::string says;               ///< In every reply.
  std::deque<WebAnswer> mishaps;  ///< One for each request, in place of a reply.
  std::vector<xml::Element> requests;
  WebServer server;

 private:
  WebAnswer answer(const WebRequest& request);
};

}  // namespace stoker::test
