#include "tests/fakes/web_server.h"

#include <arpa/inet.h>
#include <sys/socket.h>

#include <array>

#include "base/text.h"

namespace stoker::test {

LoopbackListener::LoopbackListener() : socket(::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
  sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  socklen_t size = sizeof address;
  auto* generic = reinterpret_cast<sockaddr*>(&address);
  if (::bind(socket.get(), generic, size) != 0 || ::listen(socket.get(), 64) != 0) std::abort();
  ::getsockname(socket.get(), generic, &size);
  port = ntohs(address.sin_port);
}

WebServer::WebServer(client::Loop& loop, Handler handler) : handle(std::move(handler)) {
  watch_ = watch_fd(loop, listener_.socket.get(), {.read = true}, [this, &loop](client::Readiness) {
    UniqueFd socket{::accept4(listener_.socket.get(), nullptr, nullptr, SOCK_CLOEXEC)};
    if (!socket) return;
    const auto peer = peers_.insert(peers_.end(), Peer{std::move(socket)});
    peer->watch = watch_fd(loop, peer->socket.get(), {.read = true}, [this, peer](client::Readiness) {
      if (!serve(*peer)) peers_.erase(peer);
    });
  });
}

std::string WebServer::url(std::string_view path) const {
  return fmt::format("http://127.0.0.1:{}/{}", listener_.port, path);
}

bool WebServer::serve(Peer& peer) {
  if (peer.output) {
    const ssize_t sent = ::send(peer.socket.get(), peer.output->data(), peer.output->size(), MSG_NOSIGNAL);
    return sent > 0 && !peer.output->erase(0, static_cast<std::size_t>(sent)).empty();
  }
  std::array<char, 65536> block;
  const ssize_t count = ::read(peer.socket.get(), block.data(), block.size());
  if (count <= 0) return false;
  peer.input.append(block.data(), static_cast<std::size_t>(count));
  const auto end = peer.input.find("\r\n\r\n");
  if (end == std::string::npos) return true;
  const std::string head = peer.input.substr(0, end + 2);
  const auto length = parse_integer(between(head, "Content-Length:", "\r").value_or("0")).value_or(0);
  if (peer.input.size() < end + 4 + static_cast<std::size_t>(length)) return true;

  const auto words = split(head, ' ');
  requests.push_back({std::string{words[0]}, std::string{words[1]}, head, peer.input.substr(end + 4)});
  const WebAnswer answer = handle(requests.back());
  if (answer.silent) return true;
  peer.output = fmt::format("HTTP/1.1 {} Status\r\nContent-Length: {}\r\nConnection: close\r\n{}\r\n{}",
                            answer.status, answer.body.size(), answer.headers,
                            answer.body.substr(0, answer.cut_at.value_or(std::string::npos)));
  change_fd_watch(peer.watch, {.write = true});
  return true;
}

WebAnswer serve_file(const WebRequest& request, const std::string& content) {
  const auto from = parse_integer(between(request.headers, "Range: bytes=", "-").value_or(""));
  if (!from) return {content};
  if (*from >= std::ssize(content)) return {.status = 416};
  return {content.substr(static_cast<std::size_t>(*from)), 206,
          fmt::format("Content-Range: bytes {}-{}/{}\r\n", *from, content.size() - 1, content.size())};
}

}  // namespace stoker::test
