// `stoker-keeper`: see wire.h.
#include <fcntl.h>
#include <poll.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstring>
#include <ctime>

#include "client/keeper/app.h"

namespace stoker::client::keeper {
namespace {

// Without a client, the gate closes first, which lets a libstoker app checkpoint. Then come these.
constexpr double kSecondsBeforeTerm = 3;
constexpr double kSecondsBeforeKill = 15;

double monotonic_seconds() {
  timespec now{};
  ::clock_gettime(CLOCK_MONOTONIC, &now);
  return static_cast<double>(now.tv_sec) + static_cast<double>(now.tv_nsec) / 1e9;
}

/// The socket's name is abstract, so no file mode keeps other users out.
int accept_client() {
  const int client = ::accept(kListenerFd, nullptr, nullptr);
  ucred peer{};
  socklen_t size = sizeof peer;
  if (::getsockopt(client, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 && peer.uid == ::geteuid())
    return client;
  ::close(client);
  return -1;
}

class Keeper {
 public:
  /// False if the client went away before it gave its orders.
  bool start() {
    sigset_t all;
    ::sigfillset(&all);
    ::sigprocmask(SIG_SETMASK, &all, nullptr);
    signals_ = ::signalfd(-1, &all, 0);

    static std::array<char, kMaxOrdersBytes + 1> packet;
    static std::array<char*, kMaxOrdersBytes> argv;
    client_ = accept_client();
    const ssize_t size = ::recv(client_, packet.data(), kMaxOrdersBytes, 0);
    std::array<int, 2> gate{};
    if (size <= ssize_t{sizeof orders_} || ::socketpair(AF_UNIX, SOCK_SEQPACKET, 0, gate.data()) != 0)
      return false;
    std::memcpy(&orders_, packet.data(), sizeof orders_);
    auto* next = argv.data();
    for (char* word = &packet[sizeof orders_]; word < &packet[size]; word += std::strlen(word) + 1)
      *next++ = word;

    gate_ = gate[0];
    app_ = start_app(orders_, argv.data(), gate[1], record_.start_errno);
    ::close(gate[1]);
    greet();
    return true;
  }

  void wait_for_app() {
    while (app_ > 0 && !app_has_exited()) {
      std::array<pollfd, 2> ready{{{signals_, POLLIN}, {client_ >= 0 ? client_ : kListenerFd, POLLIN}}};
      const double wait = std::max(0.0, next_step_at_ - monotonic_seconds());
      if (::poll(ready.data(), ready.size(), next_step_at_ > 0 ? static_cast<int>(wait * 1000) : -1) == 0) {
        take_step_without_client();
      } else if (ready[0].revents != 0) {
        take_signal();
      } else if (client_ >= 0) {
        take_request();
      } else if ((client_ = accept_client()) >= 0) {
        greet();
      }
    }
  }

  void write_record() {
    record_.ended_at = monotonic_seconds();
    if (app_ > 0) end_descendants(app_);
    rusage used{};
    ::getrusage(RUSAGE_CHILDREN, &used);
    record_.cpu_seconds = static_cast<double>(used.ru_utime.tv_sec + used.ru_stime.tv_sec) +
                          static_cast<double>(used.ru_utime.tv_usec + used.ru_stime.tv_usec) / 1e6;
    record_.peak_bytes = used.ru_maxrss * 1024;
    if (::read(::open(kBootIdFile, O_RDONLY), record_.boot_id.data(), record_.boot_id.size()) < 0) return;
    // If this fails, the client finds no record, and the task resumes from its checkpoint.
    [[maybe_unused]] const ssize_t written = ::pwrite(kRecordFd, &record_, sizeof record_, 0);
  }

 private:
  /// Leaves the app itself unreaped, for end_descendants().
  bool app_has_exited() {
    siginfo_t child{};
    while (::waitid(P_ALL, 0, &child, WEXITED | WNOHANG | WNOWAIT) == 0 && child.si_pid != 0) {
      if (child.si_pid == app_) {
        record_.wait_status = child.si_code == CLD_EXITED ? W_EXITCODE(child.si_status, 0) : child.si_status;
        return true;
      }
      ::waitpid(child.si_pid, nullptr, 0);
    }
    return false;
  }

  void greet() {
    Hello hello{::getpid(), app_};
    iovec text{&hello, sizeof hello};
    alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof gate_)> control{};
    msghdr message{.msg_iov = &text, .msg_iovlen = 1};
    if (gate_ >= 0) {
      message.msg_control = control.data();
      message.msg_controllen = control.size();
      cmsghdr* header = CMSG_FIRSTHDR(&message);
      header->cmsg_len = CMSG_LEN(sizeof gate_);
      header->cmsg_level = SOL_SOCKET;
      header->cmsg_type = SCM_RIGHTS;
      std::memcpy(CMSG_DATA(header), &gate_, sizeof gate_);
      next_step_at_ = 0;
    }
    ::sendmsg(client_, &message, MSG_NOSIGNAL);
  }

  void carry_out(Request request) {
    if (app_has_exited()) return;  // It ended of its own accord, and its status counts.
    record_.told_to_end |= request.ending;
    ::kill(-app_, request.signal);
    if (request.ending && request.signal != 0) ::kill(-app_, SIGCONT);
  }

  void take_request() {
    Request request;
    if (::recv(client_, &request, sizeof request, 0) > 0) return carry_out(request);
    ::close(client_);
    client_ = -1;
    if (gate_ >= 0) next_step_at_ = monotonic_seconds() + orders_.patience_seconds;
  }

  /// When the host shuts down, everyone gets SIGTERM at once. That is no failure of the app.
  void take_signal() {
    signalfd_siginfo signal{};
    if (::read(signals_, &signal, sizeof signal) > 0 && signal.ssi_signo == SIGTERM)
      carry_out({SIGTERM, true});
  }

  void take_step_without_client() {
    carry_out({next_signal_, true});
    if (gate_ >= 0) ::close(gate_);
    gate_ = -1;
    next_step_at_ = monotonic_seconds() + (next_signal_ == 0 ? kSecondsBeforeTerm : kSecondsBeforeKill);
    next_signal_ = next_signal_ == 0 ? SIGTERM : SIGKILL;
  }

  Orders orders_;
  Record record_;
  pid_t app_ = 0;
  int signals_ = -1;
  int client_ = -1;
  int gate_ = -1;  ///< The client's end, kept so that the app does not notice a restart.
  double next_step_at_ = 0;
  int next_signal_ = 0;
};

}  // namespace
}  // namespace stoker::client::keeper

int main() {
  stoker::client::keeper::Keeper keeper;
  if (!keeper.start()) return 1;
  keeper.wait_for_app();
  keeper.write_record();
  return 0;
}
