#include "client/rpc/remote_host.h"

#include <netdb.h>
#include <sys/socket.h>

#include <algorithm>
#include <cstdlib>
#include <memory>

#include "base/text.h"
#include "base/user_folders.h"

namespace stoker::client::rpc {
namespace {

constexpr int kHighestPort = 65535;

Result<std::optional<std::string>> password_from(const Path& file) {
  const auto line = read_password(file);
  STOKER_TRY(line);
  if (line->find('\0') != std::string::npos)
    return fail("{} seems to be UTF-16; save it as UTF-8", file.native());
  return line->starts_with("\xEF\xBB\xBF") ? std::string{trim(line->substr(3))} : *line;
}

}  // namespace

Result<RemoteHost> parse_host(std::string_view typed) {
  std::string_view name = trim(typed);
  std::optional<std::int64_t> port = kDefaultPort;
  if (std::ranges::count(name, ':') == 1 || name.find("]:") != std::string_view::npos) {
    port = parse_integer(name.substr(name.rfind(':') + 1));
    name = name.substr(0, name.rfind(':'));
  }
  if (name.starts_with('[') && name.ends_with(']')) name = name.substr(1, name.size() - 2);
  const std::string lower = lower_case(name);
  if (lower.empty() || lower.starts_with('.') || lower.starts_with('-') || !port ||
      lower.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-_.:%") != std::string::npos) {
    return fail("\"{}\" is not a host; write its name or address, as in rig1 or 192.168.1.7:31416", typed);
  }
  if (*port < 1 || *port > kHighestPort)
    return fail("the port of \"{}\" must be from 1 to {}", typed, kHighestPort);
  return RemoteHost{lower, static_cast<int>(*port)};
}

std::string to_string(const RemoteHost& host) {
  if (host.port == kDefaultPort) return host.name;
  const bool has_colons = host.name.find(':') != std::string::npos;
  return fmt::format("{}:{}", has_colons ? "[" + host.name + "]" : host.name, host.port);
}

Path password_file_of(const RemoteHost& host) {
  const Path folder = user_config_folder().value_or("/.config/stoker") / "passwords";
  Path usual = folder / to_string(host);
  if (path_exists(usual)) return usual;
  for (const Path& file : list_folder(folder)) {
    if (parse_host(file.filename().native()).map([](const auto& named) { return to_string(named); }) ==
        to_string(host))
      return file;
  }
  return usual;
}

Result<std::optional<std::string>> find_password(const RemoteHost& host, const Path& given_file) {
  if (!given_file.empty()) return password_from(given_file);
  if (const char* set = std::getenv(kPasswordVariable); set != nullptr && *set != '\0')
    return std::string{trim(set)};
  const Path kept = password_file_of(host);
  if (path_exists(kept)) return password_from(kept);
  return std::nullopt;
}

void limit_waits(const UniqueFd& socket, Seconds most) {
  const auto micros = std::chrono::duration_cast<std::chrono::microseconds>(most).count();
  const timeval limit{.tv_sec = micros / 1'000'000, .tv_usec = micros % 1'000'000};
  for (const int way : {SO_SNDTIMEO, SO_RCVTIMEO})
    ::setsockopt(socket.get(), SOL_SOCKET, way, &limit, sizeof limit);
}

Result<UniqueFd> open_tcp_socket(const RemoteHost& host, Seconds patience) {
  const addrinfo wanted{.ai_socktype = SOCK_STREAM};
  addrinfo* first = nullptr;
  const int status = ::getaddrinfo(host.name.c_str(), std::to_string(host.port).c_str(), &wanted, &first);
  if (status != 0) return fail("cannot find the host {}: {}", host.name, ::gai_strerror(status));
  const std::unique_ptr<addrinfo, void (*)(addrinfo*)> owner{first, ::freeaddrinfo};
  int cause = 0;
  // The daemon listens on IPv4, so those addresses go first. Only a tunnel answers at the others.
  for (const int family : {AF_INET, AF_INET6}) {
    for (const addrinfo* found = first; found != nullptr; found = found->ai_next) {
      if (found->ai_family != family) continue;
      UniqueFd socket{::socket(family, SOCK_STREAM | SOCK_CLOEXEC, 0)};
      if (socket) limit_waits(socket, patience);
      if (socket && ::connect(socket.get(), found->ai_addr, found->ai_addrlen) == 0) return socket;
      if (cause == 0) cause = errno == EINPROGRESS ? ETIMEDOUT : errno;
    }
  }
  return fail(
      "cannot reach {}: {}; a stokerd must run there with port {} open, and list this machine in its "
      "remote_hosts.cfg",
      to_string(host), std::generic_category().message(cause), host.port);
}

}  // namespace stoker::client::rpc
