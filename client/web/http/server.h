// An HTTP server over GNU libmicrohttpd, with a thread for each connection, so that a handler may wait for a
// daemon. The daemon's event loop was turned down: a host that hangs would need a state machine of its own.
#pragma once

#include <functional>
#include <memory>

#include "base/result.h"
#include "client/web/http/message.h"

namespace stoker::client::web {

class HttpServer {
 public:
  /// Is called on several threads at once.
  using Handler = std::function<Response(const Request&)>;

  /// Takes the port, but answers nobody until serve(). Port 0 stands for any.
  [[nodiscard]] static Result<std::unique_ptr<HttpServer>> listen(const std::string& address, int port);
  [[nodiscard]] Result<> serve(Handler handler);
  ~HttpServer();

  /// "http://127.0.0.1:31480/". For a server on every address, it has this machine's name.
  [[nodiscard]] const std::string& url() const;
  [[nodiscard]] bool is_on_loopback() const;

 private:
  struct State;
  explicit HttpServer(std::unique_ptr<State> state);

  std::unique_ptr<State> state_;
};

/// Whether `name`, which has no port and no brackets, can only mean this machine.
[[nodiscard]] bool is_loopback_name(const std::string& name);

}  // namespace stoker::client::web
