#include "api/core/keeper.h"

#include <fcntl.h>
#include <sys/auxv.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <cstdlib>
#include <sstream>

#include "api/core/channels.h"
#include "api/support/error.h"

namespace stoker::api {
namespace {

struct Packet {
  std::vector<std::string> words;  ///< None at the end of the file.
  std::array<int, 3> files{-1, -1, -1};
};

Packet receive_words(int socket) {
  const ssize_t size = TEMP_FAILURE_RETRY(recv(socket, nullptr, 0, MSG_PEEK | MSG_TRUNC));
  if (size <= 0) return {};
  Packet packet;
  std::string bytes(size, '\0');
  iovec text{bytes.data(), bytes.size()};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof packet.files)> control{};
  msghdr message{
      .msg_iov = &text, .msg_iovlen = 1, .msg_control = control.data(), .msg_controllen = control.size()};
  // Files are cut off when the app has used up its descriptors. A new process will have some.
  if (recvmsg(socket, &message, MSG_CMSG_CLOEXEC) != size || (message.msg_flags & MSG_CTRUNC) != 0) return {};
  if (const cmsghdr* header = CMSG_FIRSTHDR(&message))
    std::memcpy(packet.files.data(), CMSG_DATA(header), sizeof packet.files);
  std::istringstream stream{bytes};
  for (std::string word; std::getline(stream, word, '\0');) packet.words.push_back(word);
  return packet;
}

bool say(int socket, const std::string& message) {
  return TEMP_FAILURE_RETRY(send(socket, message.data(), message.size(), MSG_NOSIGNAL)) >= 0;
}

std::string done_message() {
  std::int64_t microseconds = 0;
  std::int64_t peak_bytes = 0;
  for (const auto who : {RUSAGE_SELF, RUSAGE_CHILDREN}) {
    rusage used{};
    getrusage(who, &used);
    for (const timeval& time : {used.ru_utime, used.ru_stime})
      microseconds += std::int64_t{time.tv_sec} * 1'000'000 + time.tv_usec;
    peak_bytes = std::max(peak_bytes, std::int64_t{used.ru_maxrss} * 1024);
  }
  return "done " + std::to_string(microseconds) + " " + std::to_string(peak_bytes);
}

void redirect(int stream, int file) {
  dup2(file, stream);
  close(file);
}

}  // namespace

Keeper Keeper::inherit(const char* script) {
  Keeper keeper;
  const char* program = std::getenv("STOKER_PROGRAM");
  // NOLINTNEXTLINE(performance-no-int-to-ptr): that is how the kernel hands it over.
  const auto* executed = reinterpret_cast<const char*>(getauxval(AT_EXECFN));
  const int fd = inherit_socket("STOKER_KEEPER_FD");
  for (const char* own : {executed, script}) {
    if (program != nullptr && own != nullptr && std::string_view{program} == own) keeper.fd_ = fd;
  }
  return keeper;
}

std::optional<NextTask> Keeper::next_task() const {
  // The finished task's files are about to be delivered, and must not grow after that.
  for (const int stream : {STDOUT_FILENO, STDERR_FILENO}) redirect(stream, open("/dev/null", O_WRONLY));
  // Its folder may soon be another task's. Nothing can be written in this one.
  if (chdir("/proc") != 0 || !say(fd_, done_message())) return std::nullopt;
  const Packet place = receive_words(fd_);
  if (place.words.empty()) return std::nullopt;
  Packet command = receive_words(fd_);
  if (command.words.empty()) return std::nullopt;

  for (const std::string& variable : place.words) {
    const std::size_t equals = variable.find('=');
    setenv(variable.substr(0, equals).c_str(), variable.substr(equals + 1).c_str(), 1);
  }
  std::fflush(nullptr);
  // Until `begun`, the task is not ours, and goes to another process if this one exits.
  if (chdir(std::getenv("PWD")) != 0 || !say(fd_, "begun")) return std::nullopt;
  redirect(STDOUT_FILENO, place.files[0]);
  redirect(STDERR_FILENO, place.files[1]);
  return NextTask{std::move(command.words), place.files[2]};
}

}  // namespace stoker::api
