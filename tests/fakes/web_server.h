// An HTTP server on loopback that lives on the test's own event loop, so that a test needs no locks.
#pragma once

#include <functional>
#include <list>
#include <optional>
#include <string>
#include <vector>

#include "client/loop/watch.h"

namespace stoker::test {

struct WebRequest {
  std::string method;
  std::string path;
  std::string headers;
  std::string body;
};

struct WebAnswer {
  std::string body;
  int status = 200;
  std::string headers;                ///< Whole lines.
  std::optional<std::size_t> cut_at;  ///< Hang up after this much of the body.
  bool silent = false;                ///< Keep the connection, and never answer.
};

/// On a port that the system picks.
struct LoopbackListener {
  LoopbackListener();

  UniqueFd socket;
  int port = 0;
};

class WebServer {
 public:
  using Handler = std::function<WebAnswer(const WebRequest&)>;
  WebServer(client::Loop& loop, Handler handler);

  /// "http://127.0.0.1:PORT/" and then `path`.
  [[nodiscard]] std::string url(std::string_view path = "") const;

  Handler handle;
  std::vector<WebRequest> requests;

 private:
  struct Peer {
    UniqueFd socket;
    client::Watch watch;
    std::string input;
    std::optional<std::string> output;
  };
  /// False once the connection is over.
  bool serve(Peer& peer);

  LoopbackListener listener_;
  client::Watch watch_;
  std::list<Peer> peers_;
};

/// `content`, or the part that the request's Range header asks for.
[[nodiscard]] WebAnswer serve_file(const WebRequest& request, const std::string& content);

}  // namespace stoker::test
