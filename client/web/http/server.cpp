#include "client/web/http/server.h"

#include <arpa/inet.h>
#include <fcntl.h>
#include <microhttpd.h>
#include <netdb.h>

#include <array>

#include "base/machine_name.h"
#include "base/text.h"
#include "base/unique_fd.h"

namespace stoker::client::web {
namespace {

constexpr std::size_t kLargestBody = 1 << 20;
constexpr unsigned kMostConnections = 256;
constexpr unsigned kIdleSeconds = 30;
constexpr int kLastPort = 65535;

struct Endpoint {
  std::string address;
  std::string port;
};

Endpoint endpoint_of(const sockaddr* address) {
  std::array<char, NI_MAXHOST> host{};
  std::array<char, NI_MAXSERV> port{};
  const socklen_t size = address->sa_family == AF_INET ? sizeof(sockaddr_in) : sizeof(sockaddr_in6);
  ::getnameinfo(address, size, host.data(), host.size(), port.data(), port.size(),
                NI_NUMERICHOST | NI_NUMERICSERV);
  return {host.data(), port.data()};
}

std::string form_decoded(std::string_view encoded) {
  std::string text = replace_all(encoded, "+", " ");
  text.resize(MHD_http_unescape(text.data()));
  return text;
}

void read_form(std::string_view form, Pairs& into) {
  for (const std::string_view field : split(form, '&')) {
    const std::size_t sign = field.find('=');
    if (sign != std::string_view::npos)
      into.all.emplace_back(form_decoded(field.substr(0, sign)), form_decoded(field.substr(sign + 1)));
  }
}

MHD_Result collect_pair(void* pairs, MHD_ValueKind kind, const char* name, const char* value) {
  static_cast<Pairs*>(pairs)->all.emplace_back(kind == MHD_HEADER_KIND ? lower_case(name) : name,
                                               value == nullptr ? "" : value);
  return MHD_YES;
}

MHD_Result send_response(MHD_Connection* connection, Response response) {
  const std::unique_ptr<MHD_Response, decltype(&MHD_destroy_response)> out{
      MHD_create_response_from_buffer(response.body.size(), response.body.data(), MHD_RESPMEM_MUST_COPY),
      MHD_destroy_response};
  if (!out) return MHD_NO;
  response.headers["Content-Type"] = response.type;
  for (const auto& [name, value] : response.headers)
    MHD_add_response_header(out.get(), name.c_str(), value.c_str());
  return MHD_queue_response(connection, static_cast<unsigned>(response.status), out.get());
}

/// Is called for the headers, for each piece of the body, and once more at the end.
MHD_Result advance(void* handler, MHD_Connection* connection, const char* path, const char* method,
                   const char* /*version*/, const char* piece, std::size_t* piece_size, void** kept) {
  if (*kept == nullptr) {
    *kept = new Request{.method = method, .path = path};
    return MHD_YES;
  }
  Request& request = *static_cast<Request*>(*kept);
  if (const std::size_t size = std::exchange(*piece_size, 0); size > 0) {
    if (request.body.size() <= kLargestBody) request.body.append(piece, size);
    return MHD_YES;
  }
  if (request.body.size() > kLargestBody)
    return send_response(connection, {Status::kTooLarge, "text/plain", "The request is too large.\n"});
  request.peer =
      endpoint_of(MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CLIENT_ADDRESS)->client_addr)
          .address;
  MHD_get_connection_values(connection, MHD_HEADER_KIND, collect_pair, &request.headers);
  MHD_get_connection_values(connection, MHD_GET_ARGUMENT_KIND, collect_pair, &request.arguments);
  if (request.headers["content-type"].starts_with(MHD_HTTP_POST_ENCODING_FORM_URLENCODED))
    read_form(request.body, request.arguments);
  return send_response(connection, (*static_cast<HttpServer::Handler*>(handler))(request));
}

void forget_request(void* /*unused*/, MHD_Connection* /*connection*/, void** kept,
                    MHD_RequestTerminationCode /*why*/) {
  delete static_cast<Request*>(std::exchange(*kept, nullptr));
}

Result<UniqueFd> listening_socket(const std::string& address, int port) {
  if (port < 0 || port > kLastPort) return fail("--port must be from 0 to {}", kLastPort);
  const addrinfo wanted{.ai_flags = AI_PASSIVE, .ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  if (::getaddrinfo(address.c_str(), std::to_string(port).c_str(), &wanted, &found) != 0) {
    return fail("\"{}\" is not an address; --listen takes one such as 0.0.0.0, and --port takes the port",
                address);
  }
  const std::unique_ptr<addrinfo, void (*)(addrinfo*)> owner{found, ::freeaddrinfo};
  UniqueFd socket{::socket(found->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0)};
  const int yes = 1;
  if (socket && ::setsockopt(socket.get(), SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes) == 0 &&
      ::bind(socket.get(), found->ai_addr, found->ai_addrlen) == 0 &&
      ::listen(socket.get(), SOMAXCONN) == 0) {
    return socket;
  }
  if (errno == EADDRINUSE)
    return fail("port {} is taken, perhaps by another `stoker web`; choose another with --port", port);
  return fail_errno("listen at", fmt::format("{}, port {}", address, port));
}

}  // namespace

struct HttpServer::State {
  UniqueFd socket;
  std::string url;
  bool on_loopback = false;
  Handler handler;
  MHD_Daemon* daemon = nullptr;
};

HttpServer::HttpServer(std::unique_ptr<State> state) : state_(std::move(state)) {}

HttpServer::~HttpServer() {
  if (state_->daemon != nullptr) MHD_stop_daemon(state_->daemon);
}

Result<std::unique_ptr<HttpServer>> HttpServer::listen(const std::string& address, int port) {
  auto socket = listening_socket(address, port);
  STOKER_TRY(socket);
  sockaddr_storage bound{};
  socklen_t size = sizeof bound;
  ::getsockname(socket->get(), reinterpret_cast<sockaddr*>(&bound), &size);
  const Endpoint own = endpoint_of(reinterpret_cast<sockaddr*>(&bound));
  std::string name = bound.ss_family == AF_INET6 ? "[" + own.address + "]" : own.address;
  if (own.address == "0.0.0.0" || own.address == "::") name = machine_name();
  return std::unique_ptr<HttpServer>{new HttpServer{std::make_unique<State>(State{
      std::move(*socket), fmt::format("http://{}:{}/", name, own.port), is_loopback_name(own.address)})}};
}

Result<> HttpServer::serve(Handler handler) {
  state_->handler = std::move(handler);
  constexpr unsigned kMode =
      MHD_USE_THREAD_PER_CONNECTION | MHD_USE_INTERNAL_POLLING_THREAD | MHD_USE_POLL | MHD_USE_ITC;
  // The library closes its copy of the socket.
  state_->daemon =
      MHD_start_daemon(kMode, 0, nullptr, nullptr, advance, &state_->handler, MHD_OPTION_LISTEN_SOCKET,
                       ::fcntl(state_->socket.get(), F_DUPFD_CLOEXEC, 0), MHD_OPTION_NOTIFY_COMPLETED,
                       forget_request, nullptr, MHD_OPTION_CONNECTION_LIMIT, kMostConnections,
                       MHD_OPTION_CONNECTION_TIMEOUT, kIdleSeconds, MHD_OPTION_END);
  if (state_->daemon == nullptr) return fail_errno("serve at", state_->url);
  return {};
}

const std::string& HttpServer::url() const { return state_->url; }

bool HttpServer::is_on_loopback() const { return state_->on_loopback; }

bool is_loopback_name(const std::string& name) {
  in_addr address{};
  if (::inet_pton(AF_INET, name.c_str(), &address) == 1)
    return ntohl(address.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
  return name == "::1" || lower_case(name) == "localhost";
}

}  // namespace stoker::client::web
