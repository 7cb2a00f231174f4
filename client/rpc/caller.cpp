#include "client/rpc/caller.h"

#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <thread>

#include "base/digest.h"
#include "client/rpc/wire.h"

namespace stoker::client::rpc {
namespace {

// The service works in the first, unless it has taken over the second from Debian's BOINC.
constexpr const char* kServiceDir = "/var/lib/stoker";
constexpr const char* kBoincDir = "/var/lib/boinc-client";

constexpr Seconds kBetweenTries{0.02};
constexpr Seconds kTimeToConnect{10};

bool answers_in(const Path& data_dir) { return open_unix_socket(data_dir, SocketRole::kConnect).has_value(); }

Failure no_daemon(const Path& data_dir, const Error& cause) {
  if (::access(data_dir.c_str(), X_OK) != 0 && errno == EACCES) {
    return fail("this user may not enter {}; use sudo, or run the command as the daemon's user",
                data_dir.native());
  }
  // A daemon started there by hand would leave files that the service's user cannot write.
  const bool service = data_dir == kServiceDir && path_exists(data_dir);
  return fail("no stokerd is running in {} ({}); start one with `{}`, or name its folder with --dir",
              data_dir.native(), cause.message,
              service ? "sudo systemctl start stoker" : "stokerd --dir " + data_dir.native());
}

template <class Open>
Result<UniqueFd> keep_trying(Seconds patience, Open open) {
  const auto began = std::chrono::steady_clock::now();
  auto socket = open();
  while (!socket && std::chrono::steady_clock::now() - began < patience) {
    std::this_thread::sleep_for(kBetweenTries);
    socket = open();
  }
  return socket;
}

}  // namespace

Path find_data_dir(const std::string& given) {
  if (!given.empty()) return given;
  if (const char* named = std::getenv("STOKER_DIR"); named != nullptr && *named != '\0') return named;
  if (path_exists(kSocketName) || path_exists(kOwnerKeyName)) return ".";
  const bool taken_over = path_exists(Path{kBoincDir} / kOwnerKeyName) && answers_in(kBoincDir);
  return taken_over && !answers_in(kServiceDir) ? kBoincDir : kServiceDir;
}

Caller::Caller(Wording wording, UniqueFd socket, Seconds silence)
    : wording_(std::move(wording)), socket_(std::move(socket)), silence_(silence) {
  limit_waits(socket_, silence);
}

Result<Caller> Caller::connect(const Path& data_dir, Seconds patience, Seconds silence) {
  auto socket = keep_trying(patience, [&] { return open_unix_socket(data_dir, SocketRole::kConnect); });
  if (!socket) return no_daemon(data_dir, socket.error());
  Caller caller{{"the stokerd in " + data_dir.native(), "its log may say why",
                 "does not let this user do that; use sudo, or run the command as the daemon's user"},
                std::move(*socket),
                silence};
  auto secret = read_password(data_dir / kOwnerKeyName);
  if (!secret) secret = read_password(data_dir / kPasswordName);
  if (secret) STOKER_TRY(caller.log_in(*secret));  // Reports are open to any local user.
  return caller;
}

Result<Caller> Caller::connect(const RemoteHost& host, Seconds patience, Seconds silence) {
  auto socket =
      keep_trying(patience, [&] { return open_tcp_socket(host, std::min(kTimeToConnect, silence)); });
  STOKER_TRY(socket);
  Caller caller{
      {"the daemon on " + to_string(host),
       "its remote_hosts.cfg must list this machine, and its log may say more",
       fmt::format("needs its password; copy its {} to {}, or name such a copy with --password-file",
                   kPasswordName, password_file_of(host).native())},
      std::move(*socket),
      silence};
  if (!host.password) return caller;
  caller.wording_.if_refused =
      fmt::format("has refused the password; it takes the first line of its {}", kPasswordName);
  STOKER_TRY(caller.log_in(*host.password));
  caller.wording_.if_hung_up = "its log may say why";
  caller.wording_.if_refused = fmt::format(
      "lets only its owner do that; give the password in its {} instead, or run the command there",
      kOwnerKeyName);
  return caller;
}

Result<> Caller::log_in(const std::string& secret) {
  const auto challenge = call("<auth1/>");
  STOKER_TRY(challenge);
  const std::string proof = md5_hex(challenge->text_of("nonce") + secret);
  STOKER_TRY(call(fmt::format("<auth2><nonce_hash>{}</nonce_hash></auth2>", proof)));
  return {};
}

Result<std::string> Caller::exchange(std::string_view operation) {
  const std::string request =
      fmt::format("<boinc_gui_rpc_request>\n{}</boinc_gui_rpc_request>\n{}", operation, kEndOfMessage);
  ::send(socket_.get(), request.data(), request.size(), MSG_NOSIGNAL);  // A failure shows in the reading.
  std::string text;
  while (!text.ends_with(kEndOfMessage)) {
    std::array<char, 65536> block;
    const ssize_t size = TEMP_FAILURE_RETRY(::recv(socket_.get(), block.data(), block.size(), 0));
    if (size < 0 && errno == EAGAIN)
      return fail("{} has not answered for {}", wording_.peer, stoker::to_string(silence_));
    if (size <= 0) return fail("{} hung up; {}", wording_.peer, wording_.if_hung_up);
    text.append(block.data(), static_cast<std::size_t>(size));
    if (text.front() != '<') return fail("{} does not speak GUI RPC; is that its port?", wording_.peer);
  }
  text.pop_back();
  return text;
}

Result<xml::Element> Caller::call(std::string_view operation) {
  const auto text = exchange(operation);
  STOKER_TRY(text);
  auto reply = xml::parse(*text, "the daemon's reply");
  if (!reply) return fail("{}", stoker::to_string(reply.error()));
  if (const xml::Element* error = reply->find("error")) {
    if (!error->text.starts_with("unrecognized op: stoker_")) return fail("{}", error->text);
    return fail("{} is BOINC's own client or an older Stoker, and cannot do this ({})", wording_.peer,
                error->text);
  }
  if (reply->find("unauthorized") == nullptr) return std::move(*reply);
  return fail("{} {}", wording_.peer, wording_.if_refused);
}

pid_t Caller::daemon_pid() const {
  ucred peer{};
  socklen_t size = sizeof peer;
  ::getsockopt(socket_.get(), SOL_SOCKET, SO_PEERCRED, &peer, &size);
  return peer.pid;
}

}  // namespace stoker::client::rpc
