#include "client/rpc/server.h"

#include <arpa/inet.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>

#include "base/digest.h"
#include "client/loop/port.h"

namespace stoker::client::rpc {
namespace {

Result<std::string> read_or_make_password(const Path& file) {
  if (!path_exists(file)) STOKER_TRY(replace_file(file, random_hex(), 0600));
  return read_password(file);
}

}  // namespace

struct Server::Connection {
  /// Each is false once the connection must end.
  bool read() {
    std::array<char, 65536> block;
    const ssize_t size = ::recv(socket.get(), block.data(), block.size(), 0);
    if (size < 0) return errno == EAGAIN;
    if (size == 0) return false;
    if (session.receive({block.data(), static_cast<std::size_t>(size)})) return true;
    refuse(fmt::format("the request is too long; it must stay below {} bytes", session.limit()));
    return false;
  }

  /// Says why the connection is about to end, if that takes no waiting and breaks into no reply.
  void refuse(std::string_view why) {
    if (!output.empty() || (session.has_more() && !answering)) return;
    output = Session::frame(error_reply(why));
    write();
  }

  bool write() {
    while (sent < output.size()) {
      const ssize_t size = ::send(socket.get(), output.data() + sent, output.size() - sent, MSG_NOSIGNAL);
      if (size < 0) return errno == EAGAIN;
      sent += static_cast<std::size_t>(size);
    }
    std::string{}.swap(output);
    sent = 0;
    return !session.over();
  }

  Session session;
  UniqueFd socket;
  std::string address;  ///< Empty for a local peer.
  Watch watch;
  std::string output;
  std::size_t sent = 0;
  bool answering = false;  ///< A handler has yet to respond.
};

Server::Server(Loop& loop, Shortages& shortages) : loop_(loop), shortages_(shortages) {}

Server::~Server() = default;

Result<> Server::open(const Path& data_dir) {
  const auto password = read_or_make_password(data_dir / kPasswordName);
  STOKER_TRY(password);
  const auto owner_key = read_or_make_password(data_dir / kOwnerKeyName);
  STOKER_TRY(owner_key);
  service_.password = *password;
  service_.owner_key = *owner_key;
  return open_unix_socket(data_dir, SocketRole::kListen).map([this](UniqueFd socket) {
    listen_on(unix_listener_, std::move(socket));
  });
}

Result<> Server::listen_tcp(int port, std::function<bool(const std::string&)> admits) {
  const bool same = tcp_listener_ && port == port_ && (admits == nullptr) == (admits_ == nullptr);
  admits_ = std::move(admits);
  if (same) return {};  // Closing it would drop the peers that wait to be accepted.
  port_ = port;
  tcp_listener_.reset();
  return listen_on_port(port, admits_ ? Reach::kEveryAddress : Reach::kLoopback).map([this](UniqueFd socket) {
    listen_on(tcp_listener_, std::move(socket));
  });
}

void Server::set_accepting(bool accepting) {
  accepting_ = accepting;
  for (auto* listener : {&unix_listener_, &tcp_listener_}) {
    if (*listener) (*listener)->set_accepting(accepting);
  }
}

void Server::add(std::string name, Access needs, std::function<Result<std::string>(const Call&)> answer) {
  add_slow(std::move(name),
           {needs, [answer = std::move(answer)](const Call& request, const Respond& respond) {
              const Result<std::string> body = answer(request);
              respond(body ? *body : error_reply(body.error().message));
            }});
}

void Server::add_slow(std::string name, Operation operation) {
  service_.operations[std::move(name)] = std::move(operation);
}

void Server::listen_on(std::optional<Listener>& listener, UniqueFd socket) {
  listener.emplace(loop_, shortages_, std::move(socket), std::bind_front(&Server::accept, this));
  listener->set_accepting(accepting_);
}

bool Server::welcome(const std::string& address) const {
  return address.empty() || (admits_ && admits_(address));
}

void Server::accept(UniqueFd socket, const sockaddr_storage& from) {
  const auto& peer = reinterpret_cast<const sockaddr_in&>(from);
  const bool local = peer.sin_family == AF_UNIX || peer.sin_addr.s_addr == htonl(INADDR_LOOPBACK);
  const std::string address = local ? "" : ::inet_ntoa(peer.sin_addr);
  if (!welcome(address)) return;
  const int on = 1;  // Or the last piece of a reply would wait for the peer to acknowledge the one before.
  ::setsockopt(socket.get(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
  if (connections_.size() >= kMaxConnections) {
    // Strangers who connect and say nothing cannot shut the owner out.
    const auto least =
        std::ranges::min_element(connections_, {}, [](const auto& own) { return own->session.access(); });
    (*least)->refuse(fmt::format("the daemon keeps {} connections at most; connect again", kMaxConnections));
    connections_.erase(least);
  }
  const auto connection =
      std::make_shared<Connection>(Connection{Session{service_, local}, std::move(socket), address});
  connection->watch = watch_fd(loop_, connection->socket.get(), {.read = true},
                               [this, weak = std::weak_ptr{connection}](Readiness ready) {
                                 const auto own = weak.lock();
                                 if (ready.read && !(welcome(own->address) && own->read())) {
                                   connections_.remove(own);
                                 } else {
                                   pump(own);
                                 }
                               });
  connections_.push_back(connection);
}

void Server::pump(const std::shared_ptr<Connection>& connection) {
  const Respond respond = [weak = std::weak_ptr{connection}](std::string_view body) {
    const auto own = weak.lock();
    if (!own) return;
    own->output = own->session.begin_reply(body);
    own->answering = false;
    change_fd_watch(own->watch, {.write = true});
  };
  if (connection->session.has_more() && connection->output.empty() && !connection->answering)
    connection->output = connection->session.next_piece();
  // The next request waits until the last reply is out, so a peer that does not read costs one reply.
  while (connection->write()) {
    if (!connection->output.empty() || connection->answering || connection->session.has_more()) {
      return change_fd_watch(connection->watch,
                             {.read = connection->answering, .write = !connection->answering});
    }
    connection->answering = true;
    if (connection->session.serve_next(respond)) continue;
    connection->answering = false;
    return change_fd_watch(connection->watch, {.read = true});
  }
  connections_.remove(connection);
}

}  // namespace stoker::client::rpc
