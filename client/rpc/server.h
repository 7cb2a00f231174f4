// GUI RPC over TCP and the data directory's Unix socket. Nothing here waits, so a slow peer delays no one.
#pragma once

#include <list>
#include <memory>

#include "client/loop/listener.h"
#include "client/rpc/session.h"
#include "client/rpc/wire.h"

namespace stoker::client::rpc {

constexpr std::size_t kMaxConnections = 64;

class Server {
 public:
  Server(Loop& loop, Shortages& shortages);
  ~Server();

  /// Reads the two password files, making random ones where they are missing, and opens the Unix socket.
  [[nodiscard]] Result<> open(const Path& data_dir);
  /// On 127.0.0.1, or on every address if `admits` is given. It is asked about each peer from another host,
  /// also between requests. A second call replaces the first, and keeps the connections.
  [[nodiscard]] Result<> listen_tcp(int port, std::function<bool(const std::string& address)> admits = {});
  /// While it is off, new peers wait.
  void set_accepting(bool accepting);
  [[nodiscard]] bool has_password() const { return !service_.password.empty(); }

  /// `answer` returns the reply's body. An error becomes `<error>`.
  void add(std::string name, Access needs, std::function<Result<std::string>(const Call&)> answer);
  /// For an operation that answers later. The request lasts only for the call.
  void add_slow(std::string name, Operation operation);

 private:
  struct Connection;

  void listen_on(std::optional<Listener>& listener, UniqueFd socket);
  [[nodiscard]] bool welcome(const std::string& address) const;
  void accept(UniqueFd socket, const sockaddr_storage& from);
  void pump(const std::shared_ptr<Connection>& connection);

  Loop& loop_;
  Shortages& shortages_;
  Service service_;
  std::function<bool(const std::string&)> admits_;
  std::optional<Listener> unix_listener_;
  std::optional<Listener> tcp_listener_;
  int port_ = 0;
  bool accepting_ = true;
  std::list<std::shared_ptr<Connection>> connections_;  ///< The oldest first.
};

}  // namespace stoker::client::rpc
