#include "client/rpc/wire.h"

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

#include "base/text.h"
#include "base/xml/writer.h"

namespace stoker::client::rpc {

std::string error_reply(std::string_view text) { return xml::Writer{}.add("error", text).finish(); }

Result<std::string> read_password(const Path& file) {
  return read_file(file).map(
      [](const std::string& text) { return std::string{trim(split(text, '\n').front())}; });
}

Result<UniqueFd> open_unix_socket(const Path& data_dir, SocketRole role) {
  const Path path = data_dir / kSocketName;
  const auto folder = open_file(data_dir, O_PATH | O_DIRECTORY);
  STOKER_TRY(folder);
  sockaddr_un address{.sun_family = AF_UNIX};  // It holds only 108 bytes of path.
  fmt::format("/proc/self/fd/{}/{}", folder->get(), kSocketName)
      .copy(address.sun_path, sizeof address.sun_path);
  const auto* any = reinterpret_cast<const sockaddr*>(&address);
  UniqueFd socket{::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0)};
  if (role == SocketRole::kConnect) {
    if (::connect(socket.get(), any, sizeof address) != 0) return fail_errno("connect to", path.native());
    return socket;
  }
  ::unlink(path.c_str());
  // As on the loopback port, anyone may connect, and the passwords decide the rest.
  if (::bind(socket.get(), any, sizeof address) != 0 || ::chmod(path.c_str(), 0666) != 0 ||
      ::listen(socket.get(), SOMAXCONN) != 0) {
    return fail_errno("listen on", path.native());
  }
  return socket;
}

}  // namespace stoker::client::rpc
