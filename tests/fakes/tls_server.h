// An HTTPS server on loopback, with a fresh self-signed certificate. It answers GET only, and holds
// up the loop while it does, so its client must be another process.
#pragma once

#include <memory>

#include "tests/fakes/web_server.h"

struct ssl_ctx_st;

namespace stoker::test {

class TlsServer {
 public:
  TlsServer(client::Loop& loop, WebServer::Handler handler, std::string_view certified_address);

  /// "https://127.0.0.1:PORT/" and then `path`.
  [[nodiscard]] std::string url(std::string_view path) const;
  /// In PEM.
  [[nodiscard]] std::string certificate() const;

 private:
  void serve() const;

  WebServer::Handler handle_;
  std::shared_ptr<ssl_ctx_st> context_;
  LoopbackListener listener_;
  client::Watch watch_;
};

}  // namespace stoker::test
